"""A reading as an output row."""

from dataclasses import asdict

from nrtr_cli.errors import ImageError
from nrtr_cli.formats.writers import Row, passed_through
from nrtr_cli.recognition.reading import Reading

_RESULT_FIELDS = {*Reading.__slots__, "doubtful", "error"}


def row_of(fields: Row, result: Reading | ImageError, min_confidence: float | None) -> Row:
    row = passed_through(fields, _RESULT_FIELDS)
    if isinstance(result, ImageError):
        return row | {"error": str(result)}
    row |= {"text": result.text, "confidence": result.confidence, "angle": result.angle}
    if min_confidence is not None:
        row["doubtful"] = result.confidence < min_confidence
    if result.warning:
        row["warning"] = result.warning
    if result.characters is not None:
        row["characters"] = list(map(asdict, result.characters))
    if result.alternatives is not None:
        row["alternatives"] = list(map(asdict, result.alternatives))
    return row

"""A reading as an output row."""

from dataclasses import asdict

from nrtr_cli.errors import ImageError
from nrtr_cli.formats.writers import Row
from nrtr_cli.recognition.reading import Reading

_RESULT_FIELDS = {*Reading.__slots__, "doubtful", "error"}


def row_of(fields: Row, result: Reading | ImageError, min_confidence: float | None) -> Row:
    # A detector's own confidence or angle passes through under another name.
    row = {f"input_{k}" if k in _RESULT_FIELDS else k: value for k, value in fields.items()}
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

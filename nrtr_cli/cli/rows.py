"""From the inputs of `recognize` to its output rows."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from itertools import tee

from nrtr_cli.cli.inputs import Item
from nrtr_cli.errors import ImageError
from nrtr_cli.formats.writers import Row
from nrtr_cli.images.files import SeveralPagesError
from nrtr_cli.images.regions import Region
from nrtr_cli.recognition.reading import Reading
from nrtr_cli.recognition.recognizer import Recognizer

_RESULT_FIELDS = {*Reading.__slots__, "doubtful", "error"}


def _row(item: Item, result: Reading | ImageError, min_confidence: float | None) -> Row:
    # A detector's own confidence or angle passes through under another name.
    row = {f"input_{k}" if k in _RESULT_FIELDS else k: value for k, value in item.fields.items()}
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


def rows_of(
    recognizer: Recognizer, items: Iterable[Item], min_confidence: float | None
) -> Iterator[Row]:
    """A row for each item in order, or one for each of its pages."""
    items, ahead = tee(items)
    results = recognizer.read_many(item.image for item in ahead if isinstance(item.image, Region))
    for item in items:
        result = next(results) if isinstance(item.image, Region) else item.image
        if isinstance(result, SeveralPagesError) and isinstance(item.image, Region):
            pages = [
                Item(item.fields | {"page": page}, replace(item.image, page=page))
                for page in range(1, result.pages + 1)
            ]
            yield from rows_of(recognizer, pages, min_confidence)
        else:
            yield _row(item, result, min_confidence)

"""Finds the image and the label among named columns."""

from collections.abc import Iterable, Mapping
from typing import Any

from nrtr_cli.datasets.dataset import Row
from nrtr_cli.errors import UsageError

# In order of preference, in lower case and without separators.
IMAGE_COLUMNS = ("filename", "file", "image", "imagepath", "imgpath", "filepath", "path", "img")
LABEL_COLUMNS = ("text", "label", "transcription", "words", "word", "gt", "groundtruth", "labels")


def find_column(names: Iterable[str], wanted: tuple[str, ...]) -> str | None:
    plain = {"".join(filter(str.isalnum, name)).lower(): name for name in names}
    return next((plain[name] for name in wanted if name in plain), None)


def require_column(names: Iterable[str], wanted: tuple[str, ...], place: str) -> str:
    names = list(names)
    if column := find_column(names, wanted):
        return column
    usual = "file_name" if wanted is IMAGE_COLUMNS else "text or label"
    raise UsageError(f"{place}: no {usual} among the fields {', '.join(names)}")


def require_text(value: Any, what: str, place: str) -> str:
    if not isinstance(value, str):
        raise UsageError(f"{place}: the {what} must be text, not {value!r}")
    return value


def row_of(fields: Mapping[str, Any], place: str) -> Row:
    extras = dict(fields)
    name = extras.pop(require_column(fields, IMAGE_COLUMNS, place))
    text = extras.pop(require_column(fields, LABEL_COLUMNS, place))
    return Row(require_text(name, "file name", place), require_text(text, "label", place), extras)

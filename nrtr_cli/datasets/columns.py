"""Finds the image and the label among named columns."""

from collections.abc import Iterable, Mapping
from typing import Any

from nrtr_cli.datasets.dataset import Row
from nrtr_cli.errors import UsageError

# In order of preference, in lower case and without separators.
IMAGE_COLUMNS = ("filename", "file", "image", "imagepath", "imgpath", "filepath", "path", "img")
LABEL_COLUMNS = ("text", "label", "transcription", "words", "word", "gt", "groundtruth", "labels")


def find_columns(names: Iterable[str], wanted: tuple[str, ...]) -> list[str]:
    plain = {"".join(filter(str.isalnum, name)).lower(): name for name in names}
    return [plain[name] for name in wanted if name in plain]


def require_columns(names: Iterable[str], wanted: tuple[str, ...], place: str) -> list[str]:
    names = list(names)
    if columns := find_columns(names, wanted):
        return columns
    usual = "file_name" if wanted is IMAGE_COLUMNS else "text or label"
    raise UsageError(f"{place}: no {usual} among the fields {', '.join(names)}")


def require_text(value: Any, what: str, place: str) -> str:
    if not isinstance(value, str):
        raise UsageError(f"{place}: the {what} must be text, not {value!r}")
    return value


def one_label(candidates: Mapping[str, Any], place: str) -> str:
    """Of two label columns that differ, one may be a class or another tool's reading."""
    texts = {column: value for column, value in candidates.items() if isinstance(value, str)}
    if len(set(texts.values())) > 1:
        raise UsageError(
            f"{place}: {' and '.join(texts)} differ, and each could be the label;"
            " rename the one that is not"
        )
    return require_text(next(iter((texts or candidates).values())), "label", place)


def row_of(fields: Mapping[str, Any], place: str) -> Row:
    extras = dict(fields)
    name = extras.pop(require_columns(fields, IMAGE_COLUMNS, place)[0])
    labels = {key: extras.pop(key) for key in require_columns(fields, LABEL_COLUMNS, place)}
    return Row(require_text(name, "file name", place), one_label(labels, place), extras)

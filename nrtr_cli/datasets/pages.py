"""Whole images with their text, their regions or both."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from nrtr_cli.arrays import Levels
from nrtr_cli.datasets.dataset import Dataset, Row, Sample, with_image_files
from nrtr_cli.datasets.image_folder import METADATA_FILE
from nrtr_cli.errors import UsageError
from nrtr_cli.textfiles import read_lines

_LONGER_THAN_A_CROP = 200
_Coordinate = Annotated[float, msgspec.Meta(gt=-1e6, lt=1e6)]


class _Region(msgspec.Struct):
    points: Annotated[list[tuple[_Coordinate, _Coordinate]], msgspec.Meta(min_length=3)]
    # None marks a region to ignore. A box alone is enough to teach the detector.
    text: str | None = ""


class _Page(msgspec.Struct):
    file_name: str
    regions: list[_Region] | None = None
    text: str | None = None


def _label_file(path: Path) -> Path:
    return path / METADATA_FILE if path.is_dir() else path


def holds_pages(path: Path) -> bool:
    """Whether the first row of its labels has regions, or several long lines of text."""
    file = _label_file(path)
    if file.suffix != ".jsonl" or not file.is_file():
        return False
    try:
        row: Any = msgspec.json.decode(next(filter(str.strip, read_lines(file)), "{}"))
    except msgspec.DecodeError:
        return False
    match row:
        case {"regions": list()}:
            return True
        case {"text": str(text)}:
            return "\n" in text and len(text) > _LONGER_THAN_A_CROP
    return False


def _rows(file: Path) -> Iterator[Row]:
    for number, line in enumerate(read_lines(file), start=1):
        try:
            page = msgspec.json.decode(line, type=_Page) if line.strip() else None
        except msgspec.DecodeError as error:
            raise UsageError(f"{file}, line {number}: {error}") from error
        if page is None:
            continue
        if page.regions is None and page.text is None:
            raise UsageError(f"{file}, line {number}: a page needs regions or text")
        text = (
            " ".join(one.text or "" for one in page.regions or ())
            if page.text is None
            else page.text
        )
        regions = None if page.regions is None else [(r.points, r.text) for r in page.regions]
        yield Row(page.file_name, text, {"regions": regions})


def open_pages(path: Path, image_root: Path | None = None) -> Dataset:
    file = _label_file(path)
    return with_image_files(file, _rows(file), image_root or file.parent)


def polygons(sample: Sample) -> tuple[list[Levels], list[Levels]]:
    """Those of a page's text, and those to ignore."""
    text: list[Levels] = []
    ignored: list[Levels] = []
    for points, label in sample.extras["regions"] or ():
        (ignored if label is None else text).append(np.array(points, np.float32))
    return text, ignored

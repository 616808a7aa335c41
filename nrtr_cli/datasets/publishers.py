"""Reads each benchmark from the files that its publisher gives out."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

from nrtr_cli.datasets.dataset import Row
from nrtr_cli.datasets.delimited import read_delimited
from nrtr_cli.datasets.json_labels import read_json
from nrtr_cli.datasets.matlab import read_matlab
from nrtr_cli.errors import UsageError
from nrtr_cli.images.files import Picture, encode_png
from nrtr_cli.images.regions import Region, cut_region


class Files:
    """Everything in the unpacked archives and the folders given, found by the end of its path."""

    def __init__(self, places: Sequence[Path]) -> None:
        self._by_name: dict[str, list[Path]] = {}
        for place in places:
            for path in sorted(place.rglob("*")) if place.is_dir() else [place]:
                self._by_name.setdefault(path.name, []).append(path.absolute())

    def matching(self, ending: str) -> list[Path]:
        return [p for p in self._by_name.get(Path(ending).name, []) if p.match(ending)]

    def find(self, ending: str) -> Path:
        found = self.matching(ending)
        if len(found) != 1:
            raise UsageError(f"Expected one {ending} among the files, but found {len(found)}")
        return found[0]


def _scenes(annotations: Path, root: Path) -> Iterator[tuple[ElementTree.Element, Row]]:
    """The words of SVT's and ICDAR 2003's photographs, each with its scene."""
    for scene in ElementTree.parse(annotations).iter("image"):
        pixels, _ = Picture(root / scene.findtext("imageName", "")).pixels()
        for word in scene.iter("taggedRectangle"):
            x, y, width, height = (float(word.attrib[k]) for k in ("x", "y", "width", "height"))
            crop = cut_region(pixels, Region(pixels, box=(x, y, x + width, y + height)))
            yield scene, Row("crop.png", word.findtext("tag", ""), content=encode_png(crop))


def _with_images(files: Files, rows: Iterator[Row]) -> Iterator[Row]:
    for row in rows:
        yield row._replace(content=files.find(Path(row.name).name).read_bytes())


def read_svt(files: Files) -> Iterator[Row]:
    annotations = files.find("test.xml")
    for scene, row in _scenes(annotations, annotations.parent):
        lexicon = [entry for entry in scene.findtext("lex", "").split(",") if entry.strip()]
        yield row._replace(extras={"lexicon_50": lexicon})


def read_ic03(files: Files) -> Iterator[Row]:
    annotations = files.find("words.xml")
    rows = (row for _, row in _scenes(annotations, annotations.parent))
    return (row for row in rows if re.fullmatch("[0-9A-Za-z]{3,}", row.text))


def read_iiit5k(files: Files) -> Iterator[Row]:
    annotations = files.find("testdata.mat")
    for entry in read_matlab(annotations)["testdata"]:
        extras = {"lexicon_50": entry["smallLexi"], "lexicon_1k": entry["mediumLexi"]}
        content = files.find(entry["ImgName"]).read_bytes()
        yield Row(entry["ImgName"], entry["GroundTruth"], extras, content)


def read_ic13(files: Files) -> Iterator[Row]:
    for row in _with_images(files, read_delimited(files.find("Challenge2_Test_Task3_GT.txt"))):
        plain = bool(re.fullmatch("[0-9A-Za-z]+", row.text))
        yield row._replace(extras={"in_1015": plain, "in_857": plain and len(row.text) >= 3})


def read_ic15(files: Files) -> Iterator[Row]:
    lists = files.matching("textrecog_test_1811.json")
    listed = {Path(row.name).name for path in lists for row in read_json(path)}
    for row in _with_images(files, read_delimited(files.find("Challenge4_Test_Task3_GT.txt"))):
        yield row._replace(extras={"in_1811": row.name in listed} if lists else None)


def read_svtp(files: Files) -> Iterator[Row]:
    return _with_images(files, read_delimited(files.find("gt.txt")))


def read_cute80(files: Files) -> Iterator[Row]:
    return _with_images(files, read_json(files.find("textrecog_test.json")))

"""Label files with one crop a line: gt.txt, PaddleOCR, ICDAR, MMOCR, Synth90k and CSV."""

import csv
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Final, Literal

from nrtr_cli.datasets.columns import IMAGE_COLUMNS, LABEL_COLUMNS, find_columns, one_label
from nrtr_cli.datasets.dataset import Row
from nrtr_cli.errors import UsageError
from nrtr_cli.images.kinds import IMAGE_SUFFIXES
from nrtr_cli.textfiles import is_quoted, read_lines, unquoted

_SUFFIX = rf"\.(?i:{'|'.join(suffix[1:] for suffix in sorted(IMAGE_SUFFIXES))})"
_NAME_THEN_SEPARATOR = re.compile(rf"""{_SUFFIX}["\]]*(?: *([\t,;|])|( )|$)""")
_SYNTH90K = re.compile(r"(?P<name>\S*\d+_(?P<text>[^_/\s]+)_(\d+)\.jpg) \3")
_ICDAR = re.compile(r'(?P<name>[^,"]+), "(?P<text>.*)"')
_SPACED = re.compile(rf"(?P<name>.+?{_SUFFIX})[ \t](?P<text>.*)")
_TABBED = re.compile(r"(?P<name>[^\t]+)\t(?P<text>[^\t]*)\t*")
# Titles and a header may stand above the first crop.
_MOST_LEADING_LINES = 20


def _is_blank(line: str) -> bool:
    return not line.strip(' \t,;"\xa0')


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=separator != " "))


def _is_header(line: str, separator: str) -> bool:
    cells = _cells(line, separator)
    return all(find_columns(cells, wanted) for wanted in (IMAGE_COLUMNS, LABEL_COLUMNS))


def read_delimited(path: Path) -> Iterator[Row]:
    filled = (pair for pair in enumerate(read_lines(path)) if not _is_blank(pair[1]))
    leading = list(islice(filled, _MOST_LEADING_LINES))
    for index, (start, line) in enumerate(leading):
        for separator in "\t,;|":
            if _is_header(line, separator):
                header = _cells(line, separator)
                following = leading[index + 1][1] if index + 1 < len(leading) else ""
                plain = _TABBED if path.suffix != ".csv" and separator == "\t" else _ICDAR
                if plain.fullmatch(following) and following[0] != '"' and _name_first(header):
                    return _read_layout(path, start + 1, following)
                return _read_table(path, start + 1, separator, header)
        if _NAME_THEN_SEPARATOR.search(line) or _names_a_file(path, line):
            _check_titles(path, leading[:index], _separator(line) or "\t")
            return _read_layout(path, start, line)
    if leading and "\t" in leading[0][1]:
        return _read_layout(path, *leading[0])
    if leading:
        raise UsageError(f"{path}, line {leading[0][0] + 1}: expected an image name and a label")
    return iter(())


def _names_a_file(path: Path, line: str) -> bool:
    """Tells a crop whose name has no image suffix from a title."""
    name, tab, _ = line.partition("\t")
    return bool(tab) and (
        bool(re.fullmatch(r"\S+\.[A-Za-z]+", name)) or os.path.isfile(path.parent / name)
    )


def _separator(line: str) -> str | None:
    """What follows the image's name, if anything does."""
    # PaddleOCR's list of names has commas of its own.
    found = None if line.startswith('["') else _NAME_THEN_SEPARATOR.search(line)
    return (found[1] or found[2]) if found else "\t"


def _check_titles(path: Path, titles: list[tuple[int, str]], separator: str) -> None:
    """Of the lines above the first crop, only a header in words may be laid out like a crop."""
    header_seen = False
    for index, line in titles:
        name, _, label = (part.strip(' "') for part in line.partition(separator))
        if _is_blank(label) or " " in name:
            continue
        if header_seen or not name.replace("_", "").isalpha() or os.path.isfile(path.parent / name):
            raise UsageError(
                f"{path}, line {index + 1}: {name!r} lacks an image suffix; add it, or start the"
                " file with a header of file_name and text"
            )
        header_seen = True


def _name_first(header: list[str]) -> bool:
    return len(header) == 2 and bool(find_columns(header[:1], IMAGE_COLUMNS))


def _read_layout(path: Path, start: int, first: str) -> Iterator[Row]:
    """The first crop's line decides how all are read."""
    if _SYNTH90K.fullmatch(first.strip()):
        return _read_matches(path, start, _SYNTH90K, "a Synth90k name and its number")
    if _ICDAR.fullmatch(first.strip()):
        return _read_matches(path, start, _ICDAR, 'name, "label"', _unescape)
    if (separator := _separator(first)) is None:
        raise UsageError(
            f"{path}, line {start + 1}: no label after the image name; for another order of"
            " columns, add a header with file_name and text"
        )
    layout = _SPACED if separator == " " else _TABBED
    unquote = _Unquoter(
        path, lambda: (row.text for row in _read_matches(path, start, layout, "a label"))
    )
    if separator == " ":
        return _read_matches(path, start, _SPACED, "an image name, a space and a label", unquote)
    if separator == "\t" and path.suffix != ".csv" and first[0] != '"':
        return _read_matches(path, start, _TABBED, "an image name, one tab and a label", unquote)
    return _read_table(path, start, separator, ["file_name", "text"])


def _unescape(text: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", text)


class _Unquoter:
    """Tells quotes that belong to a label from those that a program put around it."""

    def __init__(self, path: Path, labels: Callable[[], Iterable[str]]) -> None:
        self._path, self._labels = path, labels

    def __call__(self, label: str) -> str:
        if not is_quoted(text := label.strip()):
            return label
        # A spreadsheet doubles the quotes of a label that has some.
        if '""' in text[1:-1] or self._quoting == "all":
            return unquoted(text)
        if self._quoting == "none":
            return label
        raise UsageError(
            f"{self._path}: the quotes around {text} may or may not be part of the label; remove"
            f' them, or write ""{text}"" to keep them'
        )

    @cached_property
    def _quoting(self) -> Literal["all", "none", "unclear"]:
        bare = False
        for label in filter(None, map(str.strip, self._labels())):
            if not is_quoted(label):
                if '"' in label:
                    return "none"
                bare = True
        return "unclear" if bare else "all"


def _read_matches(
    path: Path,
    start: int,
    layout: re.Pattern[str],
    expected: str,
    clean: Callable[[str], str] = str,
) -> Iterator[Row]:
    for number, line in enumerate(islice(read_lines(path), start, None), start + 1):
        match = layout.fullmatch(line.strip()) or layout.fullmatch(line)
        if _is_blank(line):
            continue
        if not match:
            raise UsageError(f"{path}, line {number}: expected {expected}, not {line[:80]!r}")
        names = [match["name"].strip()]
        if names[0].startswith('["'):
            # PaddleOCR lists several images of one label.
            try:
                names = list(map(str, json.loads(names[0])))
            except json.JSONDecodeError as error:
                raise UsageError(f"{path}, line {number}: a broken list of images") from error
        for name in names:
            yield Row(name, clean(match["text"]))


def _read_table(path: Path, start: int, separator: str, header: list[str]) -> Iterator[Row]:
    while not header[-1].strip():
        header.pop()
    name = header.index(find_columns(header, IMAGE_COLUMNS)[0])
    labels = {column: header.index(column) for column in find_columns(header, LABEL_COLUMNS)}
    label, *other_labels = labels.values()
    last = max(name, label, *other_labels)
    lines = (line + "\n" for line in islice(read_lines(path), start, None))
    first = next(
        (line for line in islice(read_lines(path), start, None) if not _is_blank(line)), ""
    )
    plain = separator == "\t" and path.suffix != ".csv" and not re.search(rf'{_SUFFIX}"', first)
    quoting: Final = csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL
    table = csv.reader(
        lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )
    rows = (line.split(separator) for line in islice(read_lines(path), start, None))
    unquote = _Unquoter(path, lambda: (cells[label] for cells in rows if len(cells) > label))
    try:
        for cells in table:
            if not any(map(str.strip, cells)) or cells[: len(header)] == header:
                continue
            if len(cells) <= last or any(map(str.strip, cells[len(header) :])):
                raise csv.Error(
                    f"{len(cells)} cells where {len(header)} are expected; put quotes around a"
                    f" label that has a {separator!r}, and name further columns in a header"
                )
            text = cells[label]
            if other_labels:
                place = f"{path}, line {start + table.line_num}"
                text = one_label({column: cells[index] for column, index in labels.items()}, place)
            if _NAME_THEN_SEPARATOR.search(text.partition("\n")[2]):
                raise csv.Error("an unclosed quote joins this row to earlier ones")
            yield Row(cells[name].strip(), unquote(text) if plain else text)
    except csv.Error as error:
        raise UsageError(f"{path}, line {start + table.line_num}: {error}") from error

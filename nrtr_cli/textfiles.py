"""Text files as users save them."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from nrtr_cli.errors import UsageError

_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file, without a byte-order mark or line ends."""
    try:
        with path.open(encoding="utf-8", errors="surrogateescape") as file:
            for number, line in enumerate(file, start=1):
                if _NOT_TEXT.search(line):
                    raise UsageError(f"{path}, line {number}: not UTF-8 text; save it as UTF-8")
                # Joined files keep the mark of each.
                yield line.removeprefix("\ufeff").removesuffix("\n")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error


def unaccented(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))


def tidy(text: str) -> str:
    """Text as the model writes it: composed accents, and single spaces between words."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _only_cells(path: Path) -> Iterator[str]:
    table = csv.reader(read_lines(path), strict=True)
    try:
        for cells in table:
            if len(filled := [cell for cell in cells if cell.strip()]) > 1:
                raise csv.Error("several cells; keep one column, and quote entries with commas")
            yield from filled
    except csv.Error as error:
        raise UsageError(f"{path}, line {table.line_num}: {error}") from error


def read_entries(path: Path) -> list[str]:
    """One entry a line, or the one column of a .csv; blank ones aside."""
    lines = _only_cells(path) if path.suffix.lower() == ".csv" else read_lines(path)
    return [entry for entry in map(str.strip, lines) if entry]

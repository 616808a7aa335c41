"""Text files as users save them."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import webencodings

from nrtr_cli.errors import UsageError

# A file of entries, or the entries.
Entries = str | os.PathLike[str] | Iterable[str]

_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_BLOCK_BYTES = 1 << 13


def decode_blocks(
    stream: io.BufferedReader, name: object, separator: str = "\n", size: int = _BLOCK_BYTES
) -> Iterator[list[str]]:
    """The records that each read completes: UTF-8, or what a byte-order mark says.

    Bytes that are not UTF-8 become surrogates, as they do in file names.
    """
    decoder = webencodings.IncrementalDecoder("utf-8", "surrogateescape")
    newlines, rest = io.IncrementalNewlineDecoder(None, separator == "\n"), ""
    try:
        for block in chain(iter(partial(stream.read1, size), b""), [b""]):
            text = newlines.decode(decoder.decode(block, not block), not block)
            *records, rest = (rest + text).split(separator)
            # Joined files keep the mark of each.
            yield [record.removeprefix("\ufeff") for record in records]
    except UnicodeDecodeError as error:
        raise UsageError(f"{name}: damaged UTF-16 text; save it as UTF-8") from error
    yield [rest.removeprefix("\ufeff")] * bool(rest)


def read_lines(path: Path) -> Iterator[str]:
    try:
        with path.open("rb") as file:
            for number, line in enumerate(chain.from_iterable(decode_blocks(file, path)), start=1):
                if _NOT_TEXT.search(line):
                    raise UsageError(f"{path}, line {number}: not UTF-8 text; save it as UTF-8")
                yield line
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise UsageError(f"{str(path)!r} cannot be a file's name") from error


def is_quoted(text: str) -> bool:
    return text[:1] == '"' and bool(_QUOTED.fullmatch(text))


def unquoted(text: str) -> str:
    """Without the quotes that a spreadsheet puts around a cell."""
    return text[1:-1].replace('""', '"') if is_quoted(text) else text


def unaccented(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))


def tidy(text: str) -> str:
    """Text as the model writes it: composed accents, and single spaces between words."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _only_cells(path: Path, lines: list[str], separator: str) -> Iterator[str]:
    table = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in table:
            if len(filled := [cell for cell in cells if cell.strip()]) > 1:
                raise csv.Error(
                    f"several columns, split by {separator!r}; keep one, and put quotes around an"
                    f" entry that has a {separator!r}"
                )
            yield from filled
    except csv.Error as error:
        raise UsageError(f"{path}, line {table.line_num}: {error}") from error


def _separator(path: Path, lines: list[str]) -> str | None:
    """What splits the columns, if the file is a table."""
    bare = [_QUOTED.sub("x", line) if '"' in line else line for line in lines if line.strip()]
    if any("\t" in line.strip() for line in bare):
        return "\t"
    if path.suffix.lower() == ".csv":
        return ";" if any(";" in line for line in bare) else ","
    return ";" if sum(";" in line for line in bare) > len(bare) / 2 else None


def read_entries(path: Path) -> list[str]:
    """One entry a line, or the one column of a table; blank ones aside."""
    lines = [line.strip(" \xa0") for line in read_lines(path)]
    if separator := _separator(path, lines):
        cells = _only_cells(path, lines, separator)
    else:
        cells = map(unquoted, map(str.strip, lines))
    return list(filter(None, map(str.strip, cells)))

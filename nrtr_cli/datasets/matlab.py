"""The structs, cells and strings of a level 5 MAT-file, which is how IIIT5K keeps its labels."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nrtr_cli.errors import UsageError

_HEADER_BYTES = 128
_COMPRESSED = 15
_CELL, _STRUCT, _CHARACTERS = 1, 2, 4
# By the element's type: bytes, 16-bit numbers, and Unicode's own three.
_ENCODINGS = {2: "latin-1", 4: "utf-16-le", 16: "utf-8", 17: "utf-16-le", 18: "utf-32-le"}


def _elements(content: memoryview) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at < len(content):
        kind, size = struct.unpack_from("<II", content, at)
        if small := kind >> 16:
            # Up to four bytes lie in the tag itself.
            yield kind & 0xFFFF, content[at + 4 : at + 4 + small]
            at += 8
        elif kind == _COMPRESSED:
            yield from _elements(memoryview(zlib.decompress(content[at + 8 : at + 8 + size])))
            at += 8 + size
        else:
            yield kind, content[at + 8 : at + 8 + size]
            at += 8 + size + -size % 8


def _array(content: memoryview) -> tuple[str, Any]:
    """Its name and its value: text, a list of cells, a list of structs, or else None."""
    if not content:
        return "", None
    (_, flags), _, (_, name), *parts = _elements(content)
    value: Any = None
    if flags[0] == _CHARACTERS:
        value = "".join(str(text, _ENCODINGS[kind]) for kind, text in parts)
    elif flags[0] == _CELL:
        value = [_array(cell)[1] for _, cell in parts]
    elif flags[0] == _STRUCT:
        (_, _), (_, names), *cells = parts
        fields = [field.decode() for field in bytes(names).split(b"\0") if field]
        values = [_array(cell)[1] for _, cell in cells]
        starts = range(0, len(values), len(fields))
        value = [dict(zip(fields, values[at : at + len(fields)], strict=True)) for at in starts]
    return str(name, "ascii"), value


def read_matlab(path: Path) -> dict[str, Any]:
    content = memoryview(path.read_bytes())
    try:
        if bytes(content[_HEADER_BYTES - 4 : _HEADER_BYTES]) != b"\0\1IM":
            raise ValueError("not a little-endian MAT-file of level 5")
        return dict(_array(array) for _, array in _elements(content[_HEADER_BYTES:]))
    except (ValueError, LookupError, struct.error, zlib.error) as error:
        raise UsageError(f"Cannot read {path.name}: {error}") from error

"""What `recognize` reads: files, folders, standard input, and lists of files or regions."""

import codecs
import io
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, cast

from nrtr_cli.cli.folders import walk
from nrtr_cli.errors import ImageError, UsageError
from nrtr_cli.images.regions import Region

STDIN = "-"
_BLOCK_BYTES = 1 << 20


class Item(NamedTuple):
    fields: dict[str, Any]  # the start of its output row
    image: Region | ImageError


def _expand(path: str) -> Iterator[Item]:
    if not os.path.isdir(path):
        yield Item({"file": path}, Region(path))
        return
    found = walk(path)
    for file, problem in chain([next(found, (path, "the folder has no image files"))], found):
        yield Item({"file": file}, ImageError(problem) if problem else Region(file))


def from_paths(paths: Sequence[str]) -> Iterator[Item]:
    for path in paths:
        if path == STDIN:
            yield Item({"file": path}, Region(sys.stdin.buffer.read()))
        else:
            yield from _expand(path)


def count_paths(paths: Sequence[str]) -> int:
    return sum(1 if path == STDIN else sum(1 for _ in _expand(path)) for path in paths)


def _json_item(line: str) -> Item:
    try:
        fields = json.loads(line, parse_constant=lambda _: None)
    except (ValueError, RecursionError) as error:
        return Item({"file": line}, ImageError(f"the row is not valid JSON: {error}"))
    if not isinstance(path := fields.get("file"), str):
        return Item({"file": None} | fields, ImageError('the row has no "file"'))
    return Item(fields, Region(path, *map(fields.get, ("box", "quad", "page"))))


def _listed(entries: Iterable[bytes], separator: bytes) -> Iterator[Item]:
    for entry in entries:
        if separator == b"\n":
            entry = entry.removeprefix(codecs.BOM_UTF8).removesuffix(b"\r")
            if b"\0" in entry:
                raise UsageError("The list of files has NUL bytes: add -0, or save it as UTF-8")
        line = os.fsdecode(entry)
        if re.match(r'\s*\{\s*"', line):
            yield _json_item(line)
        elif line.strip():
            yield from _expand(line)


def _blocks(stream: io.BufferedReader, separator: bytes) -> Iterator[Iterator[Item]]:
    with stream:
        rest = b""
        while block := stream.read1(_BLOCK_BYTES):
            *entries, rest = (rest + block).split(separator)
            yield _listed(entries, separator)
        yield _listed([rest], separator)


def from_list(name: str, separator: bytes) -> Iterator[Iterator[Item]]:
    """Blocks of whatever has arrived, so that a writer who waits gets an answer."""
    if name == STDIN:
        return _blocks(cast(io.BufferedReader, sys.stdin.buffer), separator)
    try:
        return _blocks(open(name, "rb"), separator)
    except OSError as error:
        raise UsageError(f"{name}: {error.strerror}") from error

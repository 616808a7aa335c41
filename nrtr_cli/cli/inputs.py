"""What the commands read: files, folders, standard input, and lists of files or regions."""

import io
import json
import math
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, tee
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

from nrtr_cli.cli.folders import walk
from nrtr_cli.errors import ImageError, UsageError
from nrtr_cli.images.kinds import IMAGE_SUFFIXES
from nrtr_cli.images.regions import Region
from nrtr_cli.textfiles import decode_blocks

STDIN = "-"
_BLOCK_BYTES = 1 << 20
REGION_FIELDS = ("box", "quad", "page", "allow", "pattern", "lexicon")


class Item(NamedTuple):
    fields: dict[str, Any]  # the start of its output row
    image: Region | ImageError


class _Outcome(Protocol):
    @property
    def ends_input(self) -> bool: ...


def _expand(path: str, skipped: Path | None = None) -> Iterator[Item]:
    """`skipped` is a folder of outputs, which is no part of a folder that holds it."""
    if not os.path.isdir(path):
        yield Item({"file": path}, Region(path))
        return
    found = walk(path, tuple({os.path.realpath(skipped or path)} - {os.path.realpath(path)}))
    for file, problem in chain([next(found, (path, "the folder has no image files"))], found):
        yield Item({"file": file}, ImageError(problem) if problem else Region(file))


def from_paths(paths: Sequence[str], skipped: Path | None) -> Iterator[Item]:
    for path in paths:
        if path == STDIN:
            yield Item({"file": path}, Region(sys.stdin.buffer.read()))
        else:
            yield from _expand(path, skipped)


def files_of(paths: Sequence[str], skipped: Path | None = None) -> Iterator[str]:
    for path in paths:
        yield from [path] if path == STDIN else (i.fields["file"] for i in _expand(path, skipped))


def _number(written: str) -> float | str:
    """One that no float can hold stays as it is written, as text."""
    return number if math.isfinite(number := float(written)) else written


def _json_item(line: str) -> Item:
    try:
        fields = json.loads(line, parse_float=_number, parse_constant=lambda _: None)
    except (ValueError, RecursionError) as error:
        return Item({"file": line}, ImageError(f"the row is not valid JSON: {error}"))
    if not isinstance(fields, dict):
        return Item({"file": line}, ImageError("the row is a JSON array; give one object a line"))
    if not isinstance(path := fields.get("file"), str):
        return Item({"file": None} | fields, ImageError('the row has no "file"'))
    return Item(fields, Region(path, *map(fields.get, REGION_FIELDS)))


def _listed(entries: Iterable[str]) -> Iterator[Item]:
    for entry in entries:
        if "\0" in entry:
            raise UsageError(
                "The list of files has NUL bytes. If they separate the names, add -0; if it is"
                " UTF-16 without a byte-order mark, save it as UTF-8"
            )
        line = entry.strip()
        if re.match(r'\{\s*"', line) or (_is_like_json(line) and not os.path.lexists(entry)):
            yield _json_item(line)
        elif line:
            # Explorer's "Copy as path" adds quotes, and PowerShell pads its columns.
            path = line[1:-1] if len(line) > 2 and line[0] == line[-1] in "\"'" else line
            yield from _expand(entry if path == entry or os.path.lexists(entry) else path)


def _is_like_json(line: str) -> bool:
    return line.startswith(("{", "[")) and os.path.splitext(line)[1].lower() not in IMAGE_SUFFIXES


def _are_letters(entries: list[str]) -> bool:
    """Split at NUL, each character of UTF-16 text would be a path, and "/" a whole disk."""
    strays = [entry for entry in entries if len(entry) == 1 and not os.path.lexists(entry)]
    return len(strays) > 2 or "\n" in strays


def _blocks(stream: io.BufferedReader, name: str, separator: str) -> Iterator[Iterator[Item]]:
    with stream:
        for entries in decode_blocks(stream, name, separator, _BLOCK_BYTES):
            if separator == "\0" and _are_letters(entries):
                raise UsageError(f"{name} is UTF-16 without a byte-order mark; save it as UTF-8")
            yield _listed(entries)


def from_list(name: str, separator: str) -> Iterator[Iterator[Item]]:
    """Blocks of whatever has arrived, so that a writer who waits gets an answer."""
    if name == STDIN:
        return _blocks(cast(io.BufferedReader, sys.stdin.buffer), "The list", separator)
    try:
        return _blocks(open(name, "rb"), name, separator)
    except OSError as error:
        raise UsageError(f"{name}: {error.strerror}") from error


def blocks(
    paths: Sequence[str], list_name: str | None, null: bool, skipped: Path | None = None
) -> Iterator[Iterator[Item]]:
    listed = () if list_name is None else from_list(list_name, "\0" if null else "\n")
    return chain([from_paths(paths, skipped)], listed)


def with_outcomes[Outcome: _Outcome](
    items: Iterable[Item],
    run: Callable[[Iterator[Region]], Iterator[Outcome]],
    refusal: Callable[[ImageError], Outcome],
) -> Iterator[tuple[dict[str, Any], Outcome]]:
    """Each item's fields with each of its outcomes, in order, while `run` works ahead."""
    items, ahead = tee(items)
    outcomes = run(item.image for item in ahead if not isinstance(item.image, ImageError))
    for fields, image in items:
        for outcome in [refusal(image)] if isinstance(image, ImageError) else outcomes:
            yield fields, outcome
            if outcome.ends_input:
                break

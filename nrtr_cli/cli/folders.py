"""The pictures and documents under a folder, in natural order."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from enum import IntEnum

from nrtr_cli.images.kinds import is_picture_or_document


def _natural_key(name: str) -> str:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), name.casefold())


class _Kind(IntEnum):
    FILE = 0
    FOLDER = 1
    SPECIAL = 2  # opening a named pipe would wait for a writer


def _kind(entry: os.DirEntry[str]) -> _Kind:
    # Unlike is_dir, isdir does not fail on a link that cannot be followed.
    if not entry.is_symlink():
        return _Kind.FILE if entry.is_file() else _Kind.FOLDER if entry.is_dir() else _Kind.SPECIAL
    if os.path.isdir(entry):
        return _Kind.FOLDER
    return _Kind.SPECIAL if os.path.exists(entry) and not os.path.isfile(entry) else _Kind.FILE


def _sorted_entries(folder: str) -> Iterator[tuple[bytes, int]]:
    """SQLite sorts on disk what outgrows its cache, so a folder of any size fits in memory."""
    with closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE entries (key, name, kind)")
        with os.scandir(folder) as entries:
            rows = (
                (os.fsencode(_natural_key(entry.name)), os.fsencode(entry.name), int(kind))
                for entry in entries
                if not entry.name.startswith(".")
                and ((kind := _kind(entry)) is _Kind.FOLDER or is_picture_or_document(entry.path))
            )
            database.executemany("INSERT INTO entries VALUES (?, ?, ?)", rows)
        yield from database.execute("SELECT name, kind FROM entries ORDER BY key, name")


def walk(folder: str, ancestors: tuple[str, ...] = ()) -> Iterator[tuple[str, str | None]]:
    """Each file's path; what cannot be listed or opened comes with the cause."""
    if (real := os.path.realpath(folder)) in ancestors:
        return
    try:
        for name, kind in _sorted_entries(folder):
            path = os.path.join(folder, os.fsdecode(name))
            if kind == _Kind.FOLDER:
                yield from walk(path, (*ancestors, real))
            else:
                yield (
                    path,
                    "a pipe, socket or device, not a file" if kind == _Kind.SPECIAL else None,
                )
    except OSError as error:
        yield folder, str(error.strerror).lower()
    except sqlite3.Error as error:
        yield folder, f"cannot sort the folder's names in a temporary file: {error}"

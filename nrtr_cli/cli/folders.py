"""The image files under a folder, in natural order."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing

from nrtr_cli.images.files import IMAGE_SUFFIXES


def _natural_key(name: str) -> str:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), name.casefold())


def _is_folder(entry: os.DirEntry[str]) -> bool:
    # Unlike is_dir, isdir does not fail on a link that cannot be followed.
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


def _sorted_entries(folder: str) -> Iterator[tuple[bytes, bool]]:
    """SQLite sorts on disk what outgrows its cache, so a folder of any size fits in memory."""
    with closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE entries (key, name, is_folder)")
        with os.scandir(folder) as entries:
            rows = (
                (os.fsencode(_natural_key(entry.name)), os.fsencode(entry.name), _is_folder(entry))
                for entry in entries
                if not entry.name.startswith(".")
                and (_is_folder(entry) or os.path.splitext(entry.name)[1].lower() in IMAGE_SUFFIXES)
            )
            database.executemany("INSERT INTO entries VALUES (?, ?, ?)", rows)
        yield from database.execute("SELECT name, is_folder FROM entries ORDER BY key, name")


def walk(folder: str, ancestors: tuple[str, ...] = ()) -> Iterator[tuple[str, str | None]]:
    """Each file's path; a folder that cannot be listed comes with the cause."""
    if (real := os.path.realpath(folder)) in ancestors:
        return
    try:
        for name, is_folder in _sorted_entries(folder):
            path = os.path.join(folder, os.fsdecode(name))
            yield from walk(path, (*ancestors, real)) if is_folder else [(path, None)]
    except OSError as error:
        yield folder, str(error.strerror).lower()
    except sqlite3.Error as error:
        yield folder, f"cannot sort the folder's names in a temporary file: {error}"

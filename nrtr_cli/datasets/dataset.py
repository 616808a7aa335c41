"""Labelled crops with random access, kept on disk."""

import mmap
import os
import tempfile
from array import array
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from nrtr_cli.arrays import Integers
from nrtr_cli.errors import UsageError
from nrtr_cli.textfiles import tidy


class Row(NamedTuple):
    """What a label format says of one crop."""

    name: str
    text: str
    # The other columns, such as a benchmark's lexicon.
    extras: dict[str, Any] | None = None
    content: bytes | None = None  # the image, where the format embeds it


class Sample(NamedTuple):
    name: str
    text: str
    extras: dict[str, Any]
    image: Path | bytes


class Dataset:
    """Reads its rows once into a temporary file, so that millions cost little memory."""

    def __init__(
        self, origin: Path, rows: Iterable[Row], fetch: Callable[[str], Path | bytes]
    ) -> None:
        self.origin, self._fetch = origin, fetch
        self.characters: set[str] = set()
        ends, encode = array("q", [0]), msgspec.msgpack.Encoder().encode
        with tempfile.TemporaryFile() as spool:
            for name, label, extras, content in rows:
                text = tidy(label)
                self.characters.update(text)
                ends.append(
                    ends[-1] + spool.write(encode((os.fsencode(name), text, extras, content)))
                )
            if len(ends) == 1:
                raise UsageError(f"{origin} has no labelled crops")
            spool.flush()
            self._spool = mmap.mmap(spool.fileno(), 0, access=mmap.ACCESS_READ)
        offsets = np.frombuffer(ends, np.int64)
        self._starts, self._ends = offsets[:-1], offsets[1:]

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: int) -> Sample:
        record = self._spool[self._starts[index] : self._ends[index]]
        stored_name, text, extras, content = msgspec.msgpack.decode(record)
        name = os.fsdecode(stored_name)
        return Sample(name, text, extras or {}, self._fetch(name) if content is None else content)

    def __iter__(self) -> Iterator[Sample]:
        return map(self.__getitem__, range(len(self)))

    def subset(self, indices: Integers) -> "Dataset":
        chosen = copy(self)
        chosen._starts, chosen._ends = self._starts[indices], self._ends[indices]
        return chosen


def with_image_files(origin: Path, rows: Iterable[Row], root: Path) -> Dataset:
    # Label files written on Windows have backslashes.
    return Dataset(origin, rows, lambda name: root / name.replace("\\", "/"))

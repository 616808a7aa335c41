"""Any input as its pages, each decoded only when it is wanted."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

from PIL import Image

from nrtr_cli.arrays import Pixels
from nrtr_cli.errors import ImageError, UsageError
from nrtr_cli.images.files import ImageSource, Picture, snapshot

if TYPE_CHECKING:
    from nrtr_cli.images.pdf import Pdf

# As far in as a PDF's header may be.
_HEADER_BYTES = 1024
_RANGE = re.compile(r"\s*([0-9]{1,9})\s*(-\s*([0-9]{1,9})?\s*)?")


class _Pages:
    """Those of an image file, which stays open from one to the next."""

    def __init__(self, source: ImageSource) -> None:
        self.source, self._lock = source, Lock()

    @cached_property
    def picture(self) -> Picture:
        return Picture(self.source)

    def draw(self, number: int) -> tuple[Pixels, None]:
        with self._lock:
            return self.picture.pixels(number)[0], None

    def __reduce__(self) -> tuple[object, ...]:
        return _latest_pages if isinstance(self.source, str) else _Pages, (self.source,)


@lru_cache(1)
def _latest_pages(path: str) -> _Pages:
    """So that a worker process need not open a file again for each of its pages."""
    return _Pages(path)


class Sheet(NamedTuple):
    number: int
    document: "Pdf | _Pages"

    def load(self) -> tuple[Pixels, int | None]:
        """The pixels, and for a PDF, their dots per inch."""
        return self.document.draw(self.number)


class PageRanges:
    """Reads `1-3,7,10-`, or takes page numbers."""

    def __init__(self, pages: str | Iterable[int]) -> None:
        self._text = pages if isinstance(pages, str) else ",".join(map(str, pages))
        self._ranges = []
        for part in self._text.split(","):
            found = _RANGE.fullmatch(part)
            first, last = (
                (int(found[1]), int(found[3] or (10**9 if found[2] else found[1])))
                if found
                else (0, 0)
            )
            if not 1 <= first <= last:
                raise UsageError(
                    f"Pages are given as in 1-3,7,10- and count from 1; {part!r} is not"
                )
            self._ranges.append(range(first, last + 1))

    def among(self, count: int) -> list[int]:
        if numbers := [n for n in range(1, count + 1) if any(n in one for one in self._ranges)]:
            return numbers
        raise ImageError(f"there is no page {self._text}: the file has {count}")


def _pdf_source(source: ImageSource) -> tuple[ImageSource, bool]:
    """What to open, which for a pipe is its content, and whether that is a PDF."""
    if isinstance(source, str | os.PathLike):
        # Picture names the cause of any failure.
        with suppress(OSError, ValueError), open(source, "rb") as file:
            if os.path.isfile(source):
                return os.fspath(source), _starts_a_pdf(file.read(_HEADER_BYTES))
            if stat.S_ISFIFO(os.fstat(file.fileno()).st_mode):
                source = file.read()
    return source, isinstance(source, bytes) and _starts_a_pdf(source[:_HEADER_BYTES])


def _starts_a_pdf(header: bytes) -> bool:
    """Some text may come first, but not an image's own header."""
    before, found, _ = header.partition(b"%PDF-")
    return bool(found) and b"\0" not in before


def sheets_of(source: ImageSource, ranges: PageRanges | None) -> Iterator[Sheet]:
    source, is_pdf = _pdf_source(source)
    if isinstance(source, Image.Image):
        # Copied now, since its owner may move it on. With no pages named, it is the one it is at.
        wanted = ranges.among(getattr(source, "n_frames", 1)) if ranges else [source.tell() + 1]
        return (Sheet(n, _Pages(snapshot(source, n if ranges else None))) for n in wanted)
    document, count = _open(source, is_pdf)
    return (Sheet(n, document) for n in (ranges.among(count) if ranges else range(1, count + 1)))


def _open(source: ImageSource, is_pdf: bool) -> "tuple[Pdf | _Pages, int]":
    if not is_pdf:
        return (pages := _Pages(source)), pages.picture.page_count
    from nrtr_cli.images.pdf import Pdf  # slow to import

    assert isinstance(source, str | bytes)
    return (pdf := Pdf(source)), pdf.page_count

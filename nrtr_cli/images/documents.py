"""Any input as its pages, each decoded only when it is wanted."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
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


class Sheet(NamedTuple):
    """`load` gives the pixels, and for a PDF, their dots per inch."""

    number: int
    load: Callable[[], tuple[Pixels, int | None]]
    source: "Pdf | ImageSource"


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


def _pixels_of(image: Image.Image) -> tuple[Pixels, None]:
    return Picture(image).pixels()[0], None


def sheets_of(source: ImageSource, ranges: PageRanges | None) -> Iterator[Sheet]:
    source, is_pdf = _pdf_source(source)
    load: Callable[[int], tuple[Pixels, int | None]]
    if is_pdf:
        from nrtr_cli.images.pdf import Pdf  # slow to import

        assert isinstance(source, str | bytes)
        pdf = Pdf(source)
        origin: Pdf | ImageSource = pdf
        count, load = pdf.page_count, pdf.draw
    elif isinstance(source, Image.Image):
        # Copied now, since its owner may move it on. With no pages named, it is the one it is at.
        wanted = ranges.among(getattr(source, "n_frames", 1)) if ranges else [source.tell() + 1]
        return (
            Sheet(n, partial(_pixels_of, snapshot(source, n if ranges else None)), source)
            for n in wanted
        )
    else:
        picture = Picture(source)
        count, origin, lock = picture.page_count, picture.source, Lock()

        def load(number: int) -> tuple[Pixels, None]:
            with lock:
                return picture.pixels(number)[0], None

    numbers = ranges.among(count) if ranges else range(1, count + 1)
    return (Sheet(number, partial(load, number), origin) for number in numbers)

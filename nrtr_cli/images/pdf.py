"""The pages of a PDF as pixels."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from threading import RLock
from typing import Any

import numpy as np
import pypdfium2

from nrtr_cli.arrays import Floats, Pixels
from nrtr_cli.errors import ImageError
from nrtr_cli.images.existing_text import ExistingText
from nrtr_cli.images.files import MOST_PIXELS

DPI, LEAST_DPI = 300, 100
MOST_PAGES = 10_000
_POINTS_PER_INCH = 72
# PDFium is not thread-safe, not even for different documents.
_PDFIUM = RLock()


class Pdf:
    def __init__(self, source: str | bytes) -> None:
        self.source = source
        with self._opened() as document:
            self.page_count = len(document)
        if self.page_count > MOST_PAGES:
            raise ImageError(f"the PDF has more than {MOST_PAGES:,} pages")

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        """For each page anew, since a document keeps all that it has decoded."""
        try:
            with _PDFIUM, closing(pypdfium2.PdfDocument(self.source)) as document:
                yield document
        except pypdfium2.PdfiumError as error:
            locked = getattr(error, "err_code", None) == pypdfium2.raw.FPDF_ERR_PASSWORD
            raise ImageError(
                "the PDF is locked with a password" if locked else f"the PDF is damaged: {error}"
            ) from error
        except OSError as error:
            raise ImageError("the PDF cannot be opened any more") from error

    def draw(self, number: int) -> tuple[Pixels, int]:
        """A page, counted from 1, and its dots per inch: fewer for one too large for 300."""
        with self._opened() as document:
            # Without this, what was typed into a form is not drawn.
            document.init_forms()
            page = document[number - 1]
            width, height = (side / _POINTS_PER_INCH for side in page.get_size())
            dpi = min(DPI, math.floor(math.sqrt(MOST_PIXELS / max(width * height, 1))))
            if dpi < LEAST_DPI:
                raise ImageError(f"the page is too large: {width:.0f} x {height:.0f} inches")
            with closing(page.render(dpi / _POINTS_PER_INCH, rev_byteorder=True)) as bitmap:
                return np.ascontiguousarray(bitmap.to_numpy()[..., :3]), dpi

    def layout(self, number: int) -> tuple[Floats, ExistingText]:
        """The matrix from shares of the drawn page's sides to its own coordinates, and its text."""
        with self._opened() as document:
            document.init_forms()
            page = document[number - 1]
            place = pypdfium2.PdfPosConv(page, (0, 0, 1, 1, 0)).to_page
            origin = np.array(place(0, 0))
            return np.array([place(1, 0) - origin, place(0, 1) - origin, origin]), ExistingText(
                page
            )

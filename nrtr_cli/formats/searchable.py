"""Gathers the pages that were read into one searchable PDF."""

import io
import os
import tempfile
import textwrap
import zlib
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import pikepdf
from pikepdf import Array, Dictionary, Name, Pdf, Stream

from nrtr_cli.errors import ImageError, NrtrError
from nrtr_cli.formats.pdf_images import add_image_page
from nrtr_cli.formats.pdf_pruning import isolate
from nrtr_cli.formats.pdf_text import TextLayer, invisibly
from nrtr_cli.images import pdf as rendering
from nrtr_cli.images.documents import Sheet
from nrtr_cli.images.files import Picture
from nrtr_cli.pages.page import Page

# pikepdf holds what is added in memory, and reads what it has opened only as it saves.
_MOST_HELD_BYTES = 48 << 20
_A4 = 595, 842


class SearchablePdf:
    """Give it each page of a file, end that file, and go on to the next."""

    def __init__(self, alphabet: str, scratch: Path) -> None:
        self._text, self._scratch = TextLayer(alphabet), scratch
        self._pdf, self._version, self._held = Pdf.new(), "1.5", 0
        self._open_files = ExitStack()
        self._picture: Picture | None = None
        # The PDF that is being read, and the compressed text of each of its pages so far.
        self._source: rendering.Pdf | None = None
        self._layers: dict[int, bytes] = {}
        self.has_content = False

    def add_page(self, sheet: Sheet, page: Page | None) -> None:
        """`page` is None if it could not be read. Raises ImageError if it cannot even be shown."""
        if isinstance(sheet.document, rendering.Pdf):
            self._source, operators = sheet.document, b""
            if page and page.lines:
                operators = self._text.operators(page, *sheet.document.layout(sheet.number))
            self._layers[sheet.number] = zlib.compress(operators, 1)
            return
        # One of its own, since the readers may be at other pages of theirs.
        self._picture = self._picture or Picture(sheet.document.source)
        added, to_points = add_image_page(self._pdf, self._picture, sheet.number, sound=bool(page))
        self._held += len(added.Resources.XObject.Scan.read_raw_bytes())
        self._write_on(added, self._text.operators(page, to_points, None) if page else b"")
        self.has_content = True
        self._spill_if_full()

    def add_notice(self, message: str) -> None:
        """A page that stands for one which cannot be shown, so that its absence is seen."""
        page = self._pdf.add_blank_page(page_size=_A4)
        font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Courier)
        page.Resources = Dictionary(Font=Dictionary(Notice=font))
        lines = textwrap.wrap(message.encode("ascii", "backslashreplace").decode(), 70)
        shown = "".join(f"<{line.encode().hex()}> ' " for line in lines)
        page.Contents = self._pdf.make_stream(
            f"BT /Notice 11 Tf 15 TL 60 780 Td {shown}ET".encode()
        )

    def end_file(self) -> None:
        """Raises ImageError if a PDF's pages cannot be copied."""
        source, layers = self._source, self._layers
        self._picture, self._source, self._layers = None, None, {}
        if source is None:
            return
        first = len(self._pdf.pages)
        try:
            self._take_pages(source, [number - 1 for number in layers])
            for page, layer in zip(self._pdf.pages[first:], layers.values(), strict=True):
                self._write_on(page, zlib.decompress(layer))
        except pikepdf.PikepdfError as error:
            del self._pdf.pages[first:]
            raise ImageError("the PDF is too damaged for its pages to be copied") from error
        self.has_content = True
        self._spill_if_full()

    def _take_pages(self, source: rendering.Pdf, indices: list[int]) -> None:
        with ExitStack() as opened:
            content = source.source
            document = opened.enter_context(
                Pdf.open(content if isinstance(content, str) else io.BytesIO(content))
            )
            if len(document.pages) != source.page_count:
                raise ImageError("the PDF is damaged: the number of its pages is in doubt")
            self._version = max(self._version, document.pdf_version)
            is_whole = len(indices) == source.page_count
            if is_whole and not self._pdf.pages:
                # Going on from it keeps all that it has: its title, tags, attachments and more.
                self._pdf = document
                self._open_files.push(opened.pop_all())
                return
            if not is_whole:
                isolate(document, indices)
            self._pdf.add_pages_from(document, indices)
            self._held += os.path.getsize(content) if isinstance(content, str) else len(content)

    def _write_on(self, page: pikepdf.Page, operators: bytes) -> None:
        if not operators:
            return
        name = _add_font(page, self._pdf.copy_foreign(self._text.font))
        drawing = zlib.compress(invisibly(operators, name))
        own = page.get(Name.Contents)
        parts = [
            part for part in (own if isinstance(own, Array) else [own]) if isinstance(part, Stream)
        ]
        # First, since the page's own drawing may leave any state behind.
        page.Contents = Array([self._pdf.make_stream(drawing, Filter=Name.FlateDecode), *parts])
        self._held += len(drawing)

    def _spill_if_full(self) -> None:
        if self._held > _MOST_HELD_BYTES:
            with ExitStack() as opened:
                file = opened.enter_context(tempfile.TemporaryFile(dir=self._scratch))
                self.save(file)
                self._open_files.close()
                self._pdf, self._held = opened.enter_context(Pdf.open(file)), 0
                self._open_files.push(opened.pop_all())

    def save(self, file: BinaryIO) -> None:
        options: dict[str, Any] = {
            "min_version": self._version,
            # A PDF that opens without a password may still limit what is done with it.
            "encryption": self._pdf.is_encrypted,
            "object_stream_mode": pikepdf.ObjectStreamMode.generate,
            "fix_metadata_version": False,
        }
        try:
            self._pdf.save(file, **options)
        except pikepdf.PikepdfError as error:
            raise NrtrError(f"Cannot write the PDF: {error}") from error

    def close(self) -> None:
        self._open_files.close()


def _add_font(page: pikepdf.Page, font: pikepdf.Object) -> Name:
    """Under a name that an earlier run, perhaps with another alphabet, has not given to its own."""
    if not isinstance(page.resources.get(Name.Font), Dictionary):
        page.resources.Font = Dictionary()
    fonts, names = page.resources.Font, (Name(f"/Nrtr{number}") for number in count())
    name = next(name for name in names if fonts.get(name, font) == font)
    fonts[name] = font
    return name

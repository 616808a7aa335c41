"""Pages in Tesseract's formats, hOCR and TSV."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from nrtr_cli import __version__
from nrtr_cli.formats.pages import PageWriter
from nrtr_cli.formats.writers import Row, cell
from nrtr_cli.pages.page import Line, Page, Word

_HOCR_START = f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
  <title>OCR</title>
  <meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>
  <meta name="ocr-system" content="nrtr {__version__}"/>
  <meta name="ocr-capabilities" content="ocr_page ocr_carea ocr_par ocr_line ocrx_word ocrp_wconf"/>
</head>
<body>"""
# hOCR has no escapes for what ends a string or a property, and XML none for the rest.
_NOT_IN_A_NAME = re.compile('[";\0-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]')
_TSV_COLUMNS = "level page_num block_num par_num line_num word_num left top width height conf text"


def _bytes_of(character: str) -> bytes:
    """A name's byte that is not UTF-8 is held as a surrogate; a JSON row may give any other."""
    is_byte = "\udc80" <= character <= "\udcff"
    return character.encode(errors="surrogateescape" if is_byte else "surrogatepass")


def _box(parts: Iterable[Line | Word]) -> tuple[int, int, int, int]:
    xs, ys = zip(*(point for part in parts for point in part.quad), strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _blocks(page: Page | None) -> Iterator[tuple[int, list[Line]]]:
    grouped = groupby(page.lines if page else (), lambda line: line.block)
    return enumerate((list(lines) for _, lines in grouped), start=1)


def _size(page: Page | None) -> tuple[int, int]:
    return (page.width, page.height) if page else (0, 0)


class HocrWriter(PageWriter):
    def __init__(self) -> None:
        self._pages = self._elements = 0
        print(_HOCR_START)

    def _add(self, parent: Element, tag: str, kind: str, box: Sequence[int], *more: str) -> Element:
        self._elements += 1
        title = "; ".join([f"bbox {' '.join(map(str, box))}", *more])
        name = f"{kind.partition('_')[2]}_{self._elements}"
        return SubElement(parent, tag, {"class": kind, "id": name, "title": title})

    def write(self, fields: Row, page: Page | None) -> None:
        name = _NOT_IN_A_NAME.sub(lambda found: quote(_bytes_of(found[0])), str(fields["file"]))
        facts = [f'image "{name}"', f"ppageno {self._pages}"]
        facts += [f"scan_res {page.dpi} {page.dpi}"] if page and page.dpi else []
        sheet = self._add(Element("body"), "div", "ocr_page", (0, 0, *_size(page)), *facts)
        for _, lines in _blocks(page):
            area = self._add(sheet, "div", "ocr_carea", _box(lines))
            paragraph = self._add(area, "p", "ocr_par", _box(lines))
            for line in lines:
                span = self._add(paragraph, "span", "ocr_line", _box([line]), _course(line))
                for word in line.words:
                    sureness = f"x_wconf {round(100 * word.confidence)}"
                    self._add(span, "span", "ocrx_word", _box([word]), sureness).text = word.text
        indent(sheet)
        # Parsers of HTML take <div/> for an opening tag.
        print(tostring(sheet, "unicode", short_empty_elements=False))
        self._pages += 1

    def close(self) -> None:
        print("</body>\n</html>")


def _course(line: Line) -> str:
    """Its turn; or if it is near level, its baseline, from the bottom left of its box."""
    (top_x, top_y), _, (end_x, end_y), (x, y) = line.quad
    degrees = math.degrees(math.atan2(y - end_y, end_x - x))
    if abs(degrees) >= 45 or end_x == x:
        return f"textangle {round(degrees) % 360}"
    (left, _, _, bottom), slope = _box([line]), (end_y - y) / (end_x - x)
    # Descenders take about a fifth of a line's height.
    offset = y - math.hypot(top_x - x, top_y - y) / 5 + slope * (left - x) - bottom
    return f"baseline {slope:.3f} {round(offset)}"


class TsvWriter(PageWriter):
    def __init__(self) -> None:
        self._pages = 0
        print(*_TSV_COLUMNS.split(), sep="\t")

    def _row(self, place: tuple[int, ...], box: Sequence[int], word: Word | None = None) -> None:
        left, top, right, bottom = box
        numbers = 1 + len(place), self._pages, *(*place, 0, 0, 0, 0)[:4]
        last = (f"{100 * word.confidence:.2f}", _inert(word.text)) if word else (-1, "")
        print(*numbers, left, top, right - left, bottom - top, *last, sep="\t")

    def write(self, fields: Row, page: Page | None) -> None:
        self._pages += 1
        self._row((), (0, 0, *_size(page)))
        for block, lines in _blocks(page):
            self._row((block,), _box(lines))
            self._row((block, 1), _box(lines))
            for row, line in enumerate(lines, start=1):
                self._row((block, 1, row), _box([line]))
                for number, word in enumerate(line.words, start=1):
                    self._row((block, 1, row, number), _box([word]), word)


def _inert(word: str) -> str:
    """Tesseract quotes nothing, so a spreadsheet would take a word's own quotes away."""
    bare = word.replace('"', "")
    return f"'{word}" if any(map(str.isalnum, bare)) and cell(bare) != bare else word

"""Invisible words for a PDF's page, each stretched over the printed one."""

from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from pikepdf import Dictionary, Name, Object, Pdf

from nrtr_cli.arrays import Floats
from nrtr_cli.images.existing_text import ExistingText
from nrtr_cli.pages.page import Page

# One glyph without ink stands for every character; recipes/make_blank_font.py writes it.
FONT_FILE, FONT_NAME = Path(__file__).with_name("blank.ttf"), "NrtrBlank"
# In font sizes.
ADVANCE, DESCENT = 0.5, 0.2
# Extractors take words that stand closer than this for one.
_LEAST_GAP = 0.2
# How far a word may leave the printed one to stand in line, in font sizes, and to stand level.
_MOST_SHIFT, _MOST_SLOPE = 0.25, 0.12
_SIZE_OVER_INK = 1.15
_SMALLEST = 0.1  # points
_MOST_PER_CMAP_BLOCK = 100


class TextLayer:
    def __init__(self, alphabet: str) -> None:
        self._codes = {c: f"{n:04x}" for n, c in enumerate(dict.fromkeys(" " + alphabet), start=1)}
        # In a document of its own, so that each other one copies it only once.
        self._home = Pdf.new()
        self.font = self._make_font(self._home)

    def _make_font(self, pdf: Pdf) -> Object:
        top, bottom, width = (round(1000 * size) for size in (1 - DESCENT, -DESCENT, ADVANCE))
        program, name = FONT_FILE.read_bytes(), Name(f"/{FONT_NAME}")
        descriptor = Dictionary(
            Type=Name.FontDescriptor,
            FontName=name,
            Flags=5,  # fixed pitch, symbolic
            FontBBox=[0, bottom, width, top],
            ItalicAngle=0,
            Ascent=top,
            Descent=bottom,
            CapHeight=top,
            StemV=0,
            FontFile2=pdf.make_stream(program, Length1=len(program)),
        )
        glyphs = Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=name,
            CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            FontDescriptor=pdf.make_indirect(descriptor),
            DW=width,
            CIDToGIDMap=pdf.make_stream(b"\0\1" * (len(self._codes) + 1)),
        )
        font = Dictionary(
            Type=Name.Font,
            Subtype=Name.Type0,
            BaseFont=name,
            Encoding=Name("/Identity-H"),
            DescendantFonts=[pdf.make_indirect(glyphs)],
            ToUnicode=pdf.make_stream("\n".join(self._unicode_map()).encode()),
        )
        return pdf.make_indirect(font)

    def _unicode_map(self) -> Iterator[str]:
        yield "/CIDInit /ProcSet findresource begin\n12 dict begin\nbegincmap"
        yield "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def"
        yield "/CMapName /Adobe-Identity-UCS def\n/CMapType 2 def"
        yield "1 begincodespacerange\n<0000> <ffff>\nendcodespacerange"
        pairs = [f"<{code}> <{c.encode('utf-16-be').hex()}>" for c, code in self._codes.items()]
        for start in range(0, len(pairs), _MOST_PER_CMAP_BLOCK):
            block = pairs[start : start + _MOST_PER_CMAP_BLOCK]
            yield from (f"{len(block)} beginbfchar", *block, "endbfchar")
        yield "endcmap\nCMapName currentdict /CMap defineresource pop\nend\nend"

    def operators(self, page: Page, to_points: Floats, existing: ExistingText | None) -> bytes:
        """For the words that the page lacks. `to_points` takes (x, y, 1) as shares of its sides."""
        scale, shown = to_points[:2] / [[page.width], [page.height]], list[str]()
        for line in page.lines:
            texts = [word.text for word in line.words]
            quads = np.array([word.quad for word in line.words]) @ scale + to_points[2]
            lacking = ~existing.holds(texts, quads) if existing else np.ones(len(texts), bool)
            if lacking.any():
                shown += self._words(list(compress(texts, lacking)), quads[lacking])
        return "\n".join(shown).encode()

    def _words(self, texts: Sequence[str], quads: Floats) -> Iterator[str]:
        centres, spans, sizes = _settled(quads)
        starts, lengths = centres - spans / 2, np.hypot(*spans.T)
        gaps = (
            np.append(((starts[1:] - (starts + spans)[:-1]) * spans[:-1]).sum(1), np.inf) / lengths
        )
        cut = lengths - (_LEAST_GAP * sizes - gaps).clip(0, lengths / 2)
        columns = np.column_stack([starts, spans / lengths[:, None], sizes, cut]).tolist()
        for text, (x, y, cos, sin, size, length) in zip(texts, columns, strict=True):
            drop = (0.5 - DESCENT) * size
            yield (
                f"{size * cos:.3f} {size * sin:.3f} {-size * sin:.3f} {size * cos:.3f}"
                f" {x + drop * sin:.2f} {y - drop * cos:.2f} Tm"
                f" {100 * length / (ADVANCE * size * len(text)):.2f} Tz"
                f" <{''.join(map(self._codes.__getitem__, text + ' '))}> Tj"
            )


def _settled(quads: Floats) -> tuple[Floats, Floats, Floats]:
    """The centres, spans and sizes of a line's words, as level and as even as the print allows.

    Extractors break a word whose baseline slopes, and a line whose words differ in place or size.
    """
    centres, spans = quads.mean(1), (quads[:, 1:3] - quads[:, ::3]).mean(1)
    spans[~spans.any(1)] = _SMALLEST, 0
    sizes = _SIZE_OVER_INK * np.hypot(*(quads[:, :2] - quads[:, 2:]).mean(1).T).clip(_SMALLEST)
    usual = np.median(sizes)
    sizes[abs(sizes - usual) < _MOST_SHIFT * usual] = usual
    across = abs(spans).sum(0).argmin()
    level = abs(spans[:, across]) < _MOST_SLOPE * abs(spans[:, 1 - across])
    spans[level, across] = 0
    middle = (centres[:, across].min() + centres[:, across].max()) / 2
    reach = _MOST_SHIFT * sizes * level.all()
    centres[:, across] += (middle - centres[:, across]).clip(-reach, reach)
    return centres, spans, sizes


def invisibly(operators: bytes, font: Name) -> bytes:
    return b"q BT 3 Tr %s 1 Tf\n%s\nET Q\n" % (font.unparse(), operators)

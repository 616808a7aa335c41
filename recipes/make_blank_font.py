"""Writes the font of a searchable PDF's text layer: python recipes/make_blank_font.py"""

from pathlib import Path

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from nrtr_cli.formats.pdf_text import ADVANCE, DESCENT, FONT_FILE, FONT_NAME

EM = 1000
width, bottom, top = round(EM * ADVANCE), round(-EM * DESCENT), round(EM * (1 - DESCENT))

# Two strokes without an area give the glyph a box to select, and no ink.
pen = TTGlyphPen(None)
for x, y, inwards in ((0, bottom, 1), (width, top, -1)):
    pen.moveTo((x, y))
    pen.lineTo((x + inwards, y))
    pen.closePath()

builder = FontBuilder(EM)
builder.setupGlyphOrder([".notdef", "blank"])
builder.setupCharacterMap({})
builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "blank": pen.glyph()})
builder.setupHorizontalMetrics({".notdef": (width, 0), "blank": (width, 0)})
builder.setupHorizontalHeader(ascent=top, descent=bottom)
builder.setupNameTable({"familyName": FONT_NAME, "styleName": "Regular", "psName": FONT_NAME})
builder.setupOS2(sTypoAscender=top, sTypoDescender=bottom, usWinAscent=top, usWinDescent=-bottom)
builder.font["OS/2"].fsType = 0  # may be embedded
builder.setupPost()
builder.save(Path(FONT_FILE))

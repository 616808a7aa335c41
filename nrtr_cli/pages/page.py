"""What reading a page returns."""

from dataclasses import dataclass

Point = tuple[int, int]
# Clockwise from the text's top left, in the pixels of the image as it is displayed.
Quad = tuple[Point, Point, Point, Point]


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    confidence: float
    quad: Quad


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    # The estimated chance that the whole line is right, case aside.
    confidence: float
    quad: Quad
    # Counted from 0 on each page.
    block: int
    words: tuple[Word, ...]


@dataclass(frozen=True, slots=True)
class Page:
    # Counted from 1.
    page: int
    width: int
    height: int
    # How far the page is turned counter-clockwise: 0, 90, 180 or 270.
    angle: int
    # The lines in reading order, with a blank one between blocks.
    text: str
    lines: tuple[Line, ...]
    # At which a PDF's page was drawn.
    dpi: int | None = None

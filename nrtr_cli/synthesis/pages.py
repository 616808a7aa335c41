"""Draws pages for the detector: scanned documents, and signs on photos."""

from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from nrtr_cli.arrays import Levels, Pixels
from nrtr_cli.synthesis.documents import Document
from nrtr_cli.synthesis.fonts import FontSet
from nrtr_cli.synthesis.signs import SignSynthesizer, colour_near
from nrtr_cli.synthesis.text import TextSource
from nrtr_cli.synthesis.textures import Textures
from nrtr_cli.synthesis.wear import worn

_SIGN_SHARE = 0.6


class DrawnPage(NamedTuple):
    pixels: Pixels
    polygons: list[Levels]
    ignored: list[Levels]


class PageSynthesizer:
    def __init__(
        self, fonts: FontSet, print_fonts: FontSet, text: TextSource, textures: Textures
    ) -> None:
        self._signs, self._print_fonts = SignSynthesizer(fonts, text, textures), print_fonts
        self._text, self._textures = text, textures

    def draw(self, rng: Random) -> DrawnPage:
        if rng.random() < _SIGN_SHARE:
            return DrawnPage(*self._signs.draw(rng), [])
        return self._document(rng)

    def _document(self, rng: Random) -> DrawnPage:
        sheet = Document(rng, self._print_fonts, self._text)
        sheet.fill()
        ink = worn(rng, self._textures, sheet.ink)
        paper, pen = (
            colour_near(rng, rng.triangular(170, 290, 260), 8),
            colour_near(rng, rng.uniform(-30, 90), 25),
        )
        colours = np.linspace(paper, pen, 256).astype(np.uint8)
        return DrawnPage(cv2.applyColorMap(ink, colours[:, None]), sheet.polygons, [])

"""Draws pages for the detector: scanned documents, and signs on photos."""

import math
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from nrtr_cli.arrays import Levels, Pixels
from nrtr_cli.synthesis import typesetting
from nrtr_cli.synthesis.documents import Document, rectangle
from nrtr_cli.synthesis.fonts import CAP_HEIGHT, FontSet
from nrtr_cli.synthesis.text import Medium, TextSource
from nrtr_cli.synthesis.textures import Textures
from nrtr_cli.synthesis.wear import worn


class DrawnPage(NamedTuple):
    pixels: Pixels
    polygons: list[Levels]
    ignored: list[Levels]


def _colour(rng: Random, level: float, spread: float) -> Levels:
    return np.array([level + rng.gauss(0, spread) for _ in range(3)], np.float32).clip(0, 255)


class PageSynthesizer:
    def __init__(
        self, fonts: FontSet, print_fonts: FontSet, text: TextSource, textures: Textures
    ) -> None:
        self._fonts, self._print_fonts = fonts, print_fonts
        self._text, self._textures = text, textures

    def draw(self, rng: Random) -> DrawnPage:
        return self._document(rng) if rng.random() < 0.6 else self._signs(rng)

    def _document(self, rng: Random) -> DrawnPage:
        sheet = Document(rng, self._print_fonts, self._text)
        sheet.fill()
        ink = worn(rng, self._textures, sheet.ink)
        paper, pen = (
            _colour(rng, rng.triangular(170, 290, 260), 8),
            _colour(rng, rng.uniform(-30, 90), 25),
        )
        colours = np.linspace(paper, pen, 256).astype(np.uint8)
        return DrawnPage(cv2.applyColorMap(ink, colours[:, None]), sheet.polygons, [])

    def _signs(self, rng: Random) -> DrawnPage:
        """Single words in any typeface, on a photo."""
        shape, polygons, top = (480, 640), [], rng.randint(10, 80)
        ground = _colour(rng, rng.uniform(30, 225), 35)
        shade = self._textures.photo(rng, shape) * rng.triangular(0, 40, 0)
        pixels = cv2.merge([cv2.convertScaleAbs(np.maximum(shade + level, 0)) for level in ground])
        while top < shape[0] - 30:
            text = self._text.item(rng, Medium.SCENE).split()[0]
            text = text[0] if text[0].isalnum() and rng.random() < 0.12 else text
            font = self._fonts.choose(rng, text, lambda one: one.boldness > 0.25)
            if font is None:
                top += 30
                continue
            widest = rng.choice((0.4, 0.4, 0.4, 1.2))
            spacing = typesetting.Spacing(CAP_HEIGHT * rng.triangular(-0.05, widest, 0))
            ink = typesetting.compose(typesetting.place(rng, font, text, spacing)).ink
            size = math.exp(rng.uniform(-0.3, 1.3))
            ink = cv2.resize(ink, None, None, size * rng.uniform(0.7, 1.2), size)
            (rows, columns), lighter = ink.shape, rng.random() < 1 - ground.mean() / 255
            if columns < shape[1] and top + rows < shape[0]:
                left = rng.randrange(shape[1] - columns)
                window, weight = (
                    pixels[top : top + rows, left : left + columns],
                    ink[..., None] / np.float32(255),
                )
                colour = _colour(
                    rng, ground.mean() + (1 if lighter else -1) * rng.uniform(70, 200), 35
                )
                window[:] = window + (colour - window) * weight
                polygons.append(rectangle(left, top, left + columns, top + rows))
            top += rows + rng.choice((4, 10, 30, 80))
        return DrawnPage(pixels, polygons, [])

"""Draws a photo of a sign for the detector: a board of words, seen at an angle."""

import math
from collections.abc import Iterator
from random import Random

import cv2
import numpy as np

from nrtr_cli.arrays import Levels, Pixels
from nrtr_cli.synthesis import painting, patterns, typesetting
from nrtr_cli.synthesis.documents import rectangle
from nrtr_cli.synthesis.fonts import CAP_HEIGHT, Font, FontSet
from nrtr_cli.synthesis.text import Medium, TextSource
from nrtr_cli.synthesis.textures import Textures

_ROWS, _COLUMNS = 400, 560
_POINTS_PER_EDGE = 7


def colour_near(rng: Random, level: float, spread: float) -> Levels:
    return np.array([level + rng.gauss(0, spread) for _ in range(3)], np.float32).clip(0, 255)


def _coloured(image: Levels, ground: Levels, step: Levels) -> Pixels:
    """Level 0 becomes `ground`, and each level adds `step`."""
    pixels: Pixels = cv2.merge(
        [
            cv2.convertScaleAbs(np.maximum(image * slope + base, 0))
            for base, slope in zip(ground, step, strict=True)
        ]
    )
    return pixels


def _outline(left: float, top: float, right: float, bottom: float) -> Levels:
    """With points along its edges, so that it can bend."""
    along = np.linspace(left, right, _POINTS_PER_EDGE)
    return np.array([*((x, top) for x in along), *((x, bottom) for x in along[::-1])], np.float32)


class SignSynthesizer:
    def __init__(self, fonts: FontSet, text: TextSource, textures: Textures) -> None:
        self._fonts, self._text, self._textures = fonts, text, textures

    def draw(self, rng: Random) -> tuple[Pixels, list[Levels]]:
        """The photo, and a polygon for each word."""
        board, polygons = self._board(rng)
        if rng.random() < 0.2:
            board, polygons = _arched(rng, board, polygons)
        corners = rectangle(0, 0, *board.shape[1::-1])
        slack = rng.choice((0.02, 0.06, 0.16)) * min(board.shape[:2])
        placed = corners + np.array([(rng.gauss(0, slack), rng.gauss(0, slack)) for _ in corners])
        placed += (np.subtract((_COLUMNS, _ROWS), board.shape[1::-1]) / 2).astype(int) + 60
        view = cv2.getPerspectiveTransform(corners, placed.astype(np.float32))
        photo = self._surroundings(rng, (_ROWS + 120, _COLUMNS + 120))
        cv2.warpPerspective(
            board, view, photo.shape[1::-1], photo, borderMode=cv2.BORDER_TRANSPARENT
        )
        return photo, [cv2.perspectiveTransform(one[None], view)[0] for one in polygons]

    def _surroundings(self, rng: Random, shape: tuple[int, int]) -> Pixels:
        texture = self._textures.photo if rng.random() < 0.8 else self._textures.pattern
        ground, step = colour_near(rng, rng.uniform(40, 210), 25), rng.uniform(5, 55)
        return _coloured(texture(rng, shape), ground, colour_near(rng, step, step / 5))

    def _board(self, rng: Random) -> tuple[Pixels, list[Levels]]:
        shape = rng.randint(_ROWS // 3, _ROWS), rng.randint(_COLUMNS // 2, _COLUMNS)
        image = painting.scene_ground(rng, self._textures, shape)
        ink, polygons = np.zeros(shape, np.uint8), list[Levels]()
        for line, left, top, words in self._lines(rng, shape):
            ink[top : top + len(line), left : left + line.shape[1]] = line
            polygons += [word + np.float32([left, top]) for word in words]
        if rng.random() < 0.3:
            inset = rng.randint(1, 6)
            far = shape[1] - inset, shape[0] - inset
            cv2.rectangle(ink, (inset, inset), far, 255, rng.randint(1, 5))
        coverage = ink * np.float32(1 / 255)
        painting.paint_letters(rng, self._textures, image, coverage, 1.5 * CAP_HEIGHT)
        if rng.random() < 0.15:
            painting.scratch(rng, image, 4)
        image += self._textures.blotches(rng, shape, 3, 4) * rng.triangular(0, 0.4, 0)
        ground = colour_near(rng, rng.uniform(15, 240), rng.choice((8, 45)))
        contrast = rng.triangular(25, 220, 120) * (1 if rng.gauss(128, 40) > ground.mean() else -1)
        face = colour_near(rng, float(ground.mean()) + contrast, rng.choice((8, 45)))
        legible = abs(face - ground).max() > 25
        return _coloured(image, ground, face - ground if legible else 128 - ground), polygons

    def _lines(
        self, rng: Random, shape: tuple[int, int]
    ) -> Iterator[tuple[Pixels, int, int, list[Levels]]]:
        """Each line's ink, its left and top on the board, and its words within it."""
        top, font, align = rng.randint(10, 40), None, rng.choice((0.5, 0.5, 0.05, rng.random()))
        while top < shape[0] - CAP_HEIGHT:
            words = self._words(rng)
            if font is None or rng.random() < 0.4 or not font.draws("".join(words)):
                font = self._fonts.choose(rng, "".join(words), lambda one: one.boldness > 0.15)
            if font is None:
                top += CAP_HEIGHT
                continue
            ink, polygons = _set(rng, font, words)
            size = math.exp(rng.uniform(-0.3, 1.3))
            stretch = rng.triangular(0.55, 1.35, 1)
            size = min(
                size, (shape[1] - 24) / (stretch * ink.shape[1]), (shape[0] - 10 - top) / len(ink)
            )
            if size < 0.5:
                top += CAP_HEIGHT // 2
                continue
            ink = cv2.resize(ink, None, None, size * stretch, size)
            left = 10 + round(align * (shape[1] - 20 - ink.shape[1]))
            yield ink, left, top, [one * np.float32([size * stretch, size]) for one in polygons]
            top += len(ink) + rng.choice((1, 4, 10, 20, 60))

    def _words(self, rng: Random) -> list[str]:
        if rng.random() < 0.12:
            return [patterns.fill(rng, rng.choice(("9", "99", "999", "A", "A9", "AA")))]
        items = [self._text.item(rng, Medium.SCENE) for _ in range(rng.choice((1, 1, 2, 3)))]
        return " ".join(items).split()[:4]


def _set(rng: Random, font: Font, words: list[str]) -> tuple[Pixels, list[Levels]]:
    widest = rng.choice((0.3, 0.3, 0.3, 1.2))
    spacing = typesetting.Spacing(CAP_HEIGHT * rng.triangular(-0.05, widest, 0))
    gap = CAP_HEIGHT * rng.uniform(0.3, 0.8) + 2 * max(0, spacing.tracking)
    placed, boxes, pen = list[typesetting.Placed](), [], 0
    for word in words:
        glyphs = typesetting.shifted(typesetting.place(rng, font, word, spacing), pen, 0)
        boxes.append(typesetting.bounds(glyphs))
        placed, pen = placed + glyphs, boxes[-1][2] + round(gap)
    setting = typesetting.compose(placed)
    origin = np.subtract(setting.box[:2], typesetting.bounds(placed)[:2]).astype(np.float32)
    polygons = []
    for left, top, right, bottom in boxes:
        # As people draw them: with a little room, and no thinner around a lone I.
        pad = max(2, (0.6 * CAP_HEIGHT - right + left) / 2)
        polygons.append(_outline(left - pad, top - 2, right + pad, bottom + 2) + origin)
    return setting.ink, polygons


def _arched(rng: Random, board: Pixels, polygons: list[Levels]) -> tuple[Pixels, list[Levels]]:
    rows, columns = board.shape[:2]
    rise = rng.choice((-1, 1, 1)) * rng.uniform(0.08, 0.25) * columns

    def drop(x: Levels) -> Levels:
        drops: Levels = rise * (2 * x / columns - 1) ** 2 - min(0, rise)
        return drops

    y, x = np.indices((rows + round(abs(rise)), columns), np.float32)
    bent = cv2.remap(board, x, y - drop(x), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return bent, [np.column_stack([one[:, 0], one[:, 1] + drop(one[:, 0])]) for one in polygons]

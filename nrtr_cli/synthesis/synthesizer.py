"""Draws labelled crops."""

from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import cv2
import numpy as np
from msgspec import Struct, field

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.arrays import Levels, Pixels
from nrtr_cli.errors import UsageError
from nrtr_cli.synthesis import camera, geometry, painting, printing, typesetting
from nrtr_cli.synthesis.fonts import CAP_HEIGHT, Font, FontSet
from nrtr_cli.synthesis.text import TextSource
from nrtr_cli.synthesis.textures import Textures
from nrtr_cli.synthesis.typesetting import Setting
from nrtr_cli.textfiles import read_entries, tidy

_PRINTED_SHARE = 0.2
_SCENE_LINE_SHARE = 0.025
_PRINTED_LINE_SHARE = 0.22
_BLANK_SHARE = 0.022


class Materials(Struct, frozen=True, forbid_unknown_fields=True):
    """Paths to draw with; each has a default that needs nothing installed."""

    fonts: dict[str, float] = field(default_factory=dict)
    words: str | None = None
    backgrounds: str | None = None

    def characters(self) -> set[str]:
        """Those that the word list needs, in either case."""
        text = tidy(" ".join(read_entries(Path(self.words)))) if self.words else ""
        return set(text + text.upper() + text.lower())


@dataclass(frozen=True)
class Drawing:
    pixels: Pixels
    text: str


class Synthesizer:
    """The same materials and the same state of `rng` give the same crop."""

    def __init__(self, alphabet: Alphabet, materials: Materials) -> None:
        self.fonts = FontSet(materials.fonts)
        self.textures = Textures(materials.backgrounds)
        self._alphabet = alphabet
        self._text = TextSource(alphabet, materials.words)

    def draw(self, rng: Random) -> Drawing:
        if rng.random() < _BLANK_SHARE:
            return self.draw_blank(rng)
        printed = rng.random() < _PRINTED_SHARE
        line = rng.random() < (_PRINTED_LINE_SHARE if printed else _SCENE_LINE_SHARE)
        text, font = self._choose_text(rng, printed, line)
        pixels = (self._print if printed else self._scene)(rng, font, text)
        return Drawing(pixels, self._alphabet.in_own_case(text))

    def draw_blank(self, rng: Random) -> Drawing:
        shape = 48, round(48 * rng.uniform(0.4, 5 if rng.random() < 0.85 else 14))
        chance = rng.random()
        if chance < 0.62:
            image = self.textures.photo(rng, shape, least=rng.choice((0.2, 0.8)))
        elif chance < 0.85:
            image = self.textures.pattern(rng, shape)
        else:
            image = painting.scene_ground(rng, self.textures, shape)
            if rng.random() < 0.15:
                painting.scratch(rng, image, 3)
        exposed = camera.expose(rng, image, rng.random() < 0.5)
        if rng.random() < 0.05:
            return Drawing(np.full(shape, rng.randrange(256), np.uint8), "")
        return Drawing(camera.photograph(rng, self.textures, exposed, 20, 0.15), "")

    def draw_paragraph(self, rng: Random) -> Pixels:
        long_lines = rng.random() < 0.6
        text, font = self._choose_text(rng, True, long_lines)
        spacing, leading = typesetting.print_spacing(rng, font), rng.uniform(1.35, 2.2) * CAP_HEIGHT
        placed = []
        for row in range(rng.choice((2, 2, 2, 3, 3, 4, 5, 7, 10, 16))):
            line = typesetting.place(rng, font, text, spacing)
            placed += typesetting.shifted(line, 0, round(row * leading))
            other = (self._text.line if long_lines else self._text.item)(rng, True)
            text = other if font.draws(other) else text
        setting = typesetting.compose(placed)
        loose = rng.choice((0.3, 1, 1 + len(setting.ink) / 60))
        margins = tuple(rng.uniform(0, loose) for _ in range(4))
        view = geometry.View(setting, geometry.Pose(angle=rng.gauss(0, 0.02), margins=margins))
        if rng.random() < 0.5:
            image = painting.paint_scene(rng, self.textures, view)
        else:
            image = view.ink() * np.float32(1 / 255)
        return self._finish(rng, image, view.cap_height, 0.1, 0.7)

    def _choose_text(self, rng: Random, printed: bool, line: bool) -> tuple[str, Font]:
        monospaced = rng.random() < 0.35

        def wished(font: Font) -> bool:
            if printed:
                return (font.monospaced or not monospaced) and (
                    not font.slanted or rng.random() < 0.1
                )
            # Signs favour bold, upright faces.
            return rng.random() < (2.6 * font.boldness - 0.45) * (0.55 if font.slanted else 1)

        for _ in range(200):
            text = (self._text.line if line else self._text.item)(rng, printed)
            font = self.fonts.choose(rng, text, wished)
            if font is None:
                continue
            if font.capitals_only:
                text = text.upper()
            spelled = self._alphabet.in_own_case(text)
            if not font.capitals_only or (font.draws(text) and not self._alphabet.missing(spelled)):
                return text, font
        raise UsageError("None of the fonts has the characters of these words")

    def _set(
        self, rng: Random, font: Font, text: str, spacing: typesetting.Spacing, crowding: float
    ) -> Setting:
        placed = typesetting.place(rng, font, text, spacing)
        if rng.random() < crowding and font.draws(word := self._text.word(rng)):
            other = typesetting.place(rng, font, word, replace(spacing, bow=0, initial=1))
            if rng.random() < 0.25:
                other = typesetting.scaled(other, rng.uniform(0.45, 1.3))
            clutter = typesetting.surroundings(rng, placed, other, spacing.word_gap)
            return typesetting.compose(placed, clutter)
        return typesetting.compose(placed)

    def _scene(self, rng: Random, font: Font, text: str) -> Pixels:
        setting = self._set(rng, font, text, typesetting.scene_spacing(rng, text), 0.5)
        chance = rng.random()
        if chance < 0.015:
            setting = printing.on_dot_grid(rng, setting, separate=True)
        elif chance < 0.22 and font.boldness < 0.6:
            # Heavier strokes, or the bloom of a lit sign.
            spread = np.ones((2, 3) if chance > 0.06 else (4, 4), np.uint8)
            setting = replace(setting, ink=cv2.dilate(setting.ink, spread))
        pose = geometry.scene_pose(rng, setting)
        view = geometry.View(setting, pose)
        image = painting.paint_scene(rng, self.textures, view)
        return self._finish(
            rng, image, _letter_size(setting, text, pose, view.cap_height), 0.5, 0.5
        )

    def _print(self, rng: Random, font: Font, text: str) -> Pixels:
        spacing = typesetting.print_spacing(rng, font)
        setting = self._set(rng, font, text, spacing, 0.2)
        chance = rng.random()
        if chance < 0.4:
            setting = printing.on_dot_grid(rng, setting, separate=chance < 0.12)
        pose = geometry.print_pose(rng, setting)
        view = geometry.View(setting, pose)
        image = printing.paint_print(rng, self.textures, view.ink())
        return self._finish(
            rng, image, _letter_size(setting, text, pose, view.cap_height), 0.15, 0.85
        )

    def _finish(
        self, rng: Random, image: Levels, letter_size: float, harshness: float, dark_share: float
    ) -> Pixels:
        exposed = camera.expose(rng, image, rng.random() < dark_share)
        return camera.photograph(rng, self.textures, exposed, letter_size, harshness)


def _letter_size(setting: Setting, text: str, pose: geometry.Pose, cap_height: float) -> float:
    """Narrow letters drown in blur sooner than their height suggests."""
    left, _, right, _ = setting.box
    width = (right - left) / len(text) * pose.stretch / CAP_HEIGHT
    return cap_height * min(1.0, max(0.45, 1.3 * width))

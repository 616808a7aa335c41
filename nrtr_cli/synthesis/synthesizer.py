"""Draws labelled crops."""

import string
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta, Struct, field

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.arrays import Levels, Pixels
from nrtr_cli.errors import UsageError
from nrtr_cli.synthesis import (
    camera,
    displays,
    geometry,
    painting,
    patterns,
    plates,
    printing,
    rendering,
    typesetting,
)
from nrtr_cli.synthesis.fonts import CAP_HEIGHT, Font, FontSet
from nrtr_cli.synthesis.pages import PageSynthesizer
from nrtr_cli.synthesis.text import Medium, TextSource
from nrtr_cli.synthesis.textures import Textures
from nrtr_cli.synthesis.typesetting import Setting
from nrtr_cli.textfiles import read_entries, tidy

# How many of a hundred crops are of each kind.
KINDS = {
    "scene": 60.0,
    "receipt": 8.5,
    "page": 14.0,
    "page_line": 9.0,
    "passport": 0.3,
    "plate": 4.0,
    "display": 1.1,
    "stack": 1.5,
    "blank": 1.6,
}
_SCENE_LINE_SHARE = 0.025
_RECEIPT_LINE_SHARE = 0.2


class Materials(Struct, frozen=True, forbid_unknown_fields=True):
    """Paths to draw with; each has a default that needs nothing installed."""

    fonts: dict[str, float] = field(default_factory=dict)
    words: str | None = None
    backgrounds: str | None = None
    # For pages, screens and plates; by default, `fonts`.
    print_fonts: dict[str, float] = field(default_factory=dict)
    # Files of running text, or folders of them, with their weights.
    text: dict[str, float] = field(default_factory=dict)
    # Other shares for some of the KINDS.
    kinds: dict[str, Annotated[float, Meta(gt=0)]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if unknown := self.kinds.keys() - KINDS.keys():
            raise ValueError(f"no kind {unknown.pop()!r}, only {', '.join(KINDS)}")

    def characters(self) -> set[str]:
        """Those that the word list needs, in either case."""
        text = tidy(" ".join(read_entries(Path(self.words)))) if self.words else ""
        return set(text + text.upper() + text.lower())


@dataclass(frozen=True)
class Drawing:
    pixels: Pixels
    text: str
    # Letters one above the other, turned a quarter counter-clockwise, as they are read.
    stacked: bool = False


class Synthesizer:
    """The same materials and the same state of `rng` give the same crop."""

    def __init__(self, alphabet: Alphabet, materials: Materials) -> None:
        self._fonts = FontSet(materials.fonts)
        self._print_fonts = FontSet(materials.print_fonts) if materials.print_fonts else self._fonts
        self.textures = Textures(materials.backgrounds)
        self._text = TextSource(alphabet, materials.words, materials.text)
        self.pages = PageSynthesizer(self._fonts, self._print_fonts, self._text, self.textures)
        self._shares = KINDS | materials.kinds
        self._kinds: dict[str, Callable[[Random], Drawing | None]] = {
            "scene": self._scene,
            "receipt": self._receipt,
            "page": lambda rng: self._rendered(rng, partial(self._text.item, rng, Medium.PAGE)),
            "page_line": lambda rng: self._rendered(rng, partial(self._text.page_line, rng)),
            "passport": self._passport,
            "plate": self._plate,
            "display": self._display,
            "stack": self._stack,
            "blank": self._blank,
        }

    def draw(self, rng: Random, kind: str | None = None) -> Drawing:
        """A crop of one of the `KINDS`."""
        names, shares = list(self._shares), list(self._shares.values())
        drawing = _first(lambda: self._kinds[kind or rng.choices(names, shares)[0]](rng))
        return replace(drawing, text=self._text.label(drawing.text))

    def _blank(self, rng: Random) -> Drawing:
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
        """Lines of print, or the few words of a sign, each of its own length and size."""
        is_sign = rng.random() < 0.55
        source = self._text.item if is_sign else self._text.line
        write = partial(source, rng, rng.choice(list(Medium)))
        wished = _for_signs(rng) if is_sign else _for_print(rng, 0.35)
        text, font = _first(lambda: self._choose(rng, self._fonts, write, wished))
        spacing, leading = typesetting.print_spacing(rng, font), rng.uniform(0.25, 1.1) * CAP_HEIGHT
        placed, centred, baseline = [], rng.choice((0, 0.5)), 0.0
        for _ in range(
            rng.choice((2, 2, 2, 2, 3) if is_sign else (2, 2, 2, 3, 3, 4, 5, 7, 10, 16))
        ):
            size = rng.uniform(0.55, 1) if is_sign and rng.random() < 0.3 else 1
            text = text[: rng.randint(2, 4)] if is_sign and rng.random() < 0.25 else text
            line = typesetting.scaled(
                typesetting.place(rng, font, text, replace(spacing, tab=0)), size
            )
            baseline += size * CAP_HEIGHT + leading
            placed += typesetting.shifted(
                line, -round(centred * typesetting.bounds(line)[2]), round(baseline)
            )
            other = write()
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

    def _choose(
        self, rng: Random, fonts: FontSet, write: Callable[[], str], wished: Callable[[Font], bool]
    ) -> tuple[str, Font] | None:
        """A text and a font that draws it, unless the fonts lack its characters."""
        text = write()
        font = fonts.choose(rng, text, wished)
        if font is None or not font.capitals_only:
            return (text, font) if font else None
        text = text.upper()
        return (text, font) if font.draws(text) and self._text.can_teach(text) else None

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

    def _scene(self, rng: Random) -> Drawing | None:
        write = self._text.line if rng.random() < _SCENE_LINE_SHARE else self._text.item
        chosen = self._choose(rng, self._fonts, partial(write, rng, Medium.SCENE), _for_signs(rng))
        if not chosen:
            return None
        text, font = chosen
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
        size = _letter_size(setting, text, pose, view.cap_height)
        return Drawing(self._finish(rng, image, size, 0.5, 0.5), text)

    def _receipt(self, rng: Random) -> Drawing | None:
        write = self._text.line if rng.random() < _RECEIPT_LINE_SHARE else self._text.item
        wished = _for_print(rng, 0.35)
        chosen = self._choose(rng, self._fonts, partial(write, rng, Medium.RECEIPT), wished)
        if not chosen:
            return None
        text, font = chosen
        setting = self._set(rng, font, text, typesetting.print_spacing(rng, font), 0.2)
        chance = rng.random()
        if chance < 0.4:
            setting = printing.on_dot_grid(rng, setting, separate=chance < 0.12)
        pose = geometry.print_pose(rng, setting)
        view = geometry.View(setting, pose)
        image = printing.paint_print(rng, self.textures, view.ink())
        size = _letter_size(setting, text, pose, view.cap_height)
        return Drawing(self._finish(rng, image, size, 0.15, 0.85), text)

    def _rendered(
        self, rng: Random, write: Callable[[], str], monospaced_share: float = 0.08
    ) -> Drawing | None:
        if chosen := self._choose(rng, self._print_fonts, write, _for_print(rng, monospaced_share)):
            text, font = chosen
            # FreeType gives up on a few outlines at some sizes.
            with suppress(OSError):
                return Drawing(rendering.render(rng, self.textures, font, text), text)
        return None

    def _passport(self, rng: Random) -> Drawing | None:
        return self._rendered(rng, partial(self._text.passport_line, rng), 0.95)

    def _plate(self, rng: Random) -> Drawing | None:
        def wished(font: Font) -> bool:
            return not (font.serifed or font.slanted) and 0.3 < font.boldness < 0.7

        text, fonts = patterns.plate(rng), rng.choice((self._fonts, self._print_fonts))
        font = fonts.choose(rng, string.ascii_uppercase + string.digits, wished)
        if font is None or not self._text.can_teach(text):
            return None
        view = geometry.View(
            plates.set_plate(rng, self.textures, font, text), plates.plate_pose(rng)
        )
        image = painting.lit_unevenly(rng, self.textures, view.ink() * np.float32(1 / 255))
        return Drawing(self._finish(rng, image, 0.8 * view.cap_height, 0.55, 0.88), text)

    def _display(self, rng: Random) -> Drawing | None:
        text = patterns.display(rng)
        if not self._text.can_teach(text):
            return None
        setting = displays.set_display(rng, text)
        pose = geometry.square_pose(rng, shear=rng.choice((0, rng.uniform(-0.2, 0))))
        return Drawing(self._plain_sign(rng, geometry.View(setting, pose), 0.5), text)

    def _stack(self, rng: Random) -> Drawing | None:
        fonts, write = rng.choice((self._fonts, self._print_fonts)), partial(self._text.stack, rng)
        if not (chosen := self._choose(rng, fonts, write, _for_print(rng, 0))):
            return None
        text, font = chosen
        setting = typesetting.compose(typesetting.stack(rng, font, text))
        view = geometry.View(setting, geometry.square_pose(rng, shear=rng.gauss(0, 0.04)))
        return Drawing(self._plain_sign(rng, view, 0.8), text, stacked=True)

    def _plain_sign(self, rng: Random, view: geometry.View, sturdiness: float) -> Pixels:
        if rng.random() < 0.3:
            image = painting.paint_scene(rng, self.textures, view)
        else:
            image = view.ink() * np.float32(1 / 255)
        return self._finish(rng, image, sturdiness * view.cap_height, 0.3, 0.55)

    def _finish(
        self, rng: Random, image: Levels, letter_size: float, harshness: float, dark_share: float
    ) -> Pixels:
        exposed = camera.expose(rng, image, rng.random() < dark_share)
        return camera.photograph(rng, self.textures, exposed, letter_size, harshness)


def _first[Found](attempt: Callable[[], Found | None]) -> Found:
    for _ in range(200):
        if found := attempt():
            return found
    raise UsageError("None of the fonts has the characters of these words")


def _for_signs(rng: Random) -> Callable[[Font], bool]:
    """Signs favour bold, upright faces."""
    return lambda font: rng.random() < (2.6 * font.boldness - 0.45) * (0.55 if font.slanted else 1)


def _for_print(rng: Random, monospaced_share: float) -> Callable[[Font], bool]:
    monospaced = rng.random() < monospaced_share
    return lambda font: (
        (font.monospaced or not monospaced) and (not font.slanted or rng.random() < 0.15)
    )


def _letter_size(setting: Setting, text: str, pose: geometry.Pose, cap_height: float) -> float:
    """Narrow letters drown in blur sooner than their height suggests."""
    left, _, right, _ = setting.box
    width = (right - left) / len(text) * pose.stretch / CAP_HEIGHT
    return cap_height * min(1.0, max(0.45, 1.3 * width))

"""Sets glyphs side by side, with the neighbouring text that a crop cuts through."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from nrtr_cli.alphabet import SUPERSCRIPTS, plain_form
from nrtr_cli.arrays import Pixels
from nrtr_cli.synthesis.fonts import CAP_HEIGHT, Font, Glyph

Placed = tuple[Pixels, int, int]  # ink, x, y


@dataclass(frozen=True)
class Spacing:
    tracking: float = 0.0  # added between letters
    word_gap: float = 0.45 * CAP_HEIGHT
    pitch: float | None = None  # the width of every cell, as on a receipt printer
    tab: float = 0.0  # added at one of the spaces, as between a receipt's columns
    jitter: float = 0.0  # of each letter's size and height
    bow: float = 0.0  # rise of the middle letters
    initial: float = 1.0  # scale of the first letter
    faintest: float = 1.0  # strength of the palest letter, where their colours differ
    bolder: range = range(0)  # the letters in a heavier weight, as in a logo of two words
    tile: int = 0  # margin of a plate behind each letter


@dataclass(frozen=True)
class Setting:
    ink: Pixels
    # Left, top, right and bottom of the labelled text; other ink is clutter.
    box: tuple[int, int, int, int]


def scene_spacing(rng: Random, text: str) -> Spacing:
    wide = rng.random() < 0.1 and len(text) < 14
    tracking = CAP_HEIGHT * (rng.uniform(0.15, 0.75) if wide else rng.triangular(-0.1, 0.18, 0))
    joint = rng.randrange(len(text))
    halves = range(joint), range(joint, len(text))
    return Spacing(
        tracking=tracking,
        word_gap=CAP_HEIGHT * rng.uniform(0.3, 0.7) + max(0, tracking),
        jitter=rng.uniform(0.03, 0.14) if rng.random() < 0.05 else 0,
        bow=CAP_HEIGHT * rng.uniform(-0.7, 0.7) if rng.random() < 0.04 and len(text) > 3 else 0,
        initial=rng.uniform(1.15, 1.6) if rng.random() < 0.07 and text[0].isupper() else 1,
        faintest=rng.uniform(0.2, 0.6) if rng.random() < 0.05 else 1,
        bolder=rng.choice(halves) if rng.random() < 0.025 else range(0),
        tile=rng.randint(2, 5) if rng.random() < 0.012 else 0,
    )


def print_spacing(rng: Random, font: Font) -> Spacing:
    tracking = CAP_HEIGHT * rng.triangular(-0.03, 0.16, 0)
    tab = CAP_HEIGHT * rng.triangular(1, 18, 1) if rng.random() < 0.15 else 0
    if font.monospaced:
        return Spacing(tracking, font.glyph("M").advance, tab=tab)
    if rng.random() < 0.35:
        pitch = CAP_HEIGHT * rng.uniform(0.7, 1)
        return Spacing(0, pitch, pitch, tab)
    return Spacing(tracking, CAP_HEIGHT * rng.uniform(0.26, 0.55) + max(0, tracking), tab=tab)


def _in_cell(glyph: Glyph, pitch: float) -> Glyph:
    if glyph.ink.shape[1] > 0.84 * pitch:
        glyph = glyph.scaled(0.84 * pitch / glyph.ink.shape[1], 1)
    return Glyph(glyph.ink, round((pitch - glyph.ink.shape[1]) / 2), glyph.top, pitch)


def _emboldened(glyph: Glyph) -> Glyph:
    ink = cv2.dilate(np.pad(glyph.ink, 1), np.ones((2, 3), np.uint8))
    return Glyph(ink, glyph.left, glyph.top - 1, glyph.advance + 2)


def _on_tile(glyph: Glyph, margin: int) -> Glyph:
    above, below = max(0, CAP_HEIGHT + glyph.top), max(0, -glyph.top - len(glyph.ink))
    ink = 255 - np.pad(glyph.ink, ((above + margin, below + margin), (margin, margin)))
    return Glyph(ink, 0, glyph.top - above - margin, ink.shape[1] + margin + 2)


def place(rng: Random, font: Font, text: str, spacing: Spacing) -> list[Placed]:
    """The glyphs of one line, with the pen starting at 0 on the baseline."""
    placed, pen, raised = [], 0.0, rng.uniform(0.45, 0.66)
    tabbed = text.find(" ", rng.randrange(len(text))) if spacing.tab else -1
    for index, character in enumerate(text):
        if character == " ":
            pen += spacing.word_gap * (1 if rng.random() < 0.9 else rng.uniform(1, 3))
            pen += spacing.tab * (index == tabbed)
            continue
        drop = 0.0
        if character in SUPERSCRIPTS:
            glyph = font.glyph(plain_form(character)).scaled(raised, raised)
            drop = (raised - 1) * CAP_HEIGHT
        else:
            glyph = font.glyph(character)
        if spacing.pitch:
            glyph = _in_cell(glyph, spacing.pitch)
        if index in spacing.bolder:
            glyph = _emboldened(glyph)
        if index == 0 and spacing.initial != 1:
            glyph = glyph.scaled(spacing.initial, spacing.initial)
            drop = rng.choice((0, 0.5)) * (spacing.initial - 1) * CAP_HEIGHT
        if spacing.jitter:
            scale = 1 + spacing.jitter * rng.uniform(-1.5, 1.5)
            glyph = glyph.scaled(scale, scale)
            drop += spacing.jitter * CAP_HEIGHT * rng.uniform(-1, 1)
        if spacing.bow:
            drop += spacing.bow * (2 * index / (len(text) - 1) - 1) ** 2
        if spacing.tile:
            glyph = _on_tile(glyph, spacing.tile)
        ink = glyph.ink
        if spacing.faintest < 1 and rng.random() < 0.5:
            ink = (ink * rng.uniform(spacing.faintest, 0.8)).astype(np.uint8)
        placed.append((ink, round(pen) + glyph.left, round(drop) + glyph.top))
        pen += glyph.advance + spacing.tracking
    return placed


def stack(rng: Random, font: Font, text: str) -> list[Placed]:
    """Letters one above the other, turned a quarter so that the first is on the left."""
    pitch, placed, pen = CAP_HEIGHT * rng.triangular(1.05, 2, 1.25), [], 0.0
    for character in text:
        if character != " ":
            glyph = font.glyph(character)
            ink = np.rot90(glyph.ink)
            placed.append((ink, round(pen) + glyph.top, -len(ink) // 2))
        pen += pitch
    return placed


def shifted(placed: Sequence[Placed], across: int, down: int) -> list[Placed]:
    return [(ink, x + across, y + down) for ink, x, y in placed]


def scaled(placed: Sequence[Placed], scale: float) -> list[Placed]:
    glyphs = (Glyph(ink, x, y, 0).scaled(scale, scale) for ink, x, y in placed)
    return [(glyph.ink, glyph.left, glyph.top) for glyph in glyphs]


def bounds(placed: Sequence[Placed]) -> tuple[int, int, int, int]:
    return (
        min(x for _, x, _ in placed),
        min(y for _, _, y in placed),
        max(x + ink.shape[1] for ink, x, _ in placed),
        max(y + ink.shape[0] for ink, _, y in placed),
    )


def surroundings(
    rng: Random, text: Sequence[Placed], other: Sequence[Placed], word_gap: float
) -> list[Placed]:
    """Copies of `other` beside, above and below `text`, and rules such as a sign's edge."""
    left, top, right, bottom = bounds(text)
    other_left, other_top, other_right, other_bottom = bounds(other)
    clutter = []
    if rng.random() < 0.4:
        clutter += shifted(other[-1:], round(left - word_gap) - other_right, 0)
    if rng.random() < 0.4:
        clutter += shifted(other[:1], round(right + word_gap) - other_left, 0)
    for above in (True, False):
        gap, chance = round(CAP_HEIGHT * rng.uniform(0.12, 0.6)), rng.random()
        if chance < 0.45:
            across = round((left + right - other_right) / 2 + rng.uniform(-2, 2) * CAP_HEIGHT)
            down = top - gap - other_bottom if above else bottom + gap - other_top
            clutter += shifted(other, across, down)
        elif chance < 0.65:
            thickness = rng.choice((1, 2, 3, 5, 14))
            rule = np.full((thickness, right - left + 60), rng.randint(120, 255), np.uint8)
            clutter.append((rule, left - 30, top - gap - thickness if above else bottom + gap))
    return clutter


def compose(text: Sequence[Placed], clutter: Sequence[Placed] = ()) -> Setting:
    left, top, right, bottom = bounds([*text, *clutter])
    canvas = np.zeros((bottom - top + 4, right - left + 4), np.uint8)
    across, down = 2 - left, 2 - top
    for ink, x, y in (*text, *clutter):
        window = canvas[y + down : y + down + ink.shape[0], x + across : x + across + ink.shape[1]]
        np.maximum(window, ink, out=window)
    left, top, right, bottom = bounds(text)
    return Setting(canvas, (left + across, top + down, right + across, bottom + down))

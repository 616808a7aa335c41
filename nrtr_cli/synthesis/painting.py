"""Turns ink coverage into the grey levels of a sign."""

from random import Random

import cv2
import numpy as np

from nrtr_cli.arrays import Levels
from nrtr_cli.synthesis.geometry import View
from nrtr_cli.synthesis.textures import Shape, Textures

_ROUND = {size: cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size)) for size in (3, 5, 7)}


def _moved(ink: Levels, across: float, down: float) -> Levels:
    return cv2.warpAffine(ink, np.array([[1, 0, across], [0, 1, down]]), ink.shape[::-1])


def _lay(image: Levels, coverage: Levels, level: float | Levels) -> None:
    image += (level - image) * coverage


def scene_ground(rng: Random, textures: Textures, shape: Shape) -> Levels:
    """A surface near level 0, for ink near level 1."""
    if rng.random() < 0.55:
        ground = textures.photo(rng, shape) * rng.triangular(0, 0.36, 0.04)
    else:
        ground = np.zeros(shape, np.float32)
    if rng.random() < 0.05:
        # Bricks, slats and shutters.
        period, axis = rng.randint(4, 20), rng.choice((0, 0, 1))
        ground.swapaxes(0, axis)[rng.randrange(period) :: period] += rng.uniform(-0.45, 0.45)
    return ground


def scratch(rng: Random, image: Levels, thickest: int) -> None:
    """Draws a wire, a pole or a branch."""
    rows, columns = image.shape
    x = rng.randrange(columns)
    if rng.random() < 0.5:
        ends = (x, 0), (x + rng.randint(-rows, rows) // 2, rows)
    else:
        ends = (0, rng.randint(-rows // 2, rows)), (columns, rng.randint(0, rows * 3 // 2))
    cv2.line(image, *ends, rng.uniform(-0.4, 1.1), rng.randint(1, max(1, thickest)))


def _occlude(rng: Random, image: Levels, cap_height: float) -> None:
    """A leaf, a lamp or a glare hides parts of letters."""
    rows, columns = image.shape
    level = rng.choice((rng.uniform(-0.6, 0.3), rng.uniform(0.5, 1.5)))
    for _ in range(rng.randint(1, 3)):
        axes = (round(cap_height * rng.uniform(0.08, reach)) for reach in (0.25, 0.6))
        centre = rng.randrange(columns), rng.randrange(rows)
        cv2.ellipse(image, centre, tuple(axes), rng.uniform(0, 180), 0, 360, level, cv2.FILLED)


def _decorate(rng: Random, image: Levels, ink: Levels, cap_height: float) -> float:
    """Paints what lies under the letters, and returns the level of their faces."""
    chance = rng.random()
    if chance < 0.12:
        rim = cv2.dilate(ink, _ROUND[3 if cap_height < 24 else rng.choice((3, 5, 5, 7))])
        # A face near the ground's level makes hollow letters.
        hollow = chance < 0.035 and cap_height > 16
        _lay(image, rim, 1.0 if hollow else rng.choice((-0.7, -0.4, 0.4, 1.7)))
        return rng.uniform(-0.3, 0.3) if hollow else 1.0
    reach = 0.13 * cap_height
    across, down = rng.uniform(-reach, reach), rng.uniform(-reach / 2, reach)
    if chance < 0.24:
        # A shadow, or the sides of raised letters.
        side = np.maximum(_moved(ink, across, down), _moved(ink, across / 2, down / 2))
        if rng.random() < 0.4:
            side = cv2.blur(side, (3, 3))
        _lay(image, side, rng.choice((-0.8, -0.4, 0.35, 0.55, 1.6)))
    elif chance < 0.27:
        # Carved or embossed: only the lit and shaded edges show.
        across, down = rng.choice((-1, 1)) * reach / 3, rng.choice((-1, 1)) * reach / 3
        image += _moved(ink, across, down) - _moved(ink, -across, -down)
        return rng.uniform(0, 0.5)
    elif chance < 0.31:
        image += cv2.blur(ink, (7, 7)) * rng.uniform(0.4, 1.1)
    return 1.0


def _surround(rng: Random, textures: Textures, image: Levels, view: View) -> None:
    """Beyond the board or the ring that bears the text, anything may show, at any contrast."""
    gaps = [rng.uniform(0.05, 0.5) if rng.random() < 0.8 else 9 for _ in range(2)]
    outside = textures.photo(rng, image.shape) * rng.uniform(0, 0.7) + rng.uniform(-1, 1.5)
    _lay(image, view.beyond_band(*gaps), outside)


def paint_letters(
    rng: Random, textures: Textures, image: Levels, ink: Levels, cap_height: float
) -> None:
    face: float | Levels = _decorate(rng, image, ink, cap_height)
    chance = rng.random()
    if chance < 0.15:
        face = face + textures.photo(rng, ink.shape) * rng.uniform(0.05, 0.28)
    elif chance < 0.3:
        rows, columns = rng.choice(((3, 1), (1, 7), (2, 3)))
        face = face + textures.blotches(rng, ink.shape, rows, columns) * rng.uniform(0.1, 0.28)
    elif chance < 0.33:
        ink *= textures.blotches(rng, ink.shape, 16, ink.shape[1] // 3) > -0.7
    _lay(image, ink, face)


def paint_scene(rng: Random, textures: Textures, view: View) -> Levels:
    ink, cap_height = view.ink() * np.float32(1 / 255), view.cap_height
    image = scene_ground(rng, textures, ink.shape)
    # The smaller the letters, the more of the crop is something else.
    if rng.random() < (0.5 if cap_height < 0.45 * len(ink) else 0.15):
        _surround(rng, textures, image, view)
    paint_letters(rng, textures, image, ink, cap_height)
    if rng.random() < 0.08:
        scratch(rng, image, round(cap_height / 9))
    elif rng.random() < 0.05:
        _occlude(rng, image, cap_height)
    elif rng.random() < 0.03:
        # A smudged letter, which is no space.
        left = rng.randrange(image.shape[1])
        smudge = np.s_[:, left : left + 1 + round(cap_height * rng.uniform(0.4, 0.9))]
        image[smudge] = cv2.GaussianBlur(image, (0, 0), cap_height * rng.uniform(0.08, 0.2))[smudge]
    return lit_unevenly(rng, textures, image)


def lit_unevenly(rng: Random, textures: Textures, image: Levels) -> Levels:
    if rng.random() < 0.3:
        light = textures.blotches(rng, image.shape, 2, rng.randint(2, 4))
        image = (image + rng.uniform(-1.5, 0.5)) * np.exp(light * rng.uniform(0.05, 0.3))
    return image

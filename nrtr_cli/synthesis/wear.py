"""What printers, pens and scanners do to the ink of a whole page."""

from random import Random

import cv2
import numpy as np
from PIL import Image

from nrtr_cli.arrays import Pixels
from nrtr_cli.synthesis.textures import Textures


def _dusted(rng: Random, ink: Pixels) -> Pixels:
    """Specks of every size up to a third of a letter, which the detector must not take for text."""
    dust, side = np.zeros_like(ink), len(ink)
    for _ in range(round(rng.triangular(5, 300, 5))):
        x, y, reach = rng.randrange(side), rng.randrange(side), round(rng.triangular(1, 6, 1))
        corners = [(x + rng.randint(0, reach), y + rng.randint(0, 2 * reach)) for _ in range(3)]
        cv2.polylines(dust, [np.array(corners)], False, rng.randint(60, 255), rng.randint(1, 3))
    return np.maximum(ink, dust)


def _ringed(rng: Random, ink: Pixels) -> Pixels:
    centre = rng.randrange(len(ink)), rng.randrange(len(ink))
    axes, angle = (rng.randint(80, 260), rng.randint(30, 80)), rng.gauss(0, 10)
    return cv2.ellipse(ink.copy(), centre, axes, angle, 0, rng.randint(250, 360), 255, 3)


def _dotted(rng: Random, ink: Pixels) -> Pixels:
    """By a printer's pins, or the dead dots of a thermal head."""
    dots, pitch = ink.copy(), rng.randint(3, 4)
    dots[:, ::pitch] //= rng.randint(2, 9)
    dots[::pitch] //= rng.choice((1, 4))
    return dots


def _dithered(rng: Random, ink: Pixels) -> Pixels:
    """Faint print, scanned in one bit."""
    side = len(ink) // rng.choice((1, 2))
    faint = cv2.convertScaleAbs(cv2.resize(ink, (side, side)), None, rng.uniform(0.5, 0.9))
    return cv2.resize(np.asarray(Image.fromarray(faint).convert("1").convert("L")), ink.shape)


def _faxed(rng: Random, textures: Textures, ink: Pixels) -> Pixels:
    """A scanner's threshold, on a coarse grid."""
    size = len(ink) // 2, len(ink) // rng.choice((2, 2, 3, 4))
    grain = textures.noise(rng, size[::-1]) * rng.uniform(5, 28)
    coarse = cv2.resize(cv2.blur(ink, (3, 3)), size) + grain > rng.uniform(60, 130)
    faxed: Pixels = cv2.resize(coarse.astype(np.uint8) * 255, ink.shape)
    return faxed


def worn(rng: Random, textures: Textures, ink: Pixels) -> Pixels:
    """`ink` is square."""
    for wear, share in ((_dotted, 0.12), (_ringed, 0.2), (_dusted, 0.45)):
        ink = wear(rng, ink) if rng.random() < share else ink
    chance = rng.random()
    if chance < 0.3:
        return _faxed(rng, textures, ink)
    return _dithered(rng, ink) if chance < 0.42 else ink

"""The look of receipts, labels and screens."""

from dataclasses import replace
from random import Random

import cv2
import numpy as np

from nrtr_cli.arrays import Levels, Pixels
from nrtr_cli.synthesis.fonts import CAP_HEIGHT
from nrtr_cli.synthesis.painting import scratch
from nrtr_cli.synthesis.textures import Textures
from nrtr_cli.synthesis.typesetting import Setting


def on_dot_grid(rng: Random, setting: Setting, *, separate: bool) -> Setting:
    """Redraws the ink on a coarse grid: a printer's bitmap font, or `separate` pins and LEDs."""
    rows, columns = setting.ink.shape
    dots_high = rng.randint(8, 11) if separate else rng.randint(11, 22)
    down = CAP_HEIGHT / dots_high
    across = down * rng.uniform(0.6, 1)
    size = max(1, round(columns / across)), max(1, round(rows / down))
    coarse = cv2.resize(cv2.blur(setting.ink, (2, 2)), size)
    level = float(coarse.max()) * rng.uniform(0.22, 0.45)
    dots = cv2.threshold(coarse, level, 255, cv2.THRESH_BINARY)[1]
    if separate:
        dots = cv2.resize(dots, None, fx=3, fy=3, interpolation=cv2.INTER_NEAREST)
        dots[2::3] = 0
        if rng.random() < 0.6:
            dots[:, 2::3] = 0
    return replace(setting, ink=cv2.resize(dots, (columns, rows)))


def paint_print(rng: Random, textures: Textures, coverage: Pixels) -> Levels:
    ink = coverage * np.float32(1 / 255)
    rows, columns = ink.shape
    if rng.random() < 0.3:
        # Ink that spread or starved, as a scanner's threshold leaves it.
        rough: Levels = cv2.GaussianBlur(ink, (3, 3), 0.8)
        rough += textures.blotches(rng, ink.shape, rows // 2, columns // 2) * rng.uniform(0, 0.09)
        level = float(rough.max()) * rng.uniform(0.25, 0.55)
        ink = np.clip((rough - level) * rng.uniform(3, 12) + 0.5, 0, 1)
    if rng.random() < 0.35:
        grain = rng.choice((2, 3, 8, 20))
        fading = textures.blotches(rng, ink.shape, rows // grain, columns // grain)
        ink *= np.clip(0.8 + fading * rng.uniform(0.1, 0.4), 0.1, 1)
    if rng.random() < 0.15:
        # Dead dots of a thermal head.
        for _ in range(rng.randint(1, 2 + columns // 20)):
            x = rng.randrange(columns)
            ink[:, x : x + rng.randint(1, 2)] *= rng.uniform(0, 0.5)
    if rng.random() < 0.35:
        ink += textures.photo(rng, ink.shape) * rng.uniform(0, 0.09)
    if rng.random() < 0.03:
        scratch(rng, ink, 1)
    return ink

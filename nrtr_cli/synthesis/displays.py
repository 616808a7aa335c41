"""Seven-segment displays."""

from random import Random

import cv2
import numpy as np

from nrtr_cli.arrays import Pixels
from nrtr_cli.synthesis.fonts import CAP_HEIGHT
from nrtr_cli.synthesis.typesetting import Placed, Setting, compose

# Each segment's ends, in a cell one wide and two high.
_SEGMENTS = {
    "a": (0, 0, 1, 0),
    "b": (1, 0, 1, 1),
    "c": (1, 1, 1, 2),
    "d": (0, 2, 1, 2),
    "e": (0, 1, 0, 2),
    "f": (0, 0, 0, 1),
    "g": (0, 1, 1, 1),
}
_LIT = {"0": "abcdef", "1": "bc", "2": "abdeg", "3": "abcdg", "4": "bcfg", "5": "acdfg"}
_LIT |= {"6": "acdefg", "7": "abc", "8": "abcdefg", "9": "abcdfg", "-": "g"}
# Displays differ in these digits.
_OTHER_FORMS = {"6": ("cdefg", 0.1), "7": ("abcf", 0.4), "9": ("abcfg", 0.15)}
_SUBPIXEL_BITS = 4


def set_display(rng: Random, text: str) -> Setting:
    stroke, width = rng.uniform(1.8, 4.8), round(CAP_HEIGHT * rng.uniform(0.45, 0.7))
    joint, gap = rng.uniform(0, 1), rng.randint(4, 10)
    unlit = rng.uniform(8, 45) if rng.random() < 0.25 else 0
    lit = _LIT | {d: form for d, (form, chance) in _OTHER_FORMS.items() if rng.random() < chance}
    cell = np.array([width - stroke - 1, (CAP_HEIGHT - stroke - 1) / 2])
    side = max(2, min(round(stroke * rng.uniform(0.8, 1.3)), gap - 1))
    dot, point_width = np.full((side, side), 255, np.uint8), rng.choice((0, 0, side + 1))

    def digit(segments: str) -> Pixels:
        ink = np.zeros((CAP_HEIGHT, width), np.uint8)
        for name, ends in _SEGMENTS.items():
            start, end = np.reshape(ends, (2, 2)) * cell + stroke / 2
            along = np.sign(end - start)
            start, end = start + along * joint, end - along * joint
            tip, across = along * stroke / 2, along[::-1] * (stroke - 1) / 2
            outline = [start, start + tip + across, end - tip + across]
            outline += [end, end - tip - across, start + tip - across]
            corners = np.round(np.array(outline) * 2**_SUBPIXEL_BITS).astype(np.int32)
            level = 255 if name in segments else unlit
            cv2.fillConvexPoly(ink, corners, level, cv2.LINE_AA, _SUBPIXEL_BITS)
        return ink

    placed: list[Placed] = []
    pen = 0
    for character in text:
        if character in lit:
            placed.append((digit(lit[character]), pen, 0))
            pen += width + gap
            continue
        # A point stands in the gap between two digits.
        extra = point_width if character == "." else side + 2
        rows = (CAP_HEIGHT - side,) if character == "." else (7, CAP_HEIGHT - 7 - side)
        placed += [(dot, pen + (extra - gap - side) // 2, row) for row in rows]
        pen += extra
    return compose(placed)

"""Bends and tilts a setting, then crops it as a detector or a labeller would."""

import math
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from nrtr_cli.arrays import Floats, Levels, Pixels
from nrtr_cli.synthesis.fonts import CAP_HEIGHT
from nrtr_cli.synthesis.typesetting import Setting

_OUTLINE = np.array([(x, y) for x in np.linspace(-0.5, 0.5, 7) for y in (-0.5, 0.5)])


@dataclass(frozen=True)
class Pose:
    stretch: float = 1.0
    shear: float = 0.0  # leans the letters
    slope: float = 0.0  # raises the baseline and leaves the stems upright
    angle: float = 0.0
    arc: float = 0.0  # radians spanned; positive arches upwards
    taper: float = 0.0  # perspective: how much larger one end is
    # Left, top, right and bottom, in heights of a capital.
    margins: tuple[float, ...] = (0.1, 0.1, 0.1, 0.1)


def scene_pose(rng: Random, setting: Setting) -> Pose:
    left, top, right, bottom = setting.box
    length = (right - left) / (bottom - top)
    # A long line cannot lean far and stay legible at the input height.
    lean = min(1.0, 4.5 / length)
    chance, arc, slope = rng.random(), 0.0, 0.0
    angle = rng.gauss(0, 0.035) * lean
    if chance < 0.19 and 2 < length < 15:
        # A long word on a badge goes far round it.
        span = rng.triangular(0.2, 3.6, 0.6 if length < 6 else 1.8)
        arc = rng.choice((1, 1, -1)) * min(span, 0.45 * length)
        angle = rng.gauss(0, 0.3 if chance < 0.11 else 0.08)
    elif chance < 0.3:
        angle = max(-1.1, min(1.1, rng.gauss(0, 0.38))) * lean
    elif chance < 0.44:
        slope = rng.gauss(0, 0.22) * lean
    loose = rng.choices((0.08, 0.22, 0.5), (0.35, 0.45, 0.2))[0]
    margins = [rng.uniform(-0.05, loose * scale) for scale in (1.2, 1.1, 1.2, 1.1)]
    if rng.random() < 0.08:
        # The box cuts into the letters on one side.
        margins[rng.randrange(4)] = rng.triangular(-0.28, 0, -0.05)
    elif rng.random() < 0.06 and length > 2.5:
        # The first or last letter is partly outside.
        margins[rng.choice((0, 2))] = rng.uniform(-0.27, -0.03)
    return Pose(
        stretch=math.exp(rng.gauss(-0.12, 0.25)),
        shear=rng.gauss(0, 0.25 if rng.random() < 0.25 else 0.04),
        slope=slope,
        angle=angle,
        arc=arc,
        taper=rng.uniform(-0.5, 0.5) if rng.random() < 0.25 else 0,
        margins=tuple(margins),
    )


def print_pose(rng: Random, setting: Setting) -> Pose:
    left, top, right, bottom = setting.box
    # A box around small letters or marks alone usually keeps the line's height.
    spare = max(0.0, 1 - (bottom - top) / CAP_HEIGHT) * rng.random()
    loose = rng.choice((0.15, 0.3, 0.5))
    margins = [rng.uniform(-0.01, loose) + extra for extra in (0, spare, 0, 0)]
    if rng.random() < 0.04 and setting.ink.shape[1] - (right - left) < 8:
        # A window on a long line may be mostly empty.
        margins[rng.choice((0, 2))] = rng.uniform(1, 12)
    return Pose(
        stretch=rng.uniform(*rng.choices(((0.5, 1), (0.85, 1.2), (1.2, 2)), (0.5, 0.46, 0.04))[0]),
        shear=rng.gauss(0, 0.02),
        angle=rng.gauss(0, min(0.02, 4 / (right - left))),
        margins=tuple(margins),
    )


def square_pose(rng: Random, shear: float) -> Pose:
    """Seen nearly from the front."""
    loose = rng.choice((0.2, 0.4, 0.6))
    return Pose(
        stretch=math.exp(rng.gauss(0, 0.12)),
        shear=shear,
        angle=rng.gauss(0, 0.015),
        margins=tuple(rng.uniform(0.02, loose) for _ in range(4)),
    )


def _projection(pose: Pose, width: float) -> Floats:
    cos, sin = math.cos(pose.angle), math.sin(pose.angle)
    turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    skew = [[pose.stretch, pose.shear, 0], [pose.slope, 1, 0], [pose.taper / width, 0, 1]]
    projection: Floats = turn @ np.array(skew)
    return projection


def _bend(points: Floats, radius: float) -> Floats:
    angle, reach = points[:, 0] / radius, radius - points[:, 1]
    return np.stack([reach * np.sin(angle), radius - reach * np.cos(angle)], axis=1)


def _unbend(x: Floats, y: Floats, radius: float) -> tuple[Floats, Floats]:
    side = math.copysign(1, radius)
    towards_top = side * (radius - y)
    reach = np.sqrt(x * x + towards_top * towards_top)
    return radius * np.arctan2(side * x, towards_top), radius - side * reach


class View:
    """How a crop sees the flat setting."""

    def __init__(self, setting: Setting, pose: Pose) -> None:
        self._setting = setting
        left, top, right, bottom = setting.box
        width = right - left
        outline = _OUTLINE * (width, bottom - top)
        if pose.arc:
            outline = _bend(outline, width / pose.arc)
        projection = _projection(pose, max(width, CAP_HEIGHT))
        xs, ys = cv2.perspectiveTransform(outline[None], projection)[0].T.tolist()
        margin = [CAP_HEIGHT * share for share in pose.margins]
        x0, y0 = min(xs) - margin[0], min(ys) - margin[1]
        across, down = max(4, max(xs) + margin[2] - x0), max(4, max(ys) + margin[3] - y0)

        rows = 56 if across < 1.6 * down else 48 if across < 4 * down else 36
        step = down / rows
        self.cap_height = CAP_HEIGHT / step
        self._size = max(4, round(across / step)), rows
        frame = np.array([[step, 0, x0 + step / 2], [0, step, y0 + step / 2], [0, 0, 1]])
        self._to_flat = cv2.invert(projection)[1] @ frame
        self._bent = None
        if pose.arc:
            columns, lines = (np.arange(count, dtype=np.float32) for count in self._size)
            x, y, z = (a * columns + (b * lines + c)[:, None] for a, b, c in self._to_flat.tolist())
            self._bent = _unbend(x / z, y / z, width / pose.arc)

    def ink(self) -> Pixels:
        left, top, right, bottom = self._setting.box
        ink, step = self._setting.ink, CAP_HEIGHT / self.cap_height
        if step > 1.4:
            ink = cv2.blur(ink, (round(step) | 1, round(step) | 1))
        return self._sample(
            ink, (left + right - 1) / 2, (top + bottom - 1) / 2, cv2.BORDER_CONSTANT
        )

    def beyond_band(self, above: float, below: float) -> Levels:
        """1 outside a band that follows the text; its edges are this many capitals away."""
        _, top, _, bottom = self._setting.box
        reach = [round((bottom - top) / 2 + gap * CAP_HEIGHT) for gap in (above, below)]
        profile = np.ones((sum(reach) + 2, 2), np.float32)
        profile[1:-1] = 0
        return self._sample(profile, 0, reach[0] + 0.5, cv2.BORDER_REPLICATE)

    def _sample(self, flat: Pixels, centre_x: float, centre_y: float, border: int) -> Pixels:
        if self._bent is not None:
            x, y = self._bent
            return cv2.remap(flat, x + centre_x, y + centre_y, cv2.INTER_LINEAR, borderMode=border)
        matrix = np.array([[1, 0, centre_x], [0, 1, centre_y], [0, 0, 1]]) @ self._to_flat
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(flat, matrix, self._size, flags=flags, borderMode=border)

"""A piece of text as a band along its centre line, which can be cut out straight."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, starmap

import cv2
import numpy as np
from numpy.typing import NDArray

from nrtr_cli.arrays import Floats, Pixels
from nrtr_cli.config import CORE_INSET
from nrtr_cli.pages.detection import Piece

# In thicknesses: a core this long shows its own direction, and one this wide is bent.
_DIRECTED, _BENT = 1.1, 0.75
_ALONG_MARGIN, _ACROSS_MARGIN = 0.12, 0.06
# A long line gets room for its accents; what is left over is trimmed before it is read.
_LINE_LENGTH, _LINE_MARGIN = 6, 0.15
_ROUGHNESS = 0.2
_BEND_POINTS = 17


@dataclass(frozen=True)
class Strip:
    centre: Floats  # evenly spaced points, from the text's start to its end
    height: float

    @cached_property
    def length(self) -> float:
        return sum(starmap(math.dist, pairwise(self.centre.tolist())))

    @property
    def aspect(self) -> float:
        return self.length / self.height

    @property
    def direction(self) -> Floats:
        span: Floats = self.centre[-1] - self.centre[0]
        return span / (math.hypot(*span) or 1)

    def turned(self, angle: int) -> "Strip":
        """For text that lies in it turned counter-clockwise by `angle`."""
        if angle % 180 == 0:
            return replace(self, centre=self.centre[:: -1 if angle else 1])
        upwards = (
            self.direction[::-1] * (1, -1) * (self.height / 2 if angle == 90 else -self.height / 2)
        )
        return Strip(self.centre.mean(0) + np.array([-upwards, upwards]), self.length)

    def _frame(self, shares: Floats) -> tuple[Floats, Floats]:
        """The centre and the downward direction at these shares of the length."""
        if len(self.centre) == 2:
            start, end = self.centre
            return start + shares[:, None] * (end - start), self.direction[None, ::-1] * (-1, 1)
        places, known = shares * (len(self.centre) - 1), np.arange(len(self.centre))
        downs = np.gradient(self.centre, axis=0)[:, ::-1] * (-1, 1)
        downs /= np.hypot(*downs.T)[:, None].clip(1e-9)
        x, y, across, down = (np.interp(places, known, one) for one in (*self.centre.T, *downs.T))
        return np.column_stack([x, y]), np.column_stack([across, down])

    def holds(self, points: Floats) -> NDArray[np.bool_]:
        """Which of the points lie in it, clear of its edges."""
        centres, _ = self._frame(np.linspace(0, 1, math.ceil(4 * self.aspect) + 2)[1:-1])
        distances: Floats = np.linalg.norm(points[:, None] - centres, axis=2).min(1)
        return distances < 0.38 * self.height

    def quads(self, spans: Floats, across: Floats) -> Floats:
        """For each pair of shares of its length, four corners, clockwise from the top left.

        `across` has the shares of its height at which their top and bottom lie.
        """
        centres, downs = self._frame(spans.ravel())
        tops, bottoms = (
            (centres + downs * (share - 0.5) * self.height).reshape(-1, 2, 2) for share in across
        )
        return np.concatenate([tops, bottoms[:, ::-1]], axis=1)

    def cut(self, pixels: Pixels) -> Pixels:
        rows, columns = max(1, round(self.height)), max(1, round(self.length))
        (x, y), (end_x, end_y) = self.centre[[0, -1]].tolist()
        if len(self.centre) == 2 and y == end_y and end_x > x:
            # Its edges lie between whole pixels.
            top, left = round(y - rows / 2), round(x)
            part = pixels[max(0, top) : top + rows, max(0, left) : left + columns]
            if part.shape[:2] == (rows, columns):
                return part
        centres, downs = self._frame((np.arange(columns) + 0.5) / columns)
        offsets = (np.arange(rows, dtype=np.float32) + 0.5 - rows / 2)[:, None]
        limit = np.array(pixels.shape[1::-1])
        left, top = (centres.min(0) - rows).clip(0, limit - 1).astype(int).tolist()
        right, bottom = (centres.max(0) + rows + 2).clip(1, limit).astype(int).tolist()
        starts = (centres - (left + 0.5, top + 0.5)).astype(np.float32)
        x, y = (
            at + offsets * step
            for at, step in zip(starts.T, downs.T.astype(np.float32), strict=True)
        )
        return cv2.remap(
            pixels[top:bottom, left:right], x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )


def own_direction(piece: Piece) -> tuple[Floats, float] | None:
    """Either way along it, and its core's length; None if it is too short to tell."""
    _, (width, height), degrees = cv2.minAreaRect(piece.outline.astype(np.float32))
    if max(width, height) < _DIRECTED * piece.thickness:
        return None
    angle = math.radians(degrees + 90 * (height > width))
    return np.array([math.cos(angle), math.sin(angle)]), max(width, height)


def strip_of(piece: Piece, page_direction: Floats) -> Strip:
    """It runs as nearly as it can in the page's direction."""
    own = own_direction(piece)
    along = own[0] * math.copysign(1, own[0] @ page_direction) if own else page_direction
    # The angle that the core's own roughness can explain.
    slack = _ROUGHNESS * piece.thickness / own[1] if own else _ROUGHNESS / 4
    if math.dist(along, page_direction) < slack:
        along = page_direction
    # Whole pixels need no interpolation, which would blur small letters.
    if square := np.abs(along).min() < slack:
        along = along.round()
    axes = np.array([along, along[::-1] * (-1, 1)])
    u, v = axes @ piece.outline.T
    # An outline runs through the middle of the outermost cells.
    grown = CORE_INSET * piece.thickness + 1 / piece.scale
    across = _LINE_MARGIN if np.ptp(u) > _LINE_LENGTH * piece.thickness else _ACROSS_MARGIN
    ends, sides = (grown + margin * piece.thickness for margin in (_ALONG_MARGIN, across))
    if own and np.ptp(v) > _BENT * piece.thickness:
        curve = np.polynomial.Polynomial.fit(
            u, v, 2 + min(2, int(np.ptp(v) / piece.thickness / 1.5))
        )
        steps = np.linspace(u.min(), u.max(), 64)
        # Measured across the curve, not straight down.
        spread = np.percentile(abs(v - curve(u)) / np.hypot(1, curve.deriv()(u)), 80)
        if spread < 0.33 * np.ptp(v):
            return Strip(
                _evenly(np.column_stack([steps, curve(steps)]), ends) @ axes, 2 * (spread + sides)
            )
    box = np.array([u.min() - ends, u.max() + ends, v.min() - sides, v.max() + sides])
    start, end, top, bottom = box.round() if square else box
    return Strip(
        np.array([(start, (top + bottom) / 2), (end, (top + bottom) / 2)]) @ axes, bottom - top
    )


def _evenly(points: Floats, extension: float) -> Floats:
    """Evenly spaced along the same curve, which goes straight on at both ends."""
    outwards = points[[0, -1]] - points[[3, -4]]
    tips = points[[0, -1]] + outwards * extension / np.hypot(*outwards.T)[:, None]
    points = np.vstack([tips[0], points, tips[1]])
    distances = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
    wanted = np.linspace(0, distances[-1], _BEND_POINTS)
    return np.column_stack([np.interp(wanted, distances, one) for one in points.T])


def page_direction(pieces: list[Piece]) -> Floats:
    """The direction of most of the text, by length; rightwards or downwards."""
    directed = list(filter(None, map(own_direction, pieces)))
    if not directed:
        return np.array([1.0, 0.0])
    doubled = np.array([complex(*along) ** 2 for along, _ in directed])
    lengths = np.array([length for _, length in directed])
    # The mean of those near the mean, so that a few lines across the page do not tilt it.
    near = (doubled * np.conj(doubled @ lengths)).real >= 0
    angle = float(np.angle(doubled[near] @ lengths[near])) / 2
    angle += math.pi * (angle < -math.pi / 3)
    return np.array([math.cos(angle), math.sin(angle)])

"""Finds the pieces of text in a picture, at whatever sizes they have."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from nrtr_cli.arrays import Floats, Levels, Pixels
from nrtr_cli.config import CORE_INSET, USUAL_THICKNESS
from nrtr_cli.images.grey import to_rgb
from nrtr_cli.images.scaling import shrunk_by

# From a batch of RGB images, whose sides are multiples of 32, to the detector's two maps.
Network = Callable[[Pixels], Levels]

_STRIDE, _ALIGNMENT = 2, 32
# A larger picture is seen through tiles, each with this much of its surroundings.
_TILE, _HALO = 1216, 64
_CORE = 0.3
# The first look is at about this many pixels, unless that leaves a long picture too narrow.
_FIRST_PIXELS, _FIRST_SHORT_SIDE = 600_000, 600
_MOST_PIXELS, _MOST_ENLARGEMENT = 40_000_000, 2.5
# In pixels: what the detector sees best, and what is thin enough to call for a closer look.
_BEST_THICKNESS, _THIN, _CLOSER_THICKNESS = 30, 12.5, 16
# Wider looks follow at this factor, until the short side is no longer than these.
_WIDENING, _COARSE_SIDE, _STRIP_SIDE = 2, 180, 60
# Dust is thin at every scale, so an outline of no more cells than this gets one closer look only.
_SPECK = 24
_OTHER_VIEW = 1.6
_MOST_OVERLAP = 0.35
_SIDEWAYS = 1.5


class Piece(NamedTuple):
    """A word or a run of words, in the picture's pixels."""

    outline: Floats  # of its core
    thickness: float
    score: float
    scale: float  # at which it was found

    @property
    def merit(self) -> float:
        """Greater for a surer view, at a better size."""
        return 2 * self.score - abs(math.log(self.thickness * self.scale / _BEST_THICKNESS))


def _resized(pixels: Pixels, scale: float) -> Pixels:
    if (factor := int(1 / scale)) > 1 and min(pixels.shape[:2]) >= factor:
        pixels, scale = shrunk_by(pixels, factor), scale * factor
    if min(pixels.shape[:2]) * scale >= 1 and scale != 1:
        pixels = cv2.resize(pixels, None, None, scale, scale)
    return to_rgb(pixels)


def _maps(network: Network, image: Pixels) -> Levels:
    rows, columns = image.shape[:2]
    ground = np.median(np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]]), 0).tolist()
    spare = -rows % _ALIGNMENT, -columns % _ALIGNMENT
    image = cv2.copyMakeBorder(image, 0, spare[0], 0, spare[1], cv2.BORDER_CONSTANT, None, ground)
    maps = np.empty((2, image.shape[0] // _STRIDE, image.shape[1] // _STRIDE), np.float32)
    for top, left in product(range(0, rows, _TILE), range(0, columns, _TILE)):
        y, x = max(0, top - _HALO), max(0, left - _HALO)
        tile = image[None, y : top + _TILE + _HALO, x : left + _TILE + _HALO]
        seen = network(np.ascontiguousarray(tile))[
            0, :, (top - y) // _STRIDE :, (left - x) // _STRIDE :
        ]
        side = _TILE // _STRIDE
        maps[:, top // _STRIDE :, left // _STRIDE :][:, :side, :side] = seen[:, :side, :side]
    return maps


def _cores_at(network: Network, pixels: Pixels, scale: float) -> Iterator[Piece]:
    odds, thicknesses = _maps(network, _resized(pixels, scale))
    cores = (odds > math.log(_CORE / (1 - _CORE))).astype(np.uint8)
    # With two levels, text inside a ring of text is found too.
    outlines, tree = cv2.findContours(cores, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    for index, outline in enumerate(outlines):
        if tree[0, index, 3] >= 0 or len(outline) < 3:
            continue
        x, y, width, height = cv2.boundingRect(outline)
        mask = np.zeros((height, width), np.uint8)
        cv2.drawContours(mask, [outline], 0, 1, cv2.FILLED, offset=(-x, -y))
        box = np.s_[y : y + height, x : x + width]
        inside = (mask & cores[box]).astype(bool)
        thickness = USUAL_THICKNESS * math.exp(min(5.0, thicknesses[box][inside].mean()))
        # A sliver of the core that its thickness calls for is part of something else.
        if inside.sum() * _STRIDE**2 < 0.3 * ((1 - 2 * CORE_INSET) * thickness) ** 2:
            continue
        score = float((0.5 + 0.5 * np.tanh(odds[box][inside] / 2)).mean())
        yield Piece((outline[:, 0] + 0.5) * (_STRIDE / scale), thickness / scale, score, scale)


def _pieces_at(network: Network, pixels: Pixels, scale: float) -> list[Piece]:
    """Cores that nearly touch end to end are joined, or a letter would be read with both."""
    cores = list(_cores_at(network, pixels, scale))
    width, height = sum((np.ptp(core.outline, 0) for core in cores), np.zeros(2))
    # On a page that lies on its side, the lines run down.
    axes = [1, 0] if height > _SIDEWAYS * width else [0, 1]
    cores.sort(key=lambda core: core.outline[:, axes[0]].min())
    pieces, ends = list[Piece](), np.empty((len(cores), 3))
    for core in cores:
        (left, top), (right, bottom) = core.outline.min(0)[axes], core.outline.max(0)[axes]
        runs_along = bottom - top < max(right - left, core.thickness)
        end, y, thickness = ends[: len(pieces)].T
        least, most = np.minimum(thickness, core.thickness), np.maximum(thickness, core.thickness)
        fits = (abs(left - end) < 2 * CORE_INSET * least) & (most < 1.4 * least)
        fits &= (abs(y - (top + bottom) / 2) < 0.25 * least) & runs_along
        at = int(fits.argmax()) if fits.any() else len(pieces)
        pieces[at : at + 1] = [joined(pieces[at], core) if fits.any() else core]
        ends[at] = right if runs_along else -np.inf, (top + bottom) / 2, core.thickness
    return pieces


def joined(first: Piece, second: Piece) -> Piece:
    lengths = len(first.outline), len(second.outline)
    thickness, score = np.average([first[1:3], second[1:3]], 0, lengths).tolist()
    return Piece(np.concatenate([first.outline, second.outline]), thickness, score, first.scale)


def _closer_scale(pieces: list[Piece], scale: float, speck: int) -> float | None:
    """The scale that suits the thinner text, if there is enough of that to matter."""
    thin = [one for one in pieces if one.thickness * scale < _THIN and len(one.outline) > speck]
    lengths = np.array([len(one.outline) for one in thin])
    if lengths.sum() < max(12, 0.02 * sum(len(one.outline) for one in pieces)):
        return None
    logs = np.log([one.thickness for one in thin])
    return _CLOSER_THICKNESS / math.exp(np.average(logs, weights=lengths))


def first_views(pieces: Sequence[Piece], shape: tuple[int, ...]) -> list[int]:
    """The indices of the pieces whose text no earlier one, of another scale, shows."""
    step = max(1.0, _STRIDE / max((one.scale for one in pieces), default=1))
    taken, kept = np.zeros((int(shape[0] / step) + 1, int(shape[1] / step) + 1), np.float32), []
    for index, piece in enumerate(pieces):
        reach = round(CORE_INSET * piece.thickness / step)
        outline = (piece.outline / step).astype(np.int32)
        x, y = np.maximum(outline.min(0) - reach, 0).tolist()
        right, bottom = (outline.max(0) + reach + 1).tolist()
        window = taken[y:bottom, x:right]
        if not window.size:
            continue
        mask = np.zeros(window.shape, np.uint8)
        cv2.drawContours(mask, [outline], 0, 1, cv2.FILLED, offset=(-x, -y))
        owners = window[mask > 0]
        if np.count_nonzero(
            (owners > 0) & (owners != np.float32(piece.scale))
        ) > _MOST_OVERLAP * len(owners):
            continue
        cv2.drawContours(mask, [outline], 0, 1, max(1, 2 * reach), offset=(-x, -y))
        window[mask > 0] = piece.scale
        kept.append(index)
    return kept


def _first_and_closest_scales(pixels: Pixels) -> tuple[float, float]:
    area, short_side = math.prod(pixels.shape[:2]), min(pixels.shape[:2])
    closest = min(_MOST_ENLARGEMENT, math.sqrt(_MOST_PIXELS / area))
    wanted = max(math.sqrt(_FIRST_PIXELS / area), _FIRST_SHORT_SIDE / short_side)
    return min(1.0, closest, wanted), closest


def find_other_views(network: Network, pixels: Pixels) -> list[Piece]:
    """At a scale of its own, where faint text may show and broken words may be whole."""
    first, closest = _first_and_closest_scales(pixels)
    scale = first * _OTHER_VIEW
    return _pieces_at(network, pixels, scale) if scale < closest else []


def find_views(network: Network, pixels: Pixels) -> list[Piece]:
    """A first look tells the sizes of the text; closer and wider ones follow where they help."""
    first, closest = _first_and_closest_scales(pixels)
    scale, pieces = first, _pieces_at(network, pixels, first)
    latest = pieces
    for speck in (0, _SPECK):
        # Text too small to be seen at all leaves a picture empty.
        is_unseen = not latest and scale <= 0.6
        closer = min(1.0, 2.5 * scale) if is_unseen else _closer_scale(latest, scale, speck)
        if closer is None or min(closer, closest) < 1.25 * scale:
            break
        scale = min(closer, closest)
        latest = _pieces_at(network, pixels, scale)
        # The closer look replaces what was too thin to be told apart.
        pieces = [one for one in pieces if one.thickness * one.scale >= _THIN] + latest
    short_side, long_side = sorted(pixels.shape[:2])
    # A word may fill a narrow picture from side to side.
    widest_view, scale = _STRIP_SIDE if long_side > 2.5 * short_side else _COARSE_SIDE, first
    while short_side * scale > widest_view:
        scale /= _WIDENING
        pieces += [
            one for one in _pieces_at(network, pixels, scale) if one.thickness * scale >= _THIN
        ]
    return pieces


def best_views(pieces: list[Piece], shape: tuple[int, ...]) -> list[Piece]:
    """One view of each text, by the detector alone."""
    ranked = sorted(pieces, key=lambda one: -one.merit)
    return [ranked[index] for index in first_views(ranked, shape)]

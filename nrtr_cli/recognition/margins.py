"""Finds the part of an image that is worth reading."""

from dataclasses import dataclass

import numpy as np

from nrtr_cli.arrays import Pixels
from nrtr_cli.errors import ImageError
from nrtr_cli.images.grey import edges_of, to_grey
from nrtr_cli.images.scaling import shrunk_by
from nrtr_cli.recognition.clutter import without_rules_and_dust

LONGEST_ASPECT = 600
# The short side at which margins are sought, and the one that is kept for reading.
_SEARCH_SIDE = 640
_KEPT_SIDE = 96
# In thicknesses of the text: a margin counts as wide above the first and is cut to the second.
_WIDE_MARGIN = 0.6
_KEPT_MARGIN = 0.22
_LINE_LENGTH, _LINE_MARGIN = 6, 0.06
_THINNEST = 8
# A crop this small has no room for text and for wide margins with rules in them.
_TIGHT_SIDE, _TIGHT_SIDE_ON_SCREEN = 64, 28


@dataclass(frozen=True)
class Crop:
    grey: Pixels
    # Left, top, right and bottom of `grey` in the pixels that the user gave.
    box: tuple[float, float, float, float]


def _shrunk(pixels: Pixels, short_side: int) -> Pixels:
    return shrunk_by(pixels, min(pixels.shape[:2]) // short_side)


def _busy_range(strengths: Pixels, threshold: float) -> tuple[int, int]:
    busy = np.flatnonzero(strengths > threshold)
    return int(busy[0]) + 1, int(busy[-1])


def _content(grey: Pixels) -> tuple[int, int, int, int]:
    """The box that is left when wide margins without edges are cut."""
    height, width = grey.shape
    edges = edges_of(grey)
    rows, columns = edges.max(1), edges.max(0)
    peak = int(rows.max())
    sample = edges[:: 1 + height // 24, :: 1 + width // 24].ravel()
    noise = int(np.partition(sample, len(sample) // 4)[len(sample) // 4])
    # Low, so that faint text beside a strong edge is not taken for margin.
    threshold = max(0.06 * peak, 4 * noise + 2)
    if peak < 2 * threshold:
        return 0, 0, width, height
    if min(height, width) > (_TIGHT_SIDE if noise else _TIGHT_SIDE_ON_SCREEN):
        text = without_rules_and_dust(edges, threshold)
        rows, columns = (rows, columns) if text is None else (text.max(1), text.max(0))
    (top, bottom), (left, right) = _busy_range(rows, threshold), _busy_range(columns, threshold)
    # A lone I or 1 is thinner than its line is high, and so is a lone dash or point.
    tall, long = bottom - top, right - left
    thickness = max(min(tall, 2 * long), _THINNEST)
    wide, kept = _WIDE_MARGIN * thickness, round(_KEPT_MARGIN * thickness) + 1
    # The less of a line's height is margin, the more columns each of its letters gets.
    above, spare = wide, kept
    if long > _LINE_LENGTH * tall and tall >= _THINNEST:
        above = spare = round(_LINE_MARGIN * tall) + 1
    return (
        left - kept if left > 2 * wide else 0,
        top - spare if top > above else 0,
        right + kept if width - right > 2 * wide else width,
        bottom + spare if height - bottom > above else height,
    )


def _narrowed(pixels: Pixels) -> tuple[int, int, Pixels]:
    """Of a large image, the whole rows or columns that its text lies in, and where they start.

    A shrunken copy shows where small text is, but neither its letters nor its marks.
    """
    small = _shrunk(pixels, _SEARCH_SIDE)
    if small is pixels:
        return 0, 0, pixels
    left, top, right, bottom = _content(to_grey(small))
    step, spare = len(pixels) / len(small), min(bottom - top, right - left)
    if bottom - top > 2 * (right - left):
        x = max(0, round((left - spare) * step))
        return x, 0, pixels[:, x : round((right + spare) * step)]
    y = max(0, round((top - spare) * step))
    return 0, y, pixels[y : round((bottom + spare) * step)]


def trim(pixels: Pixels, scale: float = 1.0) -> Crop:
    """`scale` is how many of the user's pixels each of these stands for."""
    height, width = pixels.shape[:2]
    if max(height, width) > LONGEST_ASPECT * min(height, width):
        raise ImageError(f"the image is more than {LONGEST_ASPECT} times as long as it is thick")
    x, y, part = _narrowed(pixels)
    grey = to_grey(_shrunk(part, _SEARCH_SIDE))
    left, top, right, bottom = _content(grey)
    if max(bottom - top, right - left) > LONGEST_ASPECT * min(bottom - top, right - left):
        left, top, (bottom, right) = 0, 0, grey.shape
    step = part.shape[1] / grey.shape[1]
    content = np.ascontiguousarray(_shrunk(grey[top:bottom, left:right], _KEPT_SIDE))
    edges = x + left * step, y + top * step, x + right * step, y + bottom * step
    left, top, right, bottom = (scale * edge for edge in edges)
    return Crop(content, (left, top, right, bottom))

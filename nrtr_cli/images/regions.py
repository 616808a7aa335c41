"""Parts of an image, as a text detector gives them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from nrtr_cli.arrays import Pixels
from nrtr_cli.errors import ImageError
from nrtr_cli.images.files import ImageSource, check_size


@dataclass(frozen=True)
class Region:
    """A part of an image, in pixels of the image as it is displayed.

    `box` is left, top, right, bottom. `quad` is four (x, y) corners, clockwise from the
    text's top left. `page` counts from 1.
    """

    image: ImageSource
    box: Sequence[float] | None = None
    quad: Sequence[Sequence[float]] | None = None
    page: int | None = None


def _numbers(values: object, count: int, problem: str) -> Pixels:
    try:
        numbers = np.array(values, np.float32).reshape(count)
    except (ValueError, TypeError, OverflowError) as error:
        raise ImageError(problem) from error
    if not (np.abs(numbers) < 1e6).all():
        raise ImageError(problem)
    return numbers


def cut_region(pixels: Pixels, region: Region) -> Pixels:
    height, width = pixels.shape[:2]
    if region.quad is not None:
        corners = _numbers(region.quad, 8, "a quad is four corners, each [x, y]").reshape(4, 2)
        top, right, bottom, left = np.hypot(*(corners - np.roll(corners, -1, 0)).T).tolist()
        size = round(max(top, bottom)), round(max(left, right))
        if (corners.min(0) >= (width, height)).any() or (corners.max(0) <= 0).any():
            raise ImageError(f"the quad lies outside the {width} x {height} image")
        if cv2.contourArea(corners, oriented=True) < 1 or not cv2.isContourConvex(corners):
            raise ImageError("the quad's corners must go clockwise around an area")
        check_size(*size)
        upright = np.array([(0, 0), (size[0], 0), size, (0, size[1])], np.float32)
        matrix = cv2.getPerspectiveTransform(corners - 0.5, upright - 0.5)
        return cv2.warpPerspective(pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    if region.box is None:
        return pixels
    left, top, right, bottom = _numbers(region.box, 4, "a box is [left, top, right, bottom]")
    if right <= left or bottom <= top:
        raise ImageError("a box is [left, top, right, bottom], and this one has no area")
    if max(right - left, bottom - top) <= 1:
        raise ImageError("a box is in pixels, and this one is no larger than one")
    rows = slice(max(0, math.floor(top)), max(0, math.ceil(bottom)))
    columns = slice(max(0, math.floor(left)), max(0, math.ceil(right)))
    if not pixels[rows, columns].size:
        raise ImageError(f"the box lies outside the {width} x {height} image")
    return pixels[rows, columns]

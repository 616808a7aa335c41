"""Parts of an image, as a text detector gives them."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image

from nrtr_cli.arrays import Pixels
from nrtr_cli.errors import ImageError
from nrtr_cli.images.files import ImageSource, check_size, frame_index, snapshot
from nrtr_cli.textfiles import Entries


@dataclass(frozen=True)
class Region:
    """A part of an image, in pixels of the image as it is displayed.

    `box` is left, top, right, bottom. `quad` is four (x, y) corners, clockwise from the
    text's top left. `page` counts from 1. Any of `allow`, `pattern` and `lexicon` replaces all
    three of the recognizer's own.
    """

    image: ImageSource
    box: Sequence[float] | None = None
    quad: Sequence[Sequence[float]] | None = None
    page: int | None = None
    allow: str | None = None
    pattern: str | None = None
    lexicon: Entries | None = None

    @property
    def image_key(self) -> object:
        """Equal for the regions of one image."""
        return self.image if isinstance(self.image, str | os.PathLike) else _Same(self.image)


class _Same:
    """Compares by identity, and holds its object so that no other can take that over."""

    def __init__(self, held: object) -> None:
        self._held = held

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and self._held is other._held


def with_held_pixels(regions: Iterable[Region]) -> Iterator[tuple[int, Region]]:
    """Each region, after the pixels that holding it adds to those of the region before.

    The page that a PIL image is at gets copied, since its owner may move on before it is read.
    """
    latest, copied, copy = None, None, None
    for region in regions:
        image = region.image
        if isinstance(image, Image.Image) and getattr(image, "is_animated", False):
            # The same error comes again when the region is read.
            with suppress(ImageError):
                if (page := (_Same(image), frame_index(image, region.page))) != copied or not copy:
                    copy, copied = snapshot(image, region.page), page
                region = replace(region, image=copy)
        yield _pixel_count(region.image) * (region.image is not latest), region
        latest = region.image


def _pixel_count(image: ImageSource) -> int:
    """Encoded bytes and deep arrays count by their memory, at three bytes a pixel."""
    if isinstance(image, Image.Image):
        return image.width * image.height
    if isinstance(image, np.ndarray):
        return image.nbytes // 3
    return len(image) // 3 if isinstance(image, bytes) else 0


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

"""Smaller copies of a picture."""

import cv2

from nrtr_cli.arrays import Pixels


def shrunk_by(pixels: Pixels, factor: int) -> Pixels:
    """Averages square blocks, which is OpenCV's fast path. A factor below 2 changes nothing."""
    if factor < 2:
        return pixels
    return cv2.resize(pixels, None, None, 1 / factor, 1 / factor, cv2.INTER_AREA)


def thumbnail(pixels: Pixels, width: int, height: int) -> Pixels:
    """No wider and no higher than these."""
    scale = min(1.0, width / pixels.shape[1], height / len(pixels))
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)

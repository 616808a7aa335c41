"""Brings any depth and any transparency down to opaque 8-bit pixels."""

from typing import Any

import cv2
import numpy as np

from nrtr_cli.arrays import Pixels


def _stretched(values: np.ndarray[Any, Any]) -> Pixels:
    """Maps the range in use to 0-255: deep formats seldom fill their own."""
    values = values.astype(np.float32)
    finite = np.isfinite(values)
    if not finite.all():
        values[~finite] = np.median(values[finite]) if finite.any() else 0
    # A few hot or missing pixels must not set the range.
    spare = min(values.size // 2000, 50)
    lowest, highest = np.partition(values, (spare, -1 - spare), None)[[spare, -1 - spare]]
    if lowest < highest:
        values = values.clip(lowest, highest)
    return cv2.normalize(values, np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def _flattened(colour: Pixels, alpha: Pixels) -> Pixels:
    """Lays the image on the ground against which it shows best."""
    if alpha.min() == 255:
        return colour
    opacity = alpha.astype(np.float32) / 255
    weight = float(opacity.sum()) or 1.0
    levels = colour.mean(2, dtype=np.float32)
    mean = float((levels * opacity).sum()) / weight
    dark, light = (float(opacity[part].sum()) / weight for part in (levels < 64, levels > 192))
    _, _, width, height = cv2.boundingRect((alpha > 127).astype(np.uint8))
    # What fills its box and is not of one colour brings its own ground, as a sticker does.
    if weight > 0.75 * width * height > 0 and np.ptp(levels[alpha > 127]) > 40:
        ground = np.median(colour[alpha > 127], axis=0)
    else:
        ground = np.array(128 if min(dark, light) > 0.1 else 255 * (mean < 128))
    flat: Pixels = (colour * opacity[..., None] + ground * (1 - opacity[..., None]) + 0.5).astype(
        np.uint8
    )
    return flat


def to_eight_bits(values: np.ndarray[Any, Any]) -> Pixels:
    """Grey (rows, columns) or RGB; a second or a fourth channel is alpha."""
    alpha = None
    if values.ndim == 3 and values.shape[2] in (2, 4):
        values, alpha = values[..., :-1], values[..., -1]
    if values.dtype != np.uint8:
        values = _stretched(values).reshape(values.shape)
    if alpha is not None:
        if alpha.dtype != np.uint8:
            alpha = (alpha.clip(0) / (float(alpha.max()) or 1) * 255).astype(np.uint8)
        values = _flattened(values, alpha)
    return np.ascontiguousarray(values[..., 0] if values.shape[2:] == (1,) else values)

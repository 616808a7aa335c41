"""Brings any depth and any transparency down to opaque 8-bit pixels."""

import math
from typing import Any

import cv2
import numpy as np

from nrtr_cli.arrays import Pixels

Values = np.ndarray[Any, Any]
# A large image is converted this many pixels at a time, since floats of it all take gigabytes.
_BAND_PIXELS = 1 << 21


def bands(height: int, width: int) -> list[slice]:
    step = max(1, _BAND_PIXELS // width)
    return [slice(top, min(top + step, height)) for top in range(0, height, step)]


def _stretched(values: Values) -> Pixels:
    """Maps the range in use to 0-255: deep formats seldom fill their own."""
    # A few hot or missing pixels must not set the range.
    spare, extremes, middles = min(values.size // 2000, 50), [], []
    for rows in bands(*values.shape[:2]):
        band = values[rows].astype(np.float32)
        if len(finite := np.sort(band[np.isfinite(band)])):
            extremes.append(np.delete(finite, slice(spare + 1, -spare - 1)))
            middles.append(finite[len(finite) // 2])
    ends = np.sort(np.concatenate(extremes or [np.zeros(1, np.float32)])).astype(np.float64)
    spare = min(spare, len(ends) // 2)
    lowest, highest = ends[[spare, -1 - spare]] if ends[spare] < ends[-1 - spare] else ends[[0, -1]]
    middle, stretched = float(np.median(middles or 0)), np.empty(values.shape, np.uint8)
    for rows in bands(*values.shape[:2]):
        band = np.nan_to_num(values[rows].astype(np.float64), False, middle, middle, middle)
        stretched[rows] = ((band - lowest) * (255 / (highest - lowest or 1))).clip(0, 255).round()
    return stretched


def _best_ground(colour: Pixels, alpha: Pixels) -> Values:
    """The colour against which the image shows best."""
    opacity = alpha.astype(np.float32) / 255
    weight = float(opacity.sum()) or 1.0
    levels = colour.mean(2, dtype=np.float32)
    mean = float((levels * opacity).sum()) / weight
    dark, light = (float(opacity[part].sum()) / weight for part in (levels < 64, levels > 192))
    _, _, width, height = cv2.boundingRect((alpha > 127).astype(np.uint8))
    # What fills its box and is not of one colour brings its own ground, as a sticker does.
    if weight > 0.75 * width * height > 0 and np.ptp(levels[alpha > 127]) > 40:
        ground: Values = np.median(colour[alpha > 127], axis=0)
        return ground
    return np.array(128 if min(dark, light) > 0.1 else 255 * (mean < 128))


def _flattened(colour: Pixels, alpha: Pixels) -> Pixels:
    if alpha.min() == 255:
        return colour
    rows, columns = (np.flatnonzero(alpha.any(axis)) for axis in (1, 0))
    ground = np.array(255)
    if len(rows):
        step = math.isqrt(np.ptp(rows) * np.ptp(columns) // _BAND_PIXELS) + 1
        box = slice(rows[0], rows[-1] + 1, step), slice(columns[0], columns[-1] + 1, step)
        ground = _best_ground(colour[box], alpha[box])
    flat, ground = np.empty(colour.shape, np.uint8), ground.astype(np.float32)
    for band in bands(*alpha.shape):
        opacity = alpha[band, :, None] / np.float32(255)
        flat[band] = (colour[band] - ground) * opacity + (ground + 0.5)
    return flat


def to_eight_bits(values: Values) -> Pixels:
    """Grey (rows, columns) or RGB; a second or a fourth channel is alpha."""
    alpha = None
    if values.ndim == 3 and values.shape[2] in (2, 4):
        values, alpha = values[..., :-1], values[..., -1]
    if values.dtype != np.uint8:
        values = _stretched(values)
    if alpha is not None:
        if alpha.dtype != np.uint8:
            alpha = (alpha.clip(0) * np.float32(255 / (float(alpha.max()) or 1)) + 0.5).astype(
                np.uint8
            )
        values = _flattened(values, alpha)
    return np.ascontiguousarray(values[..., 0] if values.shape[2:] == (1,) else values)

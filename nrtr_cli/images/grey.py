"""From colour to the grey picture in which the text shows best."""

import math

import cv2
import numpy as np

from nrtr_cli.arrays import Levels, Pixels
from nrtr_cli.images.scaling import shrunk_by

_LUMA = 0.299, 0.587, 0.114
_ENOUGH_BRIGHTENING = 0.45  # of 0.58 for black against white
_SAMPLE_PIXELS = 700
_SQUARE = np.ones((3, 3), np.uint8)


def _sample(pixels: Pixels) -> Levels:
    """Averages blocks, since skipping pixels could miss all the ink of a loose crop."""
    factor = min(int(math.sqrt(pixels.size / 3 / _SAMPLE_PIXELS)), *pixels.shape[:2])
    return shrunk_by(pixels, factor).astype(np.float32)


def _ground_of_two_inks(colours: Levels, axis: Levels) -> Levels | None:
    """The colour of a plain ground that bears an ink which `axis` would hide."""
    edge = np.sort(np.concatenate([colours[0], colours[-1]]), axis=0)
    ground: Levels = edge[len(edge) // 2]
    offsets = colours - ground
    distances = np.sqrt(np.einsum("ijk,ijk->ij", offsets, offsets))
    if np.count_nonzero(distances < 0.06 * distances.max()) < 0.5 * distances.size:
        return None
    inked = distances > 0.35 * distances.max()
    hidden = inked & (np.abs((offsets * axis).sum(2)) < 0.55 * distances)
    # Ink leaves most of its box bare, which a board with its own text does not.
    is_strokes = inked.sum() < 0.65 * inked.any(0).sum() * inked.any(1).sum()
    return ground if is_strokes and hidden.sum() > 0.05 * inked.sum() else None


def is_clean(grey: Pixels) -> bool:
    """No camera leaves half of the pixels at one level; such print shows what is written."""
    return bool(np.bincount(grey.ravel()).max() > grey.size / 2)


def edges_of(grey: Pixels) -> Pixels:
    return cv2.morphologyEx(cv2.blur(grey, (3, 3)), cv2.MORPH_GRADIENT, _SQUARE)


def to_rgb(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)


def to_grey(pixels: Pixels) -> Pixels:
    """Projects colour on its principal axis, which keeps ink that differs in hue alone."""
    if pixels.ndim == 2:
        return pixels
    colours = _sample(pixels)
    _, axes, variances = cv2.PCACompute2(colours.reshape(-1, 3), np.empty(0), maxComponents=2)
    if not variances[0, 0] > 0:
        return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    may_have_two_inks = len(variances) == 2 and variances[1, 0] > 0.03 * variances[0, 0]
    if may_have_two_inks and (ground := _ground_of_two_inks(colours, axes[0])) is not None:
        distances = cv2.absdiff(pixels, np.full_like(pixels, ground.round()))
        grey: Pixels = 255 - np.maximum.reduce(cv2.split(distances))
        return grey
    axis = axes[0].tolist()
    brightening = sum(a * weight for a, weight in zip(axis, _LUMA, strict=True))
    # Codecs keep brightness sharper than hue, so brightness is used wherever it shows enough.
    if abs(brightening) > _ENOUGH_BRIGHTENING:
        return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    sign = math.copysign(1, brightening)
    weights = [sign * a / sum(map(abs, axis)) for a in axis]
    offset = -255 * sum(weight for weight in weights if weight < 0)
    return cv2.transform(pixels, np.array([[*weights, offset]]))

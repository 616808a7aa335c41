"""From a grey crop to the network's input, for training and recognition alike."""

from collections.abc import Sequence

import cv2
import numpy as np

from nrtr_cli.arrays import Levels, Pixels
from nrtr_cli.config import Preprocessing

# In grey levels; keeps the noise of a blank crop from being stretched into shapes.
_CONTRAST_FLOOR = 2.0
# Narrow letters are quick to read. What they leave in doubt is read again, this much wider.
WIDE = 1.4


def ideal_width(shape: Sequence[int], settings: Preprocessing) -> float:
    return settings.height * (settings.stretch * shape[1] / shape[0] + settings.slack)


def resize(grey: Pixels, width: int, height: int) -> Pixels:
    rows, columns = grey.shape
    # OpenCV averages over areas only when neither side grows.
    shrunk = min(columns, width), min(rows, height)
    if shrunk != (columns, rows):
        grey = cv2.resize(grey, shrunk, interpolation=cv2.INTER_AREA)
    return cv2.resize(grey, (width, height), interpolation=cv2.INTER_LINEAR)


def fit(grey: Pixels, settings: Preprocessing, stretch: float = 1.0) -> Pixels:
    """Resizes to one of a few widths, so that batches need no padding."""
    ideal = stretch * ideal_width(grey.shape, settings)
    width = min(settings.widths, key=lambda candidate: max(candidate / ideal, ideal / candidate))
    return resize(grey, width, settings.height)


def moments(crops: Sequence[Pixels]) -> Levels:
    """What to subtract from each crop, and what to divide it by; as (2, crop, 1, 1)."""
    measured = np.array([cv2.meanStdDev(crop) for crop in crops], np.float32).swapaxes(0, 1)
    measured[1] += _CONTRAST_FLOOR
    return np.ascontiguousarray(measured)


def standardize(crops: Sequence[Pixels]) -> Levels:
    """Stacks crops of one width, each scaled to mean 0 and deviation 1."""
    batch, (means, deviations) = np.stack(crops, dtype=np.float32), moments(crops)
    batch -= means
    batch /= deviations
    return batch

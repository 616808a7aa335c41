"""Tells a long line that runs askew through its crop, and so is too small in it to be read."""

import math

import cv2
import numpy as np

from nrtr_cli.arrays import Pixels
from nrtr_cli.images.grey import edges_of

# In thicknesses of the line.
_LEAST_LENGTH, _LEAST_RISE = 6.0, 1.0


def is_slanted_line(grey: Pixels) -> bool:
    # Squared, so that noise weighs little beside the strokes.
    moments = cv2.moments(np.square(edges_of(grey), dtype=np.float32))
    spread = [[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]
    variances, axes = np.linalg.eigh(spread)
    thickness, length = map(math.sqrt, variances.clip(0))
    rise = length * float(abs(axes[:, 1]).min())
    return length > _LEAST_LENGTH * thickness and rise > _LEAST_RISE * thickness

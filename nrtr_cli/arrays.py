"""Names for the kinds of array that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# OpenCV's annotations do not track element types, so these two cannot either.
Pixels = NDArray[Any]  # uint8
Levels = NDArray[Any]  # float32
Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]

"""Varies labelled crops, which are few and seen many times."""

from random import Random

import cv2
import numpy as np

from nrtr_cli.arrays import Levels, Pixels
from nrtr_cli.images.grey import to_grey
from nrtr_cli.images.scaling import thumbnail
from nrtr_cli.recognition.margins import trim
from nrtr_cli.synthesis import camera
from nrtr_cli.synthesis.painting import scratch
from nrtr_cli.synthesis.textures import Textures

_MOST_ROWS = 64


def _any_grey(rng: Random, pixels: Pixels) -> Pixels:
    grey = to_grey(pixels)
    if pixels.ndim == 2 or rng.random() < 0.6:
        return grey
    channel = cv2.extractChannel(pixels, rng.randrange(3))
    return channel if cv2.meanStdDev(channel)[1] > 0.6 * cv2.meanStdDev(grey)[1] else grey


def _distort(rng: Random, grey: Pixels) -> Pixels:
    rows, columns = grey.shape
    corners = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    side, lean = min(rows, columns), min(1.0, 4 * rows / columns)
    slope = rng.gauss(0, 0.13) * lean if rng.random() < 0.35 else 0
    shear = rng.gauss(0, 0.2) if rng.random() < 0.3 else 0
    source = np.array([((x + 1) * columns / 2, (y + 1) * rows / 2) for x, y in corners], np.float32)
    target = source @ np.array([[np.exp(rng.gauss(0, 0.15)), slope], [shear, 1]], np.float32)
    target += [(rng.gauss(0, 0.04) * side, rng.gauss(0, 0.04) * side) for _ in corners]
    margins = np.array([rng.triangular(-0.06, 0.16, 0) * side for _ in corners], np.float32)
    target += margins[:2] - target.min(0)
    width, height = np.maximum(target.max(0) + margins[2:], 2).round().astype(int).tolist()
    matrix = cv2.getPerspectiveTransform(source - 0.5, target - 0.5)
    if rng.random() < 0.5:
        return cv2.warpPerspective(grey, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
    edge = float(grey[0].mean() + grey[-1].mean()) / 2
    return cv2.warpPerspective(grey, matrix, (width, height), borderValue=edge)


def augment(rng: Random, textures: Textures, pixels: Pixels) -> Pixels:
    left, top, right, bottom = map(round, trim(pixels).box)
    grey = _any_grey(rng, thumbnail(pixels[top:bottom, left:right], pixels.shape[1], _MOST_ROWS))
    if rng.random() < 0.1 or min(grey.shape) < 4:
        return grey
    if rng.random() < 0.85:
        grey = _distort(rng, grey)
    image: Levels = cv2.normalize(grey, np.empty(0), 0, 1, cv2.NORM_MINMAX, cv2.CV_32F)
    if rng.random() < 0.4:
        image = np.abs(image) ** np.float32(np.exp(rng.gauss(0, 0.4)))
    if rng.random() < 0.35:
        image += textures.photo(rng, image.shape) * rng.uniform(0.02, 0.14)
    if rng.random() < 0.1:
        scratch(rng, image, len(image) // 16)
    exposed = camera.expose(rng, image, rng.random() < 0.4)
    return camera.photograph(rng, textures, exposed, 0.5 * len(grey), 0.3 if len(grey) > 26 else 0)

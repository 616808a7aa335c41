"""What a camera and a codec do to a picture."""

import math
from random import Random

import cv2
import numpy as np

from nrtr_cli.arrays import Levels, Pixels
from nrtr_cli.synthesis.textures import Textures


def expose(rng: Random, image: Levels, dark_ink: bool) -> Levels:
    """Spreads the picture over a random part of the range 0 to 255."""
    lowest, highest, _, _ = cv2.minMaxLoc(image)
    span = rng.triangular(25, 255, 200) if rng.random() < 0.94 else rng.uniform(9, 30)
    gain = span / max(highest - lowest, 0.5)
    black = rng.uniform(0, 255 - span)
    slope, darkest = (-gain, highest) if dark_ink else (gain, lowest)
    spread: Levels = image * slope + (black - darkest * slope)
    return spread


def _shake(rng: Random, image: Levels, length: float) -> Levels:
    angle = rng.gauss(0, 0.6)
    reach = math.ceil(length / 2)
    x, y = round(length / 2 * math.cos(angle)), round(length / 2 * math.sin(angle))
    kernel = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    cv2.line(kernel, (reach - x, reach - y), (reach + x, reach + y), 1.0)
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def photograph(
    rng: Random, textures: Textures, image: Levels, letter_size: float, harshness: float
) -> Pixels:
    """Blurs, shrinks, adds noise and compresses, within what letters of this size survive.

    `harshness`, from 0 to 1, is the chance of a strong loss of detail.
    """
    rows, columns = image.shape
    if rng.random() < harshness:
        chance = rng.random()
        if chance < 0.45:
            scale = min(1.0, rng.uniform(6, 15) / letter_size)
            size = max(3, round(columns * scale)), max(6, round(rows * scale))
            image = cv2.resize(
                cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 0.55) / scale), size
            )
        elif chance < 0.8:
            image = cv2.GaussianBlur(image, (0, 0), letter_size * rng.uniform(0.035, 0.105) + 0.01)
        else:
            image = _shake(rng, cv2.blur(image, (2, 2)), letter_size * rng.uniform(0.1, 0.33))
    elif rng.random() < 0.5:
        image = cv2.GaussianBlur(image, (3, 3), rng.uniform(0.3, 0.9))
    if rng.random() < 0.12:
        amount = rng.uniform(0.5, 2)
        image = cv2.addWeighted(image, 1 + amount, cv2.blur(image, (3, 3)), -amount, 0)
    if rng.random() < 0.6:
        rows, columns = image.shape
        grain = rng.choice((1, 1, 2, 3))
        noise = textures.blotches(rng, image.shape, rows // grain, columns // grain)
        contrast = float(cv2.meanStdDev(image)[1][0, 0])
        image = cv2.scaleAdd(noise, contrast * rng.triangular(0, 0.3, 0) + 0.4, image)
    pixels: Pixels = cv2.convertScaleAbs(np.maximum(image, 0))
    if rng.random() < 0.25:
        return compress(pixels, rng.randint(20 if len(pixels) > 24 else 55, 90))
    return pixels


def compress(pixels: Pixels, quality: int) -> Pixels:
    encoded = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED))

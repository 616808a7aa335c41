"""Patches of photographs and of noise."""

from pathlib import Path
from random import Random

import cv2
import numpy as np

from nrtr_cli.arrays import Levels
from nrtr_cli.errors import UsageError
from nrtr_cli.images.files import load_image
from nrtr_cli.images.grey import to_grey
from nrtr_cli.images.kinds import IMAGE_SUFFIXES
from nrtr_cli.images.scaling import thumbnail

Shape = tuple[int, ...]


def _clouds(generator: np.random.Generator) -> Levels:
    roughness = generator.uniform(0, 1.2)
    octaves = [
        cv2.resize(generator.standard_normal((n, 2 * n), np.float32), (192, 96)) / n**roughness
        for n in (3, 6, 12, 24, 48)
    ]
    cloud: Levels = np.sum(octaves, axis=0)
    return np.tanh(6 * cloud) if generator.random() < 0.3 else cloud


def _standardized(image: Levels) -> Levels:
    result: Levels = ((image - image.mean()) / (image.std() + 1e-3)).astype(np.float32)
    return result


class Textures:
    """Every patch has a mean near 0 and a deviation near 1."""

    def __init__(self, folder: str | None) -> None:
        generator = np.random.default_rng(0)
        self._noise = generator.standard_normal(1 << 19, np.float32)
        if folder is None:
            images = [_clouds(generator) for _ in range(64)]
        else:
            files = sorted(f for f in Path(folder).rglob("*") if f.suffix.lower() in IMAGE_SUFFIXES)
            if not files:
                raise UsageError(f"No image in {folder}")
            images = [thumbnail(to_grey(load_image(file)), 256, 256) for file in files]
        self._photos = [_standardized(image) for image in images]

    def photo(self, rng: Random, shape: Shape, least: float = 0.2) -> Levels:
        """`least` is the smallest share of a photo's height that the patch spans."""
        image = rng.choice(self._photos)
        height, width = image.shape
        rows = rng.randint(max(1, int(least * height)), height)
        columns = max(1, min(width, round(rows * shape[1] / shape[0])))
        y, x = rng.randint(0, height - rows), rng.randint(0, width - columns)
        return cv2.resize(image[y : y + rows, x : x + columns], (shape[1], shape[0]))

    def pattern(self, rng: Random, shape: Shape) -> Levels:
        """Bars, streaks or grains, which a reader could take for strokes."""
        rows, columns = rng.choice((1, 2, 4, 8, 16)), shape[1] // rng.choice((3, 6, 12, 24))
        grains = self.blotches(rng, shape, rows, columns)
        shaped = np.tanh(3 * grains) if rng.random() < 0.5 else np.exp(-8 * grains * grains)
        return _standardized(shaped + self.photo(rng, shape) * rng.uniform(0, 0.5))

    def noise(self, rng: Random, shape: Shape) -> Levels:
        count = shape[0] * shape[1]
        if count > len(self._noise):
            return np.resize(self._noise, shape)
        start = rng.randint(0, len(self._noise) - count)
        return self._noise[start : start + count].reshape(shape)

    def blotches(self, rng: Random, shape: Shape, rows: int, columns: int) -> Levels:
        """Smooth noise that changes `rows` times down and `columns` times across."""
        return cv2.resize(self.noise(rng, (max(1, rows), max(1, columns))), (shape[1], shape[0]))

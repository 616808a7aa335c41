"""An endless stream of square tiles of pages, with the maps that the detector should give."""

import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from nrtr_cli.alphabet import LATIN_CHARACTERS, Alphabet
from nrtr_cli.arrays import Levels, Pixels
from nrtr_cli.config import CORE_INSET, USUAL_THICKNESS
from nrtr_cli.datasets.pages import polygons
from nrtr_cli.errors import ImageError, UsageError
from nrtr_cli.images.files import Picture
from nrtr_cli.images.grey import to_rgb
from nrtr_cli.images.scaling import shrunk_by
from nrtr_cli.synthesis import camera
from nrtr_cli.synthesis.pages import DrawnPage
from nrtr_cli.synthesis.synthesizer import Synthesizer
from nrtr_cli.training.data import Skipped, Source
from nrtr_cli.training.recipe import Recipe

SIDE = 256
# Decoding a page costs as much as learning from several tiles, which are then mixed with others.
_TILES_PER_PAGE, _MIXED_BATCHES = 8, 20
# Ranges of the text's thickness in a tile, and how often each is drawn.
_THICKNESSES, _THICKNESS_WEIGHTS = ((3.5, 10), (10, 36), (36, 90)), (0.12, 0.72, 0.16)
# Thinner text only has to be noticed, and thicker text is left to a wider look.
_THINNEST_CORE, _THICKEST = 6.0, 130.0
_SUBPIXEL_BITS = 3


class Tiles(NamedTuple):
    pixels: Pixels
    # Tile, map, row, column: the core, the logarithm of the thickness, and whether it counts.
    targets: Levels

    @property
    def size(self) -> int:
        return len(self.pixels)


def thickness_of(polygon: Levels) -> float:
    """The short side of the rectangle that has its area and its perimeter."""
    half, area = cv2.arcLength(polygon, True) / 2, cv2.contourArea(polygon)
    return max(1e-3, (half - math.sqrt(max(0.0, half * half - 4 * area))) / 2)


def targets_for(text: Sequence[Levels], ignored: Sequence[Levels]) -> Levels:
    """For polygons in a tile's pixels."""

    def fixed(polygon: Levels, scale: float) -> list[Pixels]:
        return [((polygon * scale - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)]

    def shows(polygon: Levels) -> bool:
        return bool(polygon.max(0).min() > 0 and polygon.min(0).max() < SIDE)

    sized = [(polygon, thickness_of(polygon)) for polygon in filter(shows, text)]
    # At twice the size, since a line's width is a whole number.
    cores, maps = (
        np.zeros((2 * SIDE, 2 * SIDE), np.uint8),
        np.zeros((3, SIDE // 2, SIDE // 2), np.float32),
    )
    maps[2] = 1
    for polygon in (*filter(shows, ignored), *(p for p, size in sized if size > _THICKEST)):
        cv2.fillPoly(maps[2], fixed(polygon, 0.5), 0, shift=_SUBPIXEL_BITS)
    for polygon, thickness in sized:
        cv2.fillPoly(cores, fixed(polygon, 2), 255, shift=_SUBPIXEL_BITS)
        cv2.fillPoly(
            maps[1],
            fixed(polygon, 0.5),
            math.log(thickness / USUAL_THICKNESS),
            shift=_SUBPIXEL_BITS,
        )
    for polygon, thickness in sized:
        if _THINNEST_CORE < thickness <= _THICKEST:
            width = round(4 * CORE_INSET * thickness)
            cv2.polylines(cores, fixed(polygon, 2), True, 0, width, shift=_SUBPIXEL_BITS)
    maps[0] = cv2.resize(cores, maps.shape[1:], interpolation=cv2.INTER_AREA) / np.float32(255)
    return maps


def _view(rng: Random, page: DrawnPage) -> tuple[Levels, float, float]:
    """The centre, the scale and the angle of a tile."""
    rows, columns = page.pixels.shape[:2]
    centre = np.array([rng.uniform(0, columns), rng.uniform(0, rows)])
    scale = math.exp(rng.uniform(-0.9, 0.3)) * min(1, 1000 / min(rows, columns))
    if page.polygons and rng.random() < 0.9:
        polygon = rng.choice(page.polygons)
        least, most = map(math.log, rng.choices(_THICKNESSES, _THICKNESS_WEIGHTS)[0])
        scale = min(3.0, math.exp(rng.uniform(least, most)) / thickness_of(polygon))
        if rng.random() < 0.9:
            centre = (polygon.mean(0) + rng.choice(list(polygon))) / 2
            centre += [rng.uniform(-0.35, 0.35) * SIDE / scale for _ in range(2)]
    # Most of a tile shows the page, where that is large enough.
    reach = np.minimum(0.42 * SIDE / scale, (columns / 2, rows / 2))
    angles = 0, rng.gauss(0, 4), rng.uniform(-45, 45), 90 * rng.randint(1, 3) + rng.gauss(0, 3)
    return (
        centre.clip(reach, (columns, rows) - reach),
        scale,
        rng.choices(angles, (35, 40, 11, 14))[0],
    )


def _recoloured(rng: Random, noise: Levels, tile: Pixels) -> Pixels:
    if rng.random() < 0.25:
        tile = cv2.GaussianBlur(tile, (0, 0), rng.uniform(0.4, 1.2))
    mixes = np.eye(3), np.eye(3)[rng.sample(range(3), 3)], np.full((3, 3), 1 / 3)
    gain = rng.choice((1, rng.uniform(0.3, 1.2))) * (-1 if rng.random() < 0.2 else 1)
    offset = 128 * (1 - gain) + rng.uniform(-1, 1) * (10 + 100 * abs(1 - abs(gain)))
    tile = cv2.transform(
        tile, np.column_stack([rng.choices(mixes, (6, 2.5, 1.5))[0] * gain, [offset] * 3])
    )
    if rng.random() < 0.25:
        tile = cv2.add(tile, cv2.merge([noise * rng.uniform(1, 8)] * 3), dtype=cv2.CV_8U)
    return camera.compress(tile, rng.randint(25, 90)) if rng.random() < 0.15 else tile


def cut_tile(rng: Random, page: DrawnPage, noise: Levels) -> tuple[Pixels, Levels]:
    centre, scale, angle = _view(rng, page)
    reach = (0.72 if angle else 0.52) * SIDE / scale
    (left, top), (right, bottom) = (
        (centre - reach).clip(0).astype(int),
        (centre + reach + 1).astype(int),
    )
    part, stretch = page.pixels[top:bottom, left:right], rng.choice((1, rng.uniform(0.75, 1.3)))
    ground = np.median(part[:: 1 + len(part) // 4, 0], 0).tolist()
    matrix = cv2.getRotationMatrix2D((0, 0), angle, scale)[:, :2] * (stretch, 1)
    # Shrinking by a whole factor first averages, where warping alone would skip pixels.
    factor = max(1, min(round(1 / scale), *part.shape[:2]))
    part = shrunk_by(part, factor)
    shift = matrix @ ((left, top) - centre + factor / 2) + SIDE / 2 - 0.5
    tile = cv2.warpAffine(
        part, np.column_stack([matrix * factor, shift]), (SIDE, SIDE), borderValue=ground
    )

    def moved(shapes: list[Levels]) -> list[Levels]:
        return [((shape - centre) @ matrix.T + SIDE / 2).astype(np.float32) for shape in shapes]

    return _recoloured(rng, noise, tile), targets_for(moved(page.polygons), moved(page.ignored))


class TileFeed:
    def __init__(self, recipe: Recipe, sources: Sequence[Source], seed: str) -> None:
        self._recipe, self._sources, self._seed = recipe, sources, seed
        self.synthesizer = Synthesizer(Alphabet(LATIN_CHARACTERS), recipe.synthesis)
        self._skipped: Skipped = {}

    def __iter__(self) -> Iterator[tuple[Tiles, Skipped]]:
        rng, size = Random(self._seed), self._recipe.batch_size
        stock: list[tuple[Pixels, Levels]] = []
        streams = [self._synthetic(rng), *(self._labelled(rng, one) for one in self._sources)]
        weights = [self._recipe.synthetic_weight, *(one.settings.weight for one in self._sources)]
        while True:
            while len(stock) < min(_MIXED_BATCHES * size, size + 300):
                page = next(rng.choices(streams, weights)[0])
                noise = self.synthesizer.textures.noise(rng, (SIDE, SIDE))
                stock += [cut_tile(rng, page, noise) for _ in range(_TILES_PER_PAGE)]
            pixels, targets = zip(
                *(stock.pop(rng.randrange(len(stock))) for _ in range(size)), strict=True
            )
            skipped, self._skipped = self._skipped, {}
            yield Tiles(np.stack(pixels), np.stack(targets)), skipped

    def _synthetic(self, rng: Random) -> Iterator[DrawnPage]:
        while True:
            yield self.synthesizer.pages.draw(rng)

    def _labelled(self, rng: Random, source: Source) -> Iterator[DrawnPage]:
        while True:
            problems = []
            for index in rng.sample(range(len(source.samples)), len(source.samples)):
                sample = source.samples[index]
                problem = "no regions" if sample.extras["regions"] is None else None
                try:
                    pixels, _ = Picture(sample.image).pixels()
                except ImageError:
                    problem = "unreadable image"
                if problem:
                    problems.append(problem)
                    self._skipped[f"{source.settings.path}: {sample.name}"] = problem
                    continue
                yield DrawnPage(to_rgb(pixels), *polygons(sample))
            if len(problems) == len(source.samples):
                raise UsageError(f"{source.settings.path} has no usable sample: {problems[0]}")

"""Training a detector."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nrtr_cli.arrays import Levels, Pixels
from nrtr_cli.config import DetectorConfig
from nrtr_cli.datasets.pages import open_pages, polygons
from nrtr_cli.errors import ImageError, UsageError
from nrtr_cli.images.files import Picture
from nrtr_cli.networks.detector import Detector
from nrtr_cli.networks.export import export_detector
from nrtr_cli.networks.weights import load_detector
from nrtr_cli.pages.detection import Network, best_views, find_views
from nrtr_cli.runtime.onnx_engine import open_onnx_detector
from nrtr_cli.runtime.torch_engine import torch_detector
from nrtr_cli.store.folder import DETECTOR
from nrtr_cli.store.registry import locate_model
from nrtr_cli.synthesis.pages import DrawnPage
from nrtr_cli.training.card import detector_card
from nrtr_cli.training.course import Course
from nrtr_cli.training.data import RENDERED, Data
from nrtr_cli.training.loss import Objective, send
from nrtr_cli.training.recipe import Recipe
from nrtr_cli.training.state import Run
from nrtr_cli.training.tiles import TileFeed, Tiles

_ENTROPY_WEIGHT = 3.0
_MOST_VALIDATED, _RENDERED_COUNT, _RANGE_BATCHES = 60, 10, 12


@dataclass(frozen=True)
class Found:
    """Labelled regions, those that were found, and in per cent, the F1 of finding."""

    count: int
    correct: int
    accuracy: float


class DetectionLoss(Objective):
    """Cross-entropy and Dice on the cores, and the error of the thickness within them."""

    def inputs(self, batch: Tiles, device: torch.device) -> tuple[Tensor, ...]:
        return (send(batch.pixels, device),)

    def forward(self, maps: Tensor, batch: Tiles) -> Tensor:
        odds, thickness = maps.unbind(1)
        core, true_thickness, counted = send(batch.targets, maps.device).unbind(1)
        entropy = functional.binary_cross_entropy_with_logits(odds, core, counted)
        chance, core = odds.sigmoid() * counted, core * counted
        dice = 1 - (2 * (chance * core).sum() + 1) / ((chance * chance + core * core).sum() + 1)
        error = ((thickness - true_thickness).abs() * core).sum() / (core.sum() + 1)
        return _ENTROPY_WEIGHT * entropy + dice + error


def _mask(shapes: Iterable[Levels], pixels: Pixels) -> Pixels:
    mask = np.zeros(pixels.shape[:2], np.uint8)
    for shape in shapes:
        cv2.fillPoly(mask, [shape.astype(np.int32)], 1)
    return mask


def _share_inside(mask: Pixels, points: Levels) -> float:
    x, y = points.astype(int).clip(0, np.subtract(mask.shape[::-1], 1)).T
    return float(mask[y, x].mean())


def score_pages(network: Network, pages: Iterable[DrawnPage]) -> Found:
    """By place alone, since a word and a whole line are both right."""
    count = correct = proposed = true = 0
    for pixels, text, ignored in pages:
        outlines = [one.outline for one in best_views(find_views(network, pixels), pixels.shape)]
        labelled, unsure = _mask(text, pixels), _mask(ignored, pixels)
        shares = [_share_inside(labelled, o) for o in outlines if _share_inside(unsure, o) < 0.5]
        proposed, true = proposed + len(shares), true + sum(share > 0.6 for share in shares)
        cores = _mask(outlines, pixels)
        for polygon in text:
            x, y, width, height = cv2.boundingRect(polygon.clip(0).astype(np.int32))
            window = cores[y : y + height, x : x + width]
            own = _mask([polygon - (x, y)], window) if window.size else window
            count, correct = count + 1, correct + int((window & own).sum() > 0.1 * own.sum())
    # Where there is no text, finding none is right.
    recall, precision = (correct + 1e-9) / (count + 1e-9), (true + 1e-9) / (proposed + 1e-9)
    return Found(count, correct, 200 * recall * precision / (recall + precision))


class DetectorCourse(Course):
    kind, unit, measure_name = DETECTOR, "Regions", "F1 of finding"
    open = staticmethod(open_pages)

    def __init__(self, run: Run, data: Data, seed: str, *, sifted: bool) -> None:
        self._run, self._data = run, data
        self.feed: TileFeed = TileFeed(run.recipe, data.sources, seed)
        self._validation: dict[str, list[DrawnPage]] = {}

    @staticmethod
    def new_network(recipe: Recipe, data: Data) -> tuple[Detector, str]:
        if recipe.architecture:
            raise UsageError("A detector has one architecture")
        start = recipe.start_from
        return load_detector(locate_model(start)) if start else Detector(DetectorConfig()), ""

    def objective(self) -> Objective:
        return DetectionLoss()

    def load_validation(self) -> None:
        for name, _, samples in self._data.held_out:
            pages = self._validation[name] = []
            for sample in islice(samples, _MOST_VALIDATED):
                try:
                    pages.append(DrawnPage(Picture(sample.image).pixels()[0], *polygons(sample)))
                except ImageError:
                    self._run.progress.skipped[f"{name}: {sample.name}"] = (
                        "unreadable validation image"
                    )
            if not pages:
                raise UsageError(f"No image of {name} can be read")
        if self._run.recipe.synthetic_weight:
            rng, pages_drawn = Random("validation"), self.feed.synthesizer.pages
            self._validation[RENDERED] = [pages_drawn.draw(rng) for _ in range(_RENDERED_COUNT)]

    def _scores(self, network: Network) -> dict[str, Found]:
        return {name: score_pages(network, pages) for name, pages in self._validation.items()}

    def measure(self, network: Any, precision: torch.dtype | None) -> dict[str, Found]:
        return self._scores(torch_detector(network, precision))

    def measure_folder(self, folder: Path) -> dict[str, Found]:
        return self._scores(open_onnx_detector(folder))

    def merit(self, scores: dict[str, Found]) -> tuple[float, ...]:
        return (sum(one.accuracy for name, one in scores.items() if name != RENDERED),)

    def export(self, folder: Path, original: Path | None) -> None:
        batches = [tiles.pixels[:6] for tiles, _ in islice(self.feed, _RANGE_BATCHES)]
        export_detector(load_detector(folder), batches, folder)

    def card(self, name: str, folder: Path, scores: Any, kept_original: bool) -> str:
        return detector_card(name, self._run, scores, kept_original)

"""Turns a trained network into a model folder."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nrtr_cli.networks.weights import save_weights
from nrtr_cli.store.folder import CARD_FILE, write_config
from nrtr_cli.store.transfers import staged
from nrtr_cli.training.course import Course, Scoreboard


@dataclass(frozen=True)
class Outcome:
    """Scores of the int8 models."""

    before: Scoreboard
    after: Scoreboard
    kept_original: bool


def ship(network: Any, course: Course, original: Path | None, out: Path, scratch: Path) -> Outcome:
    """Writes the trained model to `out`, or the `original` if that does better on real images."""
    with staged(out, scratch) as folder, ThreadPoolExecutor(1) as background:
        # Exporting leaves a core idle.
        measuring = background.submit(course.measure_folder, original) if original else None
        write_config(folder, network.config)
        # The graphs come from the rounded weights, so that they and the module are one model.
        save_weights(network.cpu(), folder)
        course.export(folder, original)
        before, after = measuring.result() if measuring else {}, course.measure_folder(folder)
        kept_original = bool(before) and course.merit(after) < course.merit(before)
        if original and kept_original:
            for name in course.kind.files:
                shutil.copyfile(original / name, folder / name)
        card = course.card(out.name, folder, before if kept_original else after, kept_original)
        (folder / CARD_FILE).write_text(card, encoding="utf-8")
    return Outcome(before, after, kept_original)

"""Turns a trained network into a model folder."""

import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np

from nrtr_cli.decoding.words import WordList, read_word_list
from nrtr_cli.evaluation.metrics import Scores, letters_and_digits
from nrtr_cli.networks.export import export_graphs
from nrtr_cli.networks.network import Nrtr
from nrtr_cli.networks.weights import load_network, save_weights
from nrtr_cli.recognition.confidence import fit_calibration
from nrtr_cli.recognition.pipeline import Pipeline
from nrtr_cli.recognition.preprocessing import standardize
from nrtr_cli.runtime.onnx_engine import OnnxEngine
from nrtr_cli.store.folder import (
    CARD_FILE,
    REQUIRED_FILES,
    WORDS_FILE,
    read_config,
    write_config,
)
from nrtr_cli.store.transfers import staged
from nrtr_cli.training.card import model_card
from nrtr_cli.training.feed import Feed
from nrtr_cli.training.state import Run
from nrtr_cli.training.validation import RENDERED, ValidationSet
from nrtr_cli.training.word_list import make_word_list

_RANGE_BATCHES = 24
_CROPS_PER_RANGE_BATCH = 12


@dataclass(frozen=True)
class Outcome:
    """Scores of the int8 models, by validation set."""

    before: dict[str, Scores]
    after: dict[str, Scores]
    kept_original: bool


def _reader(folder: Path) -> Pipeline:
    return Pipeline(OnnxEngine(folder), read_config(folder), 32, folder / WORDS_FILE)


def _measure(folder: Path, validation: Sequence[ValidationSet]) -> dict[str, Scores]:
    reader = _reader(folder)
    return {crops.name: crops.measure(reader) for crops in validation}


def _calibrate(folder: Path, validation: Sequence[ValidationSet]) -> None:
    reader, rows, right = _reader(folder), [], []
    for crops in validation:
        for attempt, label in zip(crops.attempts(reader), crops.labels, strict=True):
            rows.append(attempt.evidence)
            right.append(letters_and_digits(attempt.text) == letters_and_digits(label))
    weights = fit_calibration(np.array(rows), right, reader.config.calibration)
    write_config(folder, replace(reader.config, calibration=tuple(weights)))  # type: ignore[arg-type]


def _merit(scores: dict[str, Scores], judges: Sequence[ValidationSet]) -> tuple[int, float]:
    chosen = [scores[crops.name] for crops in judges]
    return sum(s.correct for s in chosen), -sum(s.character_error_rate for s in chosen)


def ship(
    network: Nrtr,
    run: Run,
    feed: Feed,
    validation: Sequence[ValidationSet],
    original: Path | None,
    out: Path,
) -> Outcome:
    """Writes the trained model to `out`, or the `original` if that does better on real crops."""
    judges = [crops for crops in validation if crops.name != RENDERED]
    with staged(out) as folder, ThreadPoolExecutor(1) as background:
        # Exporting leaves a core idle.
        measuring = background.submit(_measure, original, validation) if original else None
        write_config(folder, run.config)
        save_weights(network.cpu(), folder)
        batches = [
            (standardize(list(batch.pixels[: len(tokens)])), tokens)
            for batch, _ in islice(feed, _RANGE_BATCHES)
            if len(tokens := batch.crops.tokens[:_CROPS_PER_RANGE_BATCH])
        ]
        # From the rounded weights, so that the graphs and the torch module are one model.
        export_graphs(load_network(folder), batches, folder)
        labels = [label for crops in judges or validation for label in crops.labels]
        inherited = read_word_list(original / WORDS_FILE) if original else WordList()
        words = make_word_list(run.recipe.synthesis.words, inherited, labels)
        (folder / WORDS_FILE).write_bytes(msgspec.json.encode(words))
        _calibrate(folder, judges or validation)
        before, after = measuring.result() if measuring else {}, _measure(folder, validation)
        kept_original = bool(before) and _merit(after, judges) < _merit(before, judges)
        if original and kept_original:
            for name in REQUIRED_FILES:
                shutil.copyfile(original / name, folder / name)
        card = model_card(out.name, folder, run, before if kept_original else after, kept_original)
        (folder / CARD_FILE).write_text(card, encoding="utf-8")
    return Outcome(before, after, kept_original)

"""Turns a trained network into a model folder."""

import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.decoding.folding import Folding, to_letters_and_digits
from nrtr_cli.evaluation.metrics import Protocol, Scores
from nrtr_cli.networks.export import export_graphs
from nrtr_cli.networks.network import Nrtr
from nrtr_cli.networks.weights import load_network, save_weights
from nrtr_cli.recognition.confidence import fit_calibration
from nrtr_cli.recognition.pipeline import Options, Pipeline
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
from nrtr_cli.store.words import WordList, read_word_list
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


def _pipeline(folder: Path, doubts: Folding | None = None) -> Pipeline:
    options = Options(batch_size=32, words=folder / WORDS_FILE)
    return Pipeline(OnnxEngine(folder), read_config(folder), options, doubts)


def _measure(folder: Path, validation: Sequence[ValidationSet]) -> dict[str, Scores]:
    pipeline = _pipeline(folder)
    return {crops.name: crops.measure(pipeline) for crops in validation}


def calibrate(folder: Path, validation: Sequence[ValidationSet]) -> None:
    config, samples = read_config(folder), []
    for crops in validation:
        # Labels that may lack marks can judge only the confidence in letters and digits.
        loose = crops.protocol is Protocol.STANDARD
        doubts = to_letters_and_digits(Alphabet(config.alphabet)) if loose else None
        plain = (Protocol.STANDARD if loose else Protocol.CASELESS).normalize
        pairs = zip(crops.readings(_pipeline(folder, doubts)), crops.labels, strict=True)
        samples += [(one.evidence, plain(one.text) == plain(label)) for one, label in pairs]

    def fitted(prior: Sequence[float]) -> Any:
        alike = [(row, right) for row, right in samples if len(row) == len(prior)]
        rows = np.array([row for row, _ in alike]).reshape(-1, len(prior))
        return tuple(fit_calibration(rows, [right for _, right in alike], prior))

    for_crops, for_lines = fitted(config.calibration), fitted(config.line_calibration)
    write_config(folder, replace(config, calibration=for_crops, line_calibration=for_lines))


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
    scratch: Path,
) -> Outcome:
    """Writes the trained model to `out`, or the `original` if that does better on real crops."""
    judges = [crops for crops in validation if crops.name != RENDERED]
    with staged(out, scratch) as folder, ThreadPoolExecutor(1) as background:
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
        own_words = run.recipe.synthesis.words if run.recipe.ship_words else None
        inherited = read_word_list(original / WORDS_FILE) if original else WordList()
        words = make_word_list(own_words, inherited, labels)
        (folder / WORDS_FILE).write_bytes(msgspec.json.encode(words))
        calibrate(folder, judges or validation)
        before, after = measuring.result() if measuring else {}, _measure(folder, validation)
        kept_original = bool(before) and _merit(after, judges) < _merit(before, judges)
        if original and kept_original:
            for name in REQUIRED_FILES:
                shutil.copyfile(original / name, folder / name)
        card = model_card(out.name, folder, run, before if kept_original else after, kept_original)
        (folder / CARD_FILE).write_text(card, encoding="utf-8")
    return Outcome(before, after, kept_original)

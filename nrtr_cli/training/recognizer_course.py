"""Training a recognizer."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.arrays import Integers, Levels
from nrtr_cli.config import PRESETS
from nrtr_cli.datasets.formats import open_dataset
from nrtr_cli.decoding.folding import Folding, to_letters_and_digits
from nrtr_cli.evaluation.metrics import Scores
from nrtr_cli.evaluation.protocols import Protocol
from nrtr_cli.networks.export import export_graphs
from nrtr_cli.networks.network import Nrtr
from nrtr_cli.networks.weights import grown, load_network
from nrtr_cli.recognition.confidence import fit_calibration
from nrtr_cli.recognition.pipeline import Options, Pipeline
from nrtr_cli.recognition.preprocessing import standardize
from nrtr_cli.runtime.onnx_engine import OnnxEngine
from nrtr_cli.runtime.torch_engine import TorchEngine
from nrtr_cli.store.folder import RECOGNIZER, WORDS_FILE, read_config, write_config
from nrtr_cli.store.registry import locate_model
from nrtr_cli.store.words import WordList, read_word_list
from nrtr_cli.training.batches import Batch
from nrtr_cli.training.card import model_card
from nrtr_cli.training.course import Course
from nrtr_cli.training.data import RENDERED, Data
from nrtr_cli.training.feed import Feed
from nrtr_cli.training.loss import Loss, Objective
from nrtr_cli.training.recipe import Recipe
from nrtr_cli.training.sieve import Sieve
from nrtr_cli.training.state import Run
from nrtr_cli.training.validation import ValidationSet
from nrtr_cli.training.word_list import make_word_list

_RANGE_BATCHES = 24
_CROPS_PER_RANGE_BATCH = 12


def _pipeline(folder: Path, doubts: Folding | None = None) -> Pipeline:
    options = Options(batch_size=32, words=folder / WORDS_FILE)
    return Pipeline(OnnxEngine(folder), read_config(folder), options, doubts)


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


def _range_sample(batch: Batch) -> tuple[Levels, Integers]:
    pixels = batch.pixels[:_CROPS_PER_RANGE_BATCH]
    tokens = batch.crops.tokens[: len(pixels)]
    # The windows of long lines have no tokens of their own.
    return standardize(list(pixels)), np.pad(tokens, ((0, len(pixels) - len(tokens)), (0, 0)))


class RecognizerCourse(Course):
    kind, unit, measure_name = RECOGNIZER, "Crops", "Word accuracy"
    open = staticmethod(open_dataset)

    def __init__(self, run: Run, data: Data, seed: str, *, sifted: bool) -> None:
        self._run, self._data, recipe = run, data, run.recipe
        sieve = Sieve(recipe.sieve, run.config.preprocessing) if recipe.sieve and sifted else None
        self.feed: Feed = Feed(recipe, run.config, data.sources, seed, sieve)
        self._validation: list[ValidationSet] = []

    @staticmethod
    def new_network(recipe: Recipe, data: Data) -> tuple[Nrtr, str]:
        start = load_network(locate_model(recipe.start_from)) if recipe.start_from else None
        config = start.config if start else PRESETS[recipe.preset or "small"]
        wanted = recipe.characters
        if wanted is None:
            wanted = "".join(data.characters() | recipe.synthesis.characters())
        added = Alphabet(config.alphabet).additions(wanted)
        shape = recipe.shaped(config.architecture)
        config = replace(config, alphabet=config.alphabet + added, architecture=shape)
        return grown(start, config) if start else Nrtr(config), added

    def objective(self) -> Objective:
        recipe, config = self._run.recipe, self._run.config
        alphabet, decodes = Alphabet(config.alphabet), config.architecture.has_decoder
        return Loss(alphabet, recipe.label_smoothing, recipe.ctc_weight, decodes=decodes)

    def load_validation(self) -> None:
        skipped = self._run.progress.skipped
        self._validation = [ValidationSet.load(*held, skipped) for held in self._data.held_out]
        if self._run.recipe.synthetic_weight:
            self._validation.append(ValidationSet.render(self.feed.synthesizer))

    def _scores(self, pipeline: Pipeline) -> dict[str, Scores]:
        return {crops.name: crops.measure(pipeline) for crops in self._validation}

    def measure(self, network: Any, precision: torch.dtype | None) -> dict[str, Scores]:
        return self._scores(Pipeline(TorchEngine(network, precision), network.config, Options(64)))

    def measure_folder(self, folder: Path) -> dict[str, Scores]:
        return self._scores(_pipeline(folder))

    def merit(self, scores: dict[str, Scores]) -> tuple[float, ...]:
        own = [one for name, one in scores.items() if name != RENDERED]
        return sum(one.correct for one in own), -sum(one.character_error_rate for one in own)

    def export(self, folder: Path, original: Path | None) -> None:
        batches = [_range_sample(batch) for batch, _ in islice(self.feed, _RANGE_BATCHES)]
        export_graphs(load_network(folder), batches, folder)
        recipe = self._run.recipe
        judges = [one for one in self._validation if one.name != RENDERED] or self._validation
        labels = [label for crops in judges for label in crops.labels]
        inherited = read_word_list(original / WORDS_FILE) if original else WordList()
        words = make_word_list(
            recipe.synthesis.words if recipe.ship_words else None, inherited, labels
        )
        (folder / WORDS_FILE).write_bytes(msgspec.json.encode(words))
        calibrate(folder, judges)

    def card(self, name: str, folder: Path, scores: Any, kept_original: bool) -> str:
        return model_card(name, folder, self._run, scores, kept_original)

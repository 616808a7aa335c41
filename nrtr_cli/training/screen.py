"""Spends training steps on crops that are hard but legible."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

import numpy as np

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.arrays import Floats
from nrtr_cli.checkpoints.folder import read_config
from nrtr_cli.checkpoints.registry import locate_model
from nrtr_cli.config import Preprocessing
from nrtr_cli.errors import UsageError
from nrtr_cli.recognition import ctc
from nrtr_cli.recognition.onnx_engine import OnnxEngine
from nrtr_cli.recognition.preprocessing import standardize
from nrtr_cli.recognition.scoring import Folding
from nrtr_cli.training.batches import Example

# The chance of keeping a crop, at each negative log-likelihood of its reading.
_DOUBTS, _CHANCES = (0.02, 0.25, 2.5, 5.0), (0.15, 1.0, 1.0, 0.4)
# The doubt of a longer text counts for each stretch of this many characters.
_WORD_LENGTH = 8
_COLUMNS_PER_CALL = 2400


class Screen:
    """An int8 model reads a crop for an eighth of what it costs to learn from it.

    It never sees the label, so what is kept still teaches the true odds of each text.
    """

    def __init__(self, model: str, preprocessing: Preprocessing) -> None:
        folder = locate_model(model)
        config = read_config(folder)
        if not config.architecture.ctc_frames or config.preprocessing != preprocessing:
            raise UsageError(f"To screen crops, {model} needs a CTC head and the same input size")
        self._engine = OnnxEngine(folder)
        # Case and punctuation are often undecidable, so doubt about them does not count.
        self._folding = Folding.to_letters_and_digits(Alphabet(config.alphabet), spaces=True)

    def sift(self, rng: Random, examples: Iterator[Example]) -> Iterator[Example]:
        waiting = defaultdict(list)
        for example in examples:
            width = example.crop.shape[1]
            waiting[width].append(example)
            if len(waiting[width]) * width >= _COLUMNS_PER_CALL:
                group = waiting.pop(width)
                chances = zip(group, self.chances(group), strict=True)
                yield from [one for one, chance in chances if rng.random() < chance]

    def chances(self, examples: Sequence[Example]) -> Floats:
        encoding = self._engine.encode(standardize([example.crop for example in examples]))
        assert encoding.frames is not None
        frames = self._folding.probabilities(encoding.frames)
        texts = ctc.best_paths(frames)
        doubts = -ctc.log_likelihoods(frames, np.arange(len(texts)), texts)
        words = np.maximum(1, np.array(list(map(len, texts))) / _WORD_LENGTH)
        chances: Floats = np.interp(doubts / words, _DOUBTS, _CHANCES)
        return chances

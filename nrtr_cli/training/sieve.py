"""Spends training steps on crops that are hard but legible."""

from collections.abc import Iterator, Sequence
from random import Random

import numpy as np

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.arrays import Floats
from nrtr_cli.config import Preprocessing
from nrtr_cli.decoding.folding import to_lower_case
from nrtr_cli.decoding.heads import CtcHead
from nrtr_cli.errors import UsageError
from nrtr_cli.recognition.buckets import WidthBuckets
from nrtr_cli.recognition.preprocessing import standardize
from nrtr_cli.recognition.windows import without_cut_ends
from nrtr_cli.runtime.onnx_engine import OnnxEngine
from nrtr_cli.store.folder import read_config
from nrtr_cli.store.registry import locate_model
from nrtr_cli.training.batches import Example

# The chance of keeping a crop, at each negative log-likelihood of its reading.
_DOUBTS, _CHANCES = (0.02, 0.25, 2.5, 5.0), (0.15, 1.0, 1.0, 0.4)
# The doubt of a longer text counts for each stretch of this many characters.
_WORD_LENGTH = 8
_COLUMNS_PER_CALL = 2400


class Sieve:
    """An int8 model reads a crop for an eighth of what it costs to learn from it.

    It never sees the label, so what is kept still teaches the true odds of each text.
    """

    def __init__(self, model: str, preprocessing: Preprocessing) -> None:
        folder = locate_model(model)
        config = read_config(folder)
        if (
            not config.architecture.ctc_frames
            or config.preprocessing.height != preprocessing.height
        ):
            raise UsageError(f"To screen crops, {model} needs a CTC head and the same input size")
        self._engine = OnnxEngine(folder)
        # Case is often undecidable, so doubt about it does not count.
        self._folding = to_lower_case(Alphabet(config.alphabet))

    def sift(self, rng: Random, examples: Iterator[Example]) -> Iterator[Example]:
        buckets = WidthBuckets[Example](_COLUMNS_PER_CALL)
        for example in examples:
            buckets.add(example, example.width, example.columns)
            for group in buckets.full_batches():
                chances = zip(group, self.chances(group), strict=True)
                yield from [one for one, chance in chances if rng.random() < chance]

    def chances(self, examples: Sequence[Example]) -> Floats:
        windows = [window for example in examples for window in example.windows]
        frames = self._engine.encode(standardize(windows)).ctc
        assert frames is not None
        counts = [len(example.windows) for example in examples]
        # A line is as hard as its hardest window, whose cut ends do not count.
        head = CtcHead(without_cut_ends(frames, counts))
        texts = head.read()
        doubts = -head.likelihoods(list(enumerate(texts)), self._folding)
        words = np.maximum(1, np.array(list(map(len, texts))) / _WORD_LENGTH)
        hardest = np.maximum.reduceat(doubts / words, np.cumsum([0, *counts[:-1]]))
        chances: Floats = np.interp(hardest, _DOUBTS, _CHANCES)
        return chances

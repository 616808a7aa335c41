"""A small model's reading of a batch, which spares the full model the plain print in it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nrtr_cli.alphabet import END, Alphabet
from nrtr_cli.arrays import Floats, Levels
from nrtr_cli.config import Orientation
from nrtr_cli.decoding.folding import no_folding
from nrtr_cli.decoding.heads import CtcHead, Guess
from nrtr_cli.recognition.windows import without_cut_ends
from nrtr_cli.runtime.engine import Engine

# The least likelihood of a text, and of its lying upright, that the full model need not check.
# Below this, the broken letters of old books get through.
_SURE = math.log(0.96)


class Glance(NamedTuple):
    ctc: Floats
    orientations: Floats
    drafts: list[Guess]
    likelihoods: Floats
    is_sure: NDArray[np.bool_]


class QuickStage:
    """Its model has the full one's input, frames and characters, the last in any order."""

    def __init__(self, engine: Engine, characters: str, alphabet: Alphabet) -> None:
        self._engine, self._folding = engine, no_folding(alphabet)
        self._classes = np.array([END, *Alphabet(characters).encode(alphabet.characters)])

    def glance(self, batch: Levels, window_counts: Sequence[int] = ()) -> Glance:
        """At whole crops, or at the windows of lines."""
        _, frames, orientations = self._engine.encode(batch)
        assert frames is not None
        assert orientations is not None
        ctc = frames.take(self._classes, 2)
        head = CtcHead(without_cut_ends(ctc, window_counts) if window_counts else ctc)
        drafts = list(enumerate(head.read()))
        likelihoods = head.likelihoods(drafts, self._folding)
        is_sure = likelihoods + orientations[:, Orientation.UPRIGHT] >= _SURE
        return Glance(ctc, orientations, drafts, likelihoods, is_sure)

"""The quick stage's reading of a batch, and the rows for which it is enough."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.arrays import Floats, Levels
from nrtr_cli.config import Orientation
from nrtr_cli.decoding.folding import no_folding
from nrtr_cli.decoding.heads import CtcHead, Guess
from nrtr_cli.recognition.windows import without_cut_ends
from nrtr_cli.runtime.engine import Engine

# The least likelihood of a text, and of its lying upright, that the full encoder need not check.
_SURE = math.log(0.97)


class Glance(NamedTuple):
    ctc: Floats
    orientations: Floats
    drafts: list[Guess]
    likelihoods: Floats
    is_sure: NDArray[np.bool_]


def glance(
    engine: Engine, crops: Levels, alphabet: Alphabet, window_counts: Sequence[int] = ()
) -> Glance | None:
    """Of whole crops, or of the windows of lines. None for a model without a quick stage."""
    if (heads := engine.encode_quickly(crops)) is None:
        return None
    ctc, orientations = heads
    head = CtcHead(without_cut_ends(ctc, window_counts) if window_counts else ctc)
    drafts = list(enumerate(head.read()))
    likelihoods = head.likelihoods(drafts, no_folding(alphabet))
    is_sure = likelihoods + orientations[:, Orientation.UPRIGHT] >= _SURE
    return Glance(ctc, orientations, drafts, likelihoods, is_sure)

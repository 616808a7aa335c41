"""Training examples and batches of them, as arrays, so that drawing needs no torch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nrtr_cli.alphabet import END, Tokens, pad_tokens
from nrtr_cli.arrays import Integers, Levels, Pixels
from nrtr_cli.config import Orientation
from nrtr_cli.recognition.preprocessing import moments

# Each new shape costs new kernels and fresh memory, which is more than this padding does.
_LENGTH_STEP = 4


class Example(NamedTuple):
    # At input size: the whole crop, or the overlapping windows of a long line.
    windows: Sequence[Pixels]
    tokens: Tokens
    orientation: Orientation = Orientation.UPRIGHT
    loose: bool = False
    spaceless: bool = False

    @property
    def width(self) -> int:
        return int(self.windows[0].shape[1])

    @property
    def columns(self) -> int:
        return self.width * len(self.windows)


class Labels(NamedTuple):
    tokens: Integers
    lengths: Integers
    # The rows that may lack punctuation or have the wrong case, and those that lack spaces.
    loose: Integers
    spaceless: Integers

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Labels":
        tokens = pad_tokens([example.tokens for example in examples])
        return cls(
            np.pad(tokens, ((0, 0), (0, -tokens.shape[1] % _LENGTH_STEP)), constant_values=END),
            np.array([len(example.tokens) for example in examples], np.int64),
            np.flatnonzero([example.loose for example in examples]),
            np.flatnonzero([example.spaceless for example in examples]),
        )


class Batch(NamedTuple):
    """The rows are the whole crops, and then the windows of each long line."""

    pixels: Pixels
    moments: Levels
    orientations: Integers
    crops: Labels
    lines: Labels
    window_counts: tuple[int, ...]

    @property
    def size(self) -> int:
        return len(self.crops.tokens) + len(self.lines.tokens)

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Batch":
        crops = [example for example in examples if len(example.windows) == 1]
        lines = [example for example in examples if len(example.windows) > 1]
        rows = [window for example in (*crops, *lines) for window in example.windows]
        return cls(
            np.stack(rows),
            moments(rows),
            np.array([one.orientation for one in (*crops, *lines) for _ in one.windows], np.int64),
            Labels.of(crops),
            Labels.of(lines),
            tuple(len(line.windows) for line in lines),
        )

"""Training examples and batches of them."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from nrtr_cli.alphabet import END, Tokens, pad_tokens
from nrtr_cli.arrays import Pixels
from nrtr_cli.config import Layout
from nrtr_cli.recognition.preprocessing import standardize

# Each new shape costs new kernels and fresh memory, which is more than this padding does.
_LENGTH_STEP = 4


class Example(NamedTuple):
    crop: Pixels  # at input size
    tokens: Tokens
    layout: Layout = Layout.UPRIGHT
    loose_label: bool = False


class Batch(NamedTuple):
    crops: Tensor
    tokens: Tensor
    lengths: Tensor
    layouts: Tensor
    loose_labels: Tensor

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Batch":
        crops, texts, layouts, loose_labels = zip(*examples, strict=True)
        tokens = torch.from_numpy(pad_tokens(texts))
        return cls(
            torch.from_numpy(standardize(crops)),
            functional.pad(tokens, (0, -tokens.shape[1] % _LENGTH_STEP), value=END),
            torch.tensor(list(map(len, texts))),
            torch.tensor(layouts),
            torch.tensor(loose_labels),
        )

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device, non_blocking=True) for tensor in self))

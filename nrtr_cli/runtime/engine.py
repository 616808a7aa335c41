"""What decoding needs from a runtime."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from nrtr_cli.arrays import Floats, Integers, Levels


@dataclass(frozen=True)
class Encoding:
    """The heads give log-probabilities; one that the model lacks gives None."""

    memory: Any  # by crop, on the engine's device; None for a line too long for the decoder
    ctc: Floats | None  # crop, frame, class
    layout: Floats | None  # crop, Orientation

    @cached_property
    def frames(self) -> Floats | None:
        """The CTC head's probabilities."""
        return None if self.ctc is None else np.exp(self.ctc)

    def only(self, crop: int) -> "Encoding":
        parts = self.memory, self.ctc, self.layout
        return Encoding(*(None if part is None else part[crop : crop + 1] for part in parts))


class Engine(Protocol):
    def encode(self, crops: Levels) -> Encoding: ...

    def decode(self, memory: Any, tokens: Integers) -> Floats:
        """Log-probabilities of the class at each position, given the tokens before it."""

"""What decoding needs from a runtime."""

from typing import Any, NamedTuple, Protocol

from nrtr_cli.arrays import Floats, Integers, Levels


class Encoding(NamedTuple):
    """The encoder's outputs. The heads give log-probabilities; one that the model lacks, None."""

    memory: Any  # by crop, on the engine's device
    ctc: Floats | None  # crop, frame, class
    orientations: Floats | None  # crop, Orientation

    def of_rows(self, rows: Integers) -> "Encoding":
        return Encoding(*(None if part is None else part[rows] for part in self))


class Engine(Protocol):
    def encode(self, crops: Levels) -> Encoding: ...

    def decode(self, memory: Any, tokens: Integers) -> Floats:
        """Log-probabilities of the class at each position, given the tokens before it."""

"""A crop's text before any constraint."""

from dataclasses import dataclass

from nrtr_cli.alphabet import UNKNOWN
from nrtr_cli.arrays import Floats
from nrtr_cli.config import Orientation
from nrtr_cli.decoding.heads import Heads

_ONLY_UPRIGHT = [1.0] + [0.0] * (len(Orientation) - 1)


@dataclass(slots=True)
class FreeReading:
    """Of the crop turned back by `angle`."""

    text: str
    evidence: Floats
    # The chance that the text is right if the crop is one upright line.
    text_confidence: float
    # The chance of each Orientation, where the model has a head for them.
    orientations: list[float] | None
    heads: Heads
    row: int
    angle: int = 0

    def chance_of(self, orientation: Orientation) -> float:
        return (self.orientations or _ONLY_UPRIGHT)[orientation]

    @property
    def letter_count(self) -> int:
        """Digits and unknown characters count too."""
        return sum(map(str.isalnum, self.text)) + self.text.count(UNKNOWN)

    @property
    def confidence(self) -> float:
        return self.text_confidence * self.chance_of(Orientation.UPRIGHT)

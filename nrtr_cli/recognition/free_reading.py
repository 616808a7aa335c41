"""What the reader hands on for one crop."""

from dataclasses import dataclass

from nrtr_cli.arrays import Floats
from nrtr_cli.config import Orientation
from nrtr_cli.decoding.scoring import Decoded
from nrtr_cli.runtime.engine import Encoding


@dataclass(slots=True)
class FreeReading:
    """The free reading of a crop in one orientation."""

    checked: Decoded
    text: str
    evidence: Floats
    text_confidence: float
    layout: list[float]
    batch: Encoding
    row: int
    angle: int = 0

    @property
    def confidence(self) -> float:
        return self.text_confidence * self.layout[Orientation.UPRIGHT]

    @property
    def encoding(self) -> Encoding:
        return self.batch.only(self.row)

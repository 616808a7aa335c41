"""What the reader hands on for one crop."""

from dataclasses import dataclass

from nrtr_cli.arrays import Floats
from nrtr_cli.config import Layout
from nrtr_cli.recognition.engine import Encoding
from nrtr_cli.recognition.scoring import Checked


@dataclass(slots=True)
class Attempt:
    """The free reading of a crop in one orientation."""

    checked: Checked
    text: str
    evidence: Floats
    text_confidence: float
    layout: list[float]
    batch: Encoding
    row: int
    angle: int = 0

    @property
    def confidence(self) -> float:
        return self.text_confidence * self.layout[Layout.UPRIGHT]

    @property
    def encoding(self) -> Encoding:
        return self.batch.only(self.row)

"""Held-out crops, read as `recognize` reads them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from nrtr_cli.arrays import Pixels
from nrtr_cli.datasets.dataset import Sample
from nrtr_cli.errors import ImageError, UsageError
from nrtr_cli.evaluation.metrics import Scores, score
from nrtr_cli.evaluation.protocols import Protocol
from nrtr_cli.images.files import load_image
from nrtr_cli.recognition.free_reading import FreeReading
from nrtr_cli.recognition.margins import trim
from nrtr_cli.recognition.pipeline import Pipeline
from nrtr_cli.synthesis.synthesizer import Synthesizer
from nrtr_cli.training.data import RENDERED

_RENDERED_COUNT = 500
_CROPS_PER_READ = 256


@dataclass(frozen=True)
class ValidationSet:
    name: str
    protocol: Protocol
    crops: Sequence[Pixels]
    labels: Sequence[str]

    @classmethod
    def load(
        cls, name: str, protocol: Protocol, samples: Iterable[Sample], skipped: dict[str, str]
    ) -> "ValidationSet":
        crops, labels = [], []
        for sample in samples:
            try:
                crops.append(trim(load_image(sample.image)).grey)
                labels.append(sample.text)
            except ImageError as error:
                skipped[f"{name}: {sample.name}"] = "unreadable validation image"
                problem = f"{sample.name}: {error}"
        if not crops:
            raise UsageError(f"No image of {name} can be read, such as {problem}")
        return cls(name, protocol, crops, labels)

    @classmethod
    def render(cls, synthesizer: Synthesizer) -> "ValidationSet":
        """Its labels are exact, so it shows whether case and punctuation are being learned."""
        rng = Random("validation")
        drawings = [synthesizer.draw(rng) for _ in range(_RENDERED_COUNT)]
        crops = [trim(drawing.pixels).grey for drawing in drawings]
        return cls(RENDERED, Protocol.EXACT, crops, [drawing.text for drawing in drawings])

    def readings(self, pipeline: Pipeline) -> Iterator[FreeReading]:
        for start in range(0, len(self.crops), _CROPS_PER_READ):
            crops = self.crops[start : start + _CROPS_PER_READ]
            yield from pipeline.read_freely(crops, [True] * len(crops))

    def measure(self, pipeline: Pipeline) -> Scores:
        texts = (reading.text for reading in self.readings(pipeline))
        return score(zip(self.labels, texts, strict=True), self.protocol)

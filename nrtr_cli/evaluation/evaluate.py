"""Reads a test set and scores the readings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from nrtr_cli.api.recognizer import Recognizer
from nrtr_cli.errors import ImageError
from nrtr_cli.evaluation.metrics import Scores, score
from nrtr_cli.evaluation.protocols import Protocol
from nrtr_cli.evaluation.selection import TestSet
from nrtr_cli.images.regions import Region


@dataclass(frozen=True, slots=True)
class Prediction:
    file: str
    label: str
    text: str | None  # None where the image cannot be read
    confidence: float
    correct: bool
    error: str | None


@dataclass(frozen=True)
class Evaluation:
    test_set: TestSet
    protocol: Protocol
    lexicon: str | None
    predictions: list[Prediction]

    @property
    def name(self) -> str:
        return self.test_set.name

    @property
    def scores(self) -> Scores:
        return score(((one.label, one.text) for one in self.predictions), self.protocol)

    @property
    def unreadable(self) -> list[Prediction]:
        return [one for one in self.predictions if one.error]


def scored_entries(entries: Iterable[str], protocol: Protocol) -> tuple[str, ...]:
    """A lexicon without what the protocol ignores."""
    plain = map(protocol.normalize, entries) if protocol is Protocol.STANDARD else entries
    return tuple(filter(str.strip, plain))


def predict(
    recognizer: Recognizer, test_set: TestSet, protocol: Protocol, lexicon_field: str | None
) -> Iterator[Prediction]:
    # Neighbouring crops of a scene share a lexicon.
    prepare = lru_cache(1)(scored_entries)
    results = recognizer.read_many(
        Region(
            one.image,
            lexicon=(lexicon_field and prepare(tuple(one.extras[lexicon_field]), protocol)) or None,
        )
        for one in test_set.samples
    )
    for sample, result in zip(test_set.samples, results, strict=True):
        label = sample.text
        if protocol is not Protocol.STANDARD and test_set.benchmark:
            label = sample.extras.get("text_cased") or label
        if isinstance(result, ImageError):
            yield Prediction(sample.name, label, None, 0.0, False, str(result))
        else:
            correct = protocol.normalize(label) == protocol.normalize(result.text)
            yield Prediction(sample.name, label, result.text, result.confidence, correct, None)

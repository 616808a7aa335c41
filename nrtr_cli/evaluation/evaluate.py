"""Reads a test set and scores the readings."""

from collections.abc import Iterator
from dataclasses import dataclass

from nrtr_cli.errors import ImageError, UsageError
from nrtr_cli.evaluation.metrics import Protocol, Scores, score
from nrtr_cli.evaluation.selection import LexiconOf, TestSet
from nrtr_cli.recognition.recognizer import Job, Recognizer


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
    def scores(self) -> Scores:
        return score(((one.label, one.text) for one in self.predictions), self.protocol)

    @property
    def unreadable(self) -> list[Prediction]:
        return [one for one in self.predictions if one.error]


def _jobs(test_set: TestSet, protocol: Protocol, lexicon_of: LexiconOf | None) -> Iterator[Job]:
    listed = entries = None
    for sample in test_set.samples:
        # Neighbouring crops of a scene, or all crops, share a lexicon.
        if lexicon_of and (wanted := lexicon_of(sample)) is not listed and wanted != listed:
            listed = wanted
            plain = map(protocol.normalize, listed) if protocol is Protocol.STANDARD else listed
            if not (entries := tuple(filter(None, plain))):
                raise UsageError(f"The lexicon of {sample.name} has no entry that can be scored")
        yield Job(sample.image, entries)


def predict(
    recognizer: Recognizer, test_set: TestSet, protocol: Protocol, lexicon_of: LexiconOf | None
) -> Iterator[Prediction]:
    results = recognizer.run(_jobs(test_set, protocol, lexicon_of))
    for sample, result in zip(test_set.samples, results, strict=True):
        label = sample.text
        if protocol is not Protocol.STANDARD and test_set.benchmark:
            label = sample.extras.get("text_cased") or label
        if isinstance(result, ImageError):
            yield Prediction(sample.name, label, None, 0.0, False, str(result))
        else:
            correct = protocol.normalize(label) == protocol.normalize(result.text)
            yield Prediction(sample.name, label, result.text, result.confidence, correct, None)

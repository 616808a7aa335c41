"""The figures that come from scoring texts."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from nrtr_cli.evaluation.protocols import Protocol

_Z_95 = 1.959964


@dataclass(frozen=True)
class Scores:
    """Rates are in per cent."""

    count: int
    correct: int
    accuracy: float
    interval: tuple[float, float]
    character_error_rate: float
    normalized_edit_distance: float


def wilson_interval(correct: int, count: int) -> tuple[float, float]:
    centre = (correct + _Z_95**2 / 2) / (count + _Z_95**2)
    reach = _Z_95 * math.sqrt(correct * (count - correct) / count + _Z_95**2 / 4)
    reach /= count + _Z_95**2
    return 100 * max(0, centre - reach), 100 * min(1, centre + reach)


def score(pairs: Iterable[tuple[str, str | None]], protocol: Protocol) -> Scores:
    """Scores (label, reading) pairs; a reading of None is wrong whatever the label."""
    count = correct = edits = characters = 0
    distances = 0.0
    for label, reading in pairs:
        expected, read = protocol.normalize(label), protocol.normalize(reading or "")
        distance = Levenshtein.distance(expected, read)
        count += 1
        correct += reading is not None and distance == 0
        edits += distance
        characters += len(expected)
        distances += distance / max(len(expected), len(read), 1)
    return Scores(
        count,
        correct,
        100 * correct / count,
        wilson_interval(correct, count),
        100 * edits / max(characters, 1),
        100 * distances / count,
    )

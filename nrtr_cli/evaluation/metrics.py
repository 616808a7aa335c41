"""Scoring protocols and the figures that come from them."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from rapidfuzz.distance import Levenshtein

from nrtr_cli.textfiles import tidy, unaccented

_Z_95 = 1.959964
# Not the alphabet's constant, which would load NumPy for `nrtr --help`.
_LOWERED_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


class Protocol(StrEnum):
    STANDARD = "standard"
    CASELESS = "caseless"
    EXACT = "exact"

    @property
    def description(self) -> str:
        return {
            Protocol.STANDARD: "0-9 and a-z only, case ignored",
            Protocol.CASELESS: "punctuation and spaces count, case ignored",
            Protocol.EXACT: "case, punctuation and spaces count",
        }[self]

    def normalize(self, text: str) -> str:
        if self is Protocol.STANDARD:
            # The benchmarks label é as e. Other scripts stay, or any reading of them would count
            # as right.
            plain = unaccented(text).lower().translate(_LOWERED_DIGITS)
            return re.sub("[\x80-\u036f]", "", "".join(filter(str.isalnum, plain)))
        return tidy(text) if self is Protocol.EXACT else tidy(text).lower()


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

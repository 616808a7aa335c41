"""Word F1: how many of a page's words are read, wherever they stand."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from nrtr_cli.datasets.dataset import Dataset, Sample
from nrtr_cli.datasets.pages import polygons
from nrtr_cli.pages.page import Page

# A line's text and its corners.
Located = tuple[str, Sequence[Sequence[float]]]


def words_of(text: str) -> list[str]:
    """Hyphenated words are joined, and each word is cut down to 0-9 and a-z."""
    joined = re.sub(r"(?<=[a-z])-\s+(?=[a-z])", "", text)
    return list(filter(None, (re.sub("[^0-9a-z]", "", word) for word in joined.lower().split())))


@dataclass(frozen=True)
class PagePrediction:
    file: str
    label: str
    text: str | None  # None where the image cannot be read
    matched: int
    missed: list[str]
    invented: list[str]
    error: str | None = None


def judge_lines(sample: Sample, lines: Iterable[Located]) -> PagePrediction:
    """Leaves out the lines whose centre lies in an ignored region."""
    _, ignored = polygons(sample)

    def counts(corners: Sequence[Sequence[float]]) -> bool:
        centre = np.mean(corners, axis=0).tolist()
        return all(cv2.pointPolygonTest(polygon, centre, False) < 0 for polygon in ignored)

    text = " ".join(text for text, corners in lines if counts(corners))
    true, read = Counter(words_of(sample.text)), Counter(words_of(text))
    missed, invented = (list(words.elements()) for words in (true - read, read - true))
    return PagePrediction(sample.name, sample.text, text, (true & read).total(), missed, invented)


def judge_page(sample: Sample, result: Page | Exception) -> PagePrediction:
    if isinstance(result, Exception):
        return PagePrediction(
            sample.name, sample.text, None, 0, words_of(sample.text), [], str(result)
        )
    return judge_lines(sample, ((line.text, line.quad) for line in result.lines))


@dataclass(frozen=True)
class PageScores:
    """Rates are in per cent."""

    count: int
    words: int
    word_f1: float
    precision: float
    recall: float


def score_pages(predictions: Sequence[PagePrediction]) -> PageScores:
    matched = sum(one.matched for one in predictions)
    true = matched + sum(len(one.missed) for one in predictions)
    read = matched + sum(len(one.invented) for one in predictions)

    def share(part: int, whole: int) -> float:
        return 100 * part / whole if whole else 100.0

    return PageScores(
        len(predictions),
        true,
        share(2 * matched, true + read),
        share(matched, read),
        share(matched, true),
    )


@dataclass(frozen=True)
class PageEvaluation:
    name: str
    samples: Dataset
    predictions: list[PagePrediction]
    pages: list[Page | None]

    @property
    def unreadable(self) -> list[PagePrediction]:
        return [one for one in self.predictions if one.error]

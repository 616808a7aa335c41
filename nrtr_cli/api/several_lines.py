"""A crop that holds several lines, a slanted one or a whole picture, as one Reading."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from nrtr_cli.alphabet import UNKNOWN
from nrtr_cli.pages.page import Page
from nrtr_cli.recognition.pipeline import Options
from nrtr_cli.recognition.reading import Alternative, Character, Reading
from nrtr_cli.recognition.warnings import OUTSIDE_ALPHABET, SEVERAL_LINES, SLANTED, WHOLE_PICTURE

# Unless the crop read as no line at all, it takes two such lines to replace its reading.
_LEGIBLE = 0.5


def _characters(page: Page) -> Iterator[Character]:
    """Each shares its word's confidence, and has an even part of its place."""
    sideways, end = page.angle % 180 // 90, None
    for word in (word for line in page.lines for word in line.words):
        edges = np.linspace(word.quad[0][sideways], word.quad[1][sideways], len(word.text) + 1)
        if end is not None:
            yield Character(" ", word.confidence, (end, end))
        for character, span in zip(
            word.text, pairwise(edges.round().astype(int).tolist()), strict=True
        ):
            yield Character(character, word.confidence, (min(span), max(span)))
        end = word.quad[1][sideways]


def as_one_reading(page: Page, single: Reading, options: Options) -> Reading:
    """The page's lines joined by spaces, or `single` if the crop is one line after all."""
    refused = single.warning in (SEVERAL_LINES, SLANTED, WHOLE_PICTURE)
    legible = sum(line.confidence > _LEGIBLE for line in page.lines)
    if not (page.lines if refused else legible > 1):
        return single
    text = " ".join(line.text for line in page.lines)
    confidence = round(float(np.prod([line.confidence for line in page.lines])), 4)
    return Reading(
        text,
        confidence,
        page.angle,
        OUTSIDE_ALPHABET if UNKNOWN in text else None,
        tuple(_characters(page)) if options.details else None,
        (Alternative(text, confidence),) if options.top_k > 1 else None,
    )

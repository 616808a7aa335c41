"""Each character's confidence and place."""

from itertools import pairwise

import numpy as np

from nrtr_cli.alphabet import Tokens
from nrtr_cli.arrays import Floats
from nrtr_cli.recognition.free_reading import FreeReading
from nrtr_cli.recognition.margins import Crop
from nrtr_cli.recognition.reading import Character


def character_edges(centres: Floats) -> Floats:
    """Where each character begins, and the last one ends, as shares of the crop's length."""
    half = float(np.median(np.diff(centres))) / 2 if len(centres) > 1 else 1.0
    inner = (centres[1:] + centres[:-1]) / 2
    edges: Floats = np.clip([centres[0] - half, *inner, centres[-1] + half], 0, 1)
    return edges


def characters_of(
    text: str, tokens: Tokens, free: FreeReading, crop: Crop
) -> tuple[Character, ...]:
    """`tokens` spell `text`, perhaps in another case."""
    if not text:
        return ()
    chances, centres = free.heads.places((free.row, tokens))
    edges = character_edges(centres)
    left, top, right, bottom = crop.box
    begin, end = ((left, right), (bottom, top), (right, left), (top, bottom))[free.angle // 90]
    places = [round(begin + edge * (end - begin)) for edge in edges.tolist()]
    return tuple(
        Character(character, round(chance, 4), (min(span), max(span)))
        for character, chance, span in zip(text, chances.tolist(), pairwise(places), strict=False)
    )

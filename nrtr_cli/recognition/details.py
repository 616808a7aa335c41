"""Each character's confidence and place."""

from itertools import pairwise

import numpy as np

from nrtr_cli.decoding import ctc
from nrtr_cli.decoding.scoring import Decoded, decoder_scores
from nrtr_cli.recognition.margins import Crop
from nrtr_cli.recognition.reading import Character
from nrtr_cli.runtime.engine import Encoding


def characters_of(
    text: str, checked: Decoded, encoding: Encoding, frame: Crop, angle: int
) -> tuple[Character, ...]:
    """`text` spells `checked`, perhaps in another case."""
    if not text:
        return ()
    chances = np.exp(decoder_scores([checked]).log_probabilities).tolist()
    if encoding.ctc is None:
        centres = (np.arange(len(text)) + 0.5) / len(text)
    else:
        centres = (ctc.align(encoding.ctc[0], checked.tokens) + 0.5) / encoding.ctc.shape[1]
    half = float(np.median(np.diff(centres))) / 2 if len(text) > 1 else 1.0
    edges = np.clip(
        [centres[0] - half, *(centres[1:] + centres[:-1]) / 2, centres[-1] + half], 0, 1
    )
    left, top, right, bottom = frame.box
    begin, end = ((left, right), (bottom, top), (right, left), (top, bottom))[angle // 90]
    places = [round(begin + edge * (end - begin)) for edge in edges.tolist()]
    return tuple(
        Character(character, round(chance, 4), (min(span), max(span)))
        for character, chance, span in zip(text, chances, pairwise(places), strict=False)
    )

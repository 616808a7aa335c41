"""Second looks at what a page's first reading leaves in doubt."""

import math

from nrtr_cli.arrays import Floats
from nrtr_cli.pages.detection import Network, Piece, find_other_views, first_views
from nrtr_cli.pages.phrases import Phrase, PhraseReader
from nrtr_cli.pages.signs import AMOUNT, adds_a_sign, with_room_for_signs
from nrtr_cli.pages.strips import Strip

_SURE, _SURE_SIGN = 0.9, 0.7
# In thicknesses: the text of a photo rather than of a document.
_SPARSE_LENGTH = 100


def with_other_views(
    reader: PhraseReader, detector: Network, phrases: list[Phrase], direction: Floats
) -> list[Phrase]:
    """Sparse text is sought again; of two views of it, the one that reads better stays."""
    is_sparse = sum(phrase.strip.aspect for phrase in phrases) < _SPARSE_LENGTH
    if not is_sparse or all(phrase.confidence >= _SURE for phrase in phrases):
        return phrases
    others = reader.read_pieces(find_other_views(detector, reader.pixels), direction)
    views = sorted([*phrases, *(one for one in others if one.is_text)], key=_merit, reverse=True)
    return [views[at] for at in first_views([one.piece for one in views], reader.pixels.shape)]


def _merit(phrase: Phrase) -> tuple[bool, float]:
    legibility = phrase.confidence * (2 + math.log1p(len(phrase.text)))
    return phrase.is_text, phrase.piece.merit + legibility


def with_signs(reader: PhraseReader, phrases: list[Phrase]) -> list[Phrase]:
    strips, wider = [phrase.strip for phrase in phrases], dict[int, tuple[Piece, Strip]]()
    for index, phrase in enumerate(phrases):
        if AMOUNT.fullmatch(phrase.text) and (
            strip := with_room_for_signs(phrase.strip, strips, reader.pixels)
        ):
            wider[index] = phrase.piece, strip
    for index, signed in zip(wider, reader.read(wider.values()), strict=True):
        if signed.confidence > _SURE_SIGN and adds_a_sign(phrases[index].text, signed.text):
            phrases[index] = signed
    return phrases

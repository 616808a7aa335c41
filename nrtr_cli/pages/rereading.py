"""Second looks at what a page's first reading leaves in doubt."""

import math
from itertools import permutations

from nrtr_cli.arrays import Floats
from nrtr_cli.pages.detection import Network, Piece, find_other_views, first_views, joined
from nrtr_cli.pages.phrases import Phrase, PhraseReader
from nrtr_cli.pages.signs import AMOUNT, adds_a_sign, with_room_for_signs
from nrtr_cli.pages.strips import Strip

# Confidences: of a reading that needs no other view, and of one that may replace the first.
_SURE, _LEGIBLE = 0.9, 0.7
# In thicknesses: the text of a photo rather than of a document.
_SPARSE_LENGTH = 100


def is_sparse(phrases: list[Phrase]) -> bool:
    return sum(phrase.strip.aspect for phrase in phrases) < _SPARSE_LENGTH


def with_other_views(
    reader: PhraseReader, detector: Network, phrases: list[Phrase], direction: Floats
) -> list[Phrase]:
    """The text is sought again; of two views of it, the one that reads better stays."""
    if all(phrase.confidence >= _SURE for phrase in phrases):
        return phrases
    others = reader.read_pieces(find_other_views(detector, reader.pixels), direction)
    views = sorted([*phrases, *(one for one in others if one.is_text)], key=_merit, reverse=True)
    return [views[at] for at in first_views([one.piece for one in views], reader.pixels.shape)]


def _merit(phrase: Phrase) -> tuple[bool, float]:
    legibility = phrase.confidence * (2 + math.log1p(len(phrase.text)))
    return phrase.is_text, phrase.piece.merit + legibility


def with_whole_words(
    reader: PhraseReader, phrases: list[Phrase], direction: Floats
) -> list[Phrase]:
    """The detector may break a large word. Pieces that touch and read as one word are one."""
    parts = dict(enumerate(phrases))
    halves = [index for index, phrase in parts.items() if len(phrase.words) == 1]
    for first, second in permutations(halves, 2):
        before, after = parts.get(first), parts.get(second)
        if not before or not after or not _continues(before, after):
            continue
        for whole in reader.read_pieces([joined(before.piece, after.piece)], direction):
            is_longer = len(whole.text) > max(len(before.text), len(after.text))
            if is_longer and len(whole.words) == 1 and whole.confidence > _LEGIBLE:
                parts[second] = whole._replace(is_text=True)
                del parts[first]
    return list(parts.values())


def _continues(before: Phrase, after: Phrase) -> bool:
    least, most = sorted((before.piece.thickness, after.piece.thickness))
    end, start = before.strip.centre[-1], after.strip.centre[0]
    if not (before.is_text or after.is_text) or most > 1.6 * least or math.dist(end, start) > least:
        return False
    along = max(before.strip, after.strip, key=lambda strip: strip.aspect).direction
    gap, aside = (start - end) @ along, (start - end) @ (along[::-1] * (-1, 1))
    return bool(gap < 0.05 * least and abs(aside) < 0.45 * least)


def with_signs(reader: PhraseReader, phrases: list[Phrase]) -> list[Phrase]:
    strips, wider = [phrase.strip for phrase in phrases], dict[int, tuple[Piece, Strip]]()
    for index, phrase in enumerate(phrases):
        if AMOUNT.fullmatch(phrase.text) and (
            strip := with_room_for_signs(phrase.strip, strips, reader.pixels)
        ):
            wider[index] = phrase.piece, strip
    for index, signed in zip(wider, reader.read(wider.values()), strict=True):
        if signed.confidence > _LEGIBLE and adds_a_sign(phrases[index].text, signed.text):
            phrases[index] = signed
    return phrases

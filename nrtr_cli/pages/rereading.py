"""Second looks at what a page's first reading leaves in doubt."""

import math
from itertools import permutations

from nrtr_cli.arrays import Floats, Pixels
from nrtr_cli.pages.detection import Network, Piece, find_other_views, joined
from nrtr_cli.pages.phrases import Phrase, PhraseReader
from nrtr_cli.pages.signs import AMOUNT, adds_a_sign, with_room_for_signs
from nrtr_cli.pages.strips import Strip

# Confidences: of a reading that needs no other view, and of one that may replace the first.
_SURE, _LEGIBLE = 0.9, 0.7
# In thicknesses: the text of a photo rather than of a document.
_SPARSE_LENGTH = 100
# The least score of a further view.
_FAINTEST = 0.4
# How much less sure than its parts a whole word may be.
_JOINING_BONUS = 0.03


def is_sparse(phrases: list[Phrase]) -> bool:
    return sum(phrase.strip.aspect for phrase in phrases) < _SPARSE_LENGTH


def is_doubtful(phrases: list[Phrase]) -> bool:
    return any(phrase.confidence < _SURE for phrase in phrases)


def further_views(
    detector: Network, pixels: Pixels, views: list[Piece], read: list[Piece]
) -> list[Piece]:
    """Those of `views` that are still unread, and those at a larger scale."""
    known = set(map(id, read))
    every = views + find_other_views(detector, pixels)
    return [piece for piece in every if piece.score > _FAINTEST and id(piece) not in known]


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
            if _is_one_word(whole, before, after):
                parts[second] = whole._replace(is_text=True)
                del parts[first]
    return list(parts.values())


def _is_one_word(whole: Phrase, before: Phrase, after: Phrase) -> bool:
    """Two sure words can run together too, but then read less surely than apart."""
    shorter, longer = sorted((len(before.text), len(after.text)))
    apart = before.confidence * after.confidence if shorter > 1 else 0
    return (
        len(whole.words) == 1
        and len(whole.text) > longer
        and whole.confidence > max(_LEGIBLE, apart - _JOINING_BONUS)
    )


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

"""Each scale gives its own view of a photo's text. A logistic model tells which are right."""

import math
from collections.abc import Sequence

import numpy as np

from nrtr_cli.arrays import Floats
from nrtr_cli.decoding.spelling import NEUTRAL_BONUS, Speller
from nrtr_cli.pages.detection import first_views
from nrtr_cli.pages.phrases import Phrase
from nrtr_cli.recognition.confidence import confidences

# For the columns of `facts_of`; recipes/fit_views.py fits them.
WEIGHTS = (-5.19, 5.09, 0.55, 0.02, -1.1, 1.26, 0.29, 0.84, -1.19, -1.04)
# The chance that makes a text of a scrap, and the one below which a text was a scrap after all.
_LIKELY, _UNLIKELY = 0.45, 0.3
# A longer text must be preferred a little, since a part of it is likelier to be right.
_LENGTH_BONUS = 0.15
# The score from which the detector alone vouches for text that is hard to read.
_SURELY_FOUND = 0.75
_MOST_WITNESSES = 3


def _words(phrase: Phrase) -> set[str]:
    plain = ("".join(filter(str.isalnum, word.text.lower())) for word in phrase.words)
    return set(filter(None, plain))


def _neighbours(phrases: Sequence[Phrase]) -> list[list[int]]:
    """For each, the views of other scales that hold its middle, or whose middle it holds."""
    middles = np.array([one.strip.centre.mean(0) for one in phrases])
    holds = np.array([one.strip.holds(middles) for one in phrases])
    scales = np.array([one.piece.scale for one in phrases])
    return [np.flatnonzero(row).tolist() for row in (holds | holds.T) & (scales[:, None] != scales)]


def facts_of(phrases: Sequence[Phrase], speller: Speller | None) -> Floats:
    """A row for each view, which must have words: what it says, and what the others say of it."""
    words, rows = list(map(_words, phrases)), []
    for phrase, own, near in zip(phrases, words, _neighbours(phrases), strict=True):
        letters, others = len("".join(own)), [(phrases[at].confidence, words[at]) for at in near]
        witnesses = sum(len(own & theirs) for _, theirs in others) / max(1, len(own))
        longer = [c for c, theirs in others if any(w in t for w in own for t in theirs - {w})]
        rivals = [c for c, theirs in others if not own & theirs and len("".join(theirs)) >= letters]
        rows.append(
            (
                1,
                phrase.piece.score,
                math.log((0.01 + phrase.confidence) / (1.01 - phrase.confidence)),
                math.log1p(letters),
                letters < 2,
                len(own) > 1,
                min(speller.bonus(w.text) for w in phrase.words) if speller else NEUTRAL_BONUS,
                min(witnesses, _MOST_WITNESSES),
                max(longer, default=0),
                max(rivals, default=0),
            )
        )
    return np.array(rows, float)


def likeliest_views(
    phrases: Sequence[Phrase], speller: Speller | None, shape: tuple[int, ...]
) -> list[Phrase]:
    """One view of each text."""
    if not (read := [one for one in phrases if one.words]):
        return []
    ranked = []
    for one, chance in zip(read, confidences(facts_of(read, speller), WEIGHTS), strict=True):
        # The weights are those of photos, where a stray letter is seldom text.
        is_vouched_for = one.is_clean or one.piece.score > _SURELY_FOUND or chance > _UNLIKELY
        is_text = bool(is_vouched_for if one.is_text else chance > _LIKELY)
        merit = chance + _LENGTH_BONUS * math.log(len(one.text))
        ranked.append(((is_text, merit), one._replace(is_text=is_text)))
    views = [one for _, one in sorted(ranked, key=lambda pair: pair[0], reverse=True)]
    return [views[at] for at in first_views([one.piece for one in views], shape)]

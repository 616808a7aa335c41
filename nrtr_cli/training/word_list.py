"""Makes the list of words that a model knows."""

from collections.abc import Iterable
from pathlib import Path

import wordfreq

from nrtr_cli.recognition.words import WordList
from nrtr_cli.textfiles import read_entries

_CREDIT = (
    "Derived from wordfreq by Robyn Speer (https://github.com/rspeer/wordfreq), whose README"
    " credits its sources. Licence: CC BY-SA 4.0."
)
# On the Zipf scale, where 3 is once in a million words.
_RAREST, _UNRANKED, _COMMONEST = 2.0, 3.0, 5.0
_LEAST_KNOWN_SHARE = 0.5


def _is_word(text: str) -> bool:
    return len(text) >= 3 and text.isalpha()


def _is_latin_1(word: str) -> bool:
    return max(word) <= "\xff"


def _bonus(word: str, zipf: float) -> float:
    """A long word is seldom spelled by chance, so finding one says more."""
    return round(min(zipf, _COMMONEST) + 0.5 * min(len(word), 9) - 2.5, 1)


def _english() -> dict[str, float]:
    # The bands are a hundredth of a Zipf unit apart, from 9 downwards.
    bands = wordfreq.get_frequency_list("en", "large")[: round(100 * (9 - _RAREST)) + 1]
    return {w: 9 - index / 100 for index, band in enumerate(bands) for w in band if _is_latin_1(w)}


def make_word_list(own_words: str | None, labels: Iterable[str]) -> WordList:
    """English, or the user's words; none if the `labels` are mostly codes or another language."""
    if own_words:
        zipfs = dict.fromkeys(map(str.lower, read_entries(Path(own_words))), _UNRANKED)
    else:
        zipfs = _english()
    known = [label.lower() in zipfs for label in labels if _is_word(label)]
    if sum(known) <= _LEAST_KNOWN_SHARE * len(known):
        return WordList()
    words = sorted(filter(_is_word, zipfs))
    return WordList("" if own_words else _CREDIT, words, [_bonus(w, zipfs[w]) for w in words])

"""Makes the list of words that a model knows."""

from collections.abc import Iterable
from pathlib import Path

import wordfreq

from nrtr_cli.store.words import WORD, WordList
from nrtr_cli.textfiles import read_entries, tidy

_CREDIT = (
    "Derived from wordfreq by Robyn Speer (https://github.com/rspeer/wordfreq), whose README"
    " credits its sources. Licence: CC BY-SA 4.0."
)
# On the Zipf scale, where 3 is once in a million words.
_RAREST, _UNRANKED, _COMMONEST = 2.0, 3.0, 5.0
_LEAST_KNOWN_SHARE = 0.5


def _is_latin_1(word: str) -> bool:
    return max(word) <= "\xff"


def _bonus(word: str, zipf: float) -> float:
    """A long word is seldom spelled by chance, so finding one says more."""
    return round(min(zipf, _COMMONEST) + 0.5 * min(len(word), 9) - 2.5, 1)


def _listed(zipfs: dict[str, float], credit: str) -> WordList:
    words = sorted(filter(WORD.fullmatch, zipfs))
    return WordList(credit, words, [_bonus(word, zipfs[word]) for word in words])


def _words_in(texts: Iterable[str]) -> list[str]:
    return WORD.findall(tidy(" ".join(texts)).lower())


def _english() -> WordList:
    # The bands are a hundredth of a Zipf unit apart, from 9 downwards.
    bands = wordfreq.get_frequency_list("en", "large")[: round(100 * (9 - _RAREST)) + 1]
    zipfs = {w: 9 - index / 100 for index, band in enumerate(bands) for w in band if _is_latin_1(w)}
    return _listed(zipfs, _CREDIT)


def make_word_list(own_words: str | None, inherited: WordList, labels: Iterable[str]) -> WordList:
    """The user's words, the starting model's or English; none if they do not suit `labels`."""
    if own_words:
        listed = _listed(dict.fromkeys(_words_in(read_entries(Path(own_words))), _UNRANKED), "")
    else:
        listed = inherited if inherited.words else _english()
    known = list(map(set(listed.words).__contains__, _words_in(labels)))
    return listed if sum(known) > _LEAST_KNOWN_SHARE * len(known) else WordList()

"""Reading with fewer classes than the model has."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from nrtr_cli.alphabet import END, Alphabet, Tokens, plain_form
from nrtr_cli.arrays import Floats, Integers

_LOOK_ALIKES = ("0Oo", "1Il", "2Z", "5S", "8B", "'’‘", '"“”„', "-–—")


class Folding:
    """Hands the probability of unwanted classes to wanted ones.

    An unwanted character counts for its other case, for itself without an accent, or else for a
    look-alike. An unwanted mark without one counts as nothing.
    """

    def __init__(self, alphabet: Alphabet, wanted: NDArray[np.bool_]) -> None:
        self.target = np.where(~wanted & alphabet.is_mark, END, np.arange(alphabet.classes))
        usable = {c: token for c, token in alphabet.token_of.items() if wanted[token]}
        for character, token in alphabet.token_of.items():
            if wanted[token]:
                continue
            alike = "".join(group for group in _LOOK_ALIKES if character in group)
            plain = plain_form(character)
            stand_ins = character.swapcase(), plain, plain.swapcase(), *alike
            self.target[token] = next(filter(None, map(usable.get, stand_ins)), self.target[token])
        self._targets: list[int] = self.target.tolist()
        self._folds = not wanted.all()

    def tokens(self, tokens: Tokens) -> Tokens:
        if not self._folds:
            return tokens
        return tuple(filter(None, map(self._targets.__getitem__, tokens)))

    def chances(self, log_probabilities: Floats, classes: Integers) -> Floats:
        """The probability of each of `classes`, with what it inherits, along the last axis."""
        if not self._folds:
            return np.exp(log_probabilities.take(classes, -1)).astype(np.float64)
        members = self.target[:, None] == classes
        sources = np.flatnonzero(members.any(1))
        # In doubles, so that the order of the sum, which depends on `classes`, cannot show.
        chances = np.exp(log_probabilities.take(sources, -1)).astype(np.float64)
        merged: Floats = chances @ members[sources].astype(np.float64)
        return merged


@lru_cache(8)
def no_folding(alphabet: Alphabet) -> Folding:
    return Folding(alphabet, np.ones(alphabet.classes, bool))


@lru_cache(8)
def to_lower_case(alphabet: Alphabet) -> Folding:
    return Folding(alphabet, alphabet.is_lower_case)


@lru_cache(8)
def to_letters_and_digits(alphabet: Alphabet) -> Folding:
    return Folding(alphabet, alphabet.is_lower_case & ~alphabet.is_mark)


def cased_like(text: str, like: str) -> str:
    """`text` in the case that an image read as `like` seems to have."""
    letters = list(filter(str.isalpha, like))
    if sum(map(str.isupper, letters)) > len(letters) / 2:
        return text.upper()
    return text.title() if letters and letters[0].isupper() else text.lower()

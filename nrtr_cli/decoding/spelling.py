"""Settles a doubtful reading of one word by the words that the model knows."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.arrays import Floats, Pixels
from nrtr_cli.decoding.greedy import check
from nrtr_cli.decoding.scoring import Decoded, Folding, winners
from nrtr_cli.decoding.words import WORD, KnownWords
from nrtr_cli.runtime.engine import Encoding, Engine
from nrtr_cli.textfiles import unaccented

# A text with a digit, or with a space or a mark between its letters, is never respelled.
_WORD = re.compile(rf"(\W*)({WORD.pattern})(\W*)")
# Log-likelihood of a reading that stands as it is, however it is spelled.
_CLEAR = np.log(0.92)
# How far behind a word may be under the CTC head, and still be shown to the decoder.
_MARGIN = 0.5
_MOST_RIVALS = 2
# What a text that is no single word counts as: a word of middling frequency.
NEUTRAL_BONUS = 3.0


def _case_of(word: str) -> Callable[[str], str]:
    if sum(map(str.isupper, word)) > len(word) / 2:
        return str.upper
    return str.capitalize if word[0].isupper() else str.lower


def _is_clean(grey: Pixels) -> bool:
    """No camera leaves half of the pixels at one level; such print shows what is written."""
    return bool(np.bincount(grey.ravel()).max() > grey.size / 2)


class Speller:
    def __init__(self, words: Path, alphabet: Alphabet, folding: Folding) -> None:
        self._words, self._alphabet, self._folding = KnownWords(words, alphabet), alphabet, folding

    def bonus(self, text: str) -> float:
        match = _WORD.fullmatch(text)
        if not match or not self._words:
            return NEUTRAL_BONUS
        word = match[2].lower()
        # Lists leave out accents that signs have, so a word is no evidence against one.
        return self._words.bonus(word) or self._words.bonus(unaccented(word))

    def respell(
        self,
        engine: Engine,
        images: Sequence[Pixels],
        encoding: Encoding,
        texts: Sequence[Decoded],
        likelihoods: Floats,
    ) -> dict[int, tuple[Decoded, float]]:
        """By crop, the known words that beat `texts`; likelihoods are the CTC head's, folded."""
        rivals = {
            (crop, self._alphabet.encode(word)): likelihood
            for crop in np.flatnonzero(likelihoods < _CLEAR).tolist()
            if not _is_clean(images[crop])
            for word, likelihood in self._rivals(encoding, crop, texts[crop], likelihoods[crop])
        }
        crops = [crop for crop, _ in rivals]
        checked = check(engine, encoding, np.array(crops), [tokens for _, tokens in rivals])
        # Judged as written: that an I may be an l is no evidence of an L.
        best = winners(
            encoding,
            texts,
            list(zip(crops, checked, strict=True)),
            lambda tokens: self.bonus(self._alphabet.decode(tokens)),
        )
        return {
            crop: (best[crop], likelihood)
            for (crop, tokens), likelihood in rivals.items()
            if best[crop].tokens == tokens
        }

    def _rivals(
        self, encoding: Encoding, crop: int, text: Decoded, likelihood: float
    ) -> list[tuple[str, float]]:
        match = _WORD.fullmatch(self._alphabet.decode(text.tokens))
        if match is None or encoding.frames is None or not self._words:
            return []
        before, word, after = match.groups()
        bar = likelihood + self.bonus(word) - _MARGIN
        found = self._words.search(self._folding.probabilities(encoding.frames[crop]))
        scored = [(chance + self._words.bonus(rival), rival, chance) for rival, chance in found]
        rivals = [
            (before + _case_of(word)(rival) + after, chance)
            for score, rival, chance in sorted(scored, reverse=True)
            if score > bar and unaccented(rival) != unaccented(word.lower())
        ]
        return [one for one in rivals[:_MOST_RIVALS] if not self._alphabet.missing(one[0])]

"""Settles a doubtful reading of one word by the words that the model knows."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.arrays import Floats
from nrtr_cli.recognition.decoding import check
from nrtr_cli.recognition.engine import Encoding, Engine
from nrtr_cli.recognition.scoring import Checked, Folding, decoder_scores
from nrtr_cli.recognition.words import KnownWords

# A text with a digit, or with a space or a mark between its letters, is never respelled.
_WORD = re.compile(r"(\W*)([^\W\d_]{3,})(\W*)")
# Log-likelihood of a reading that stands as it is, however it is spelled.
_CLEAR = np.log(0.92)
# How far behind a word may be under the CTC head, and still be shown to the decoder.
_MARGIN = 0.5
_MOST_RIVALS = 2
_NO_ACCENTS = dict.fromkeys(range(0x300, 0x370))
# What a text that is no single word counts as: a word of middling frequency.
NEUTRAL_BONUS = 3.0


def _case_of(word: str) -> Callable[[str], str]:
    if sum(map(str.isupper, word)) > len(word) / 2:
        return str.upper
    return str.capitalize if word[0].isupper() else str.lower


def _unaccented(word: str) -> str:
    """Lists leave out accents that signs have, so a word is no evidence against one."""
    return unicodedata.normalize("NFD", word.lower()).translate(_NO_ACCENTS)


class Speller:
    def __init__(self, words: Path, alphabet: Alphabet, folding: Folding) -> None:
        self._words, self._alphabet, self._folding = KnownWords(words, alphabet), alphabet, folding

    def bonus(self, text: str) -> float:
        match = _WORD.fullmatch(text)
        return self._words.bonus(match[2].lower()) if match and self._words else NEUTRAL_BONUS

    def respell(
        self, engine: Engine, encoding: Encoding, texts: Sequence[Checked], likelihoods: Floats
    ) -> dict[int, tuple[Checked, float]]:
        """By crop, the known words that beat `texts`; likelihoods are the CTC head's."""
        rivals = [
            (crop, *rival)
            for crop in np.flatnonzero(likelihoods < _CLEAR).tolist()
            for rival in self._rivals(encoding, crop, texts[crop], likelihoods[crop])
        ]
        if not rivals:
            return {}
        crops, words, word_likelihoods = zip(*rivals, strict=True)
        checked = check(engine, encoding, np.array(crops), list(map(self._alphabet.encode, words)))
        contest = [(crop, texts[crop], likelihoods[crop]) for crop in dict.fromkeys(crops)]
        contest += zip(crops, checked, word_likelihoods, strict=True)
        _, per_token, starts = decoder_scores([text for _, text, _ in contest], self._folding)
        scores = [
            (by_decoder + by_ctc) / 2 + self.bonus(self._alphabet.decode(text.tokens))
            for by_decoder, (_, text, by_ctc) in zip(
                np.add.reduceat(per_token, starts), contest, strict=True
            )
        ]
        # The best of each crop comes last, and so stays.
        ranked = (contest[index] for index in np.argsort(scores, kind="stable"))
        return {crop: (text, likelihood) for crop, text, likelihood in ranked}

    def _rivals(
        self, encoding: Encoding, crop: int, text: Checked, likelihood: float
    ) -> list[tuple[str, float]]:
        match = _WORD.fullmatch(self._alphabet.decode(text.tokens))
        if match is None or encoding.frames is None or not self._words:
            return []
        before, word, after = match.groups()
        bar = likelihood + self._words.bonus(word.lower()) - _MARGIN
        found = self._words.search(self._folding.probabilities(encoding.frames[crop]))
        scored = [(chance + self._words.bonus(rival), rival, chance) for rival, chance in found]
        rivals = [
            (before + _case_of(word)(rival) + after, chance)
            for score, rival, chance in sorted(scored, reverse=True)
            if score > bar and _unaccented(rival) != _unaccented(word)
        ]
        return [one for one in rivals[:_MOST_RIVALS] if not self._alphabet.missing(one[0])]

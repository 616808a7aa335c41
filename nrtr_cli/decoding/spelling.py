"""Settles the doubtful reading of a word by the words that the model knows."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from nrtr_cli.alphabet import END, Alphabet, Tokens
from nrtr_cli.arrays import Floats
from nrtr_cli.decoding.folding import cased_like, no_folding, to_letters_and_digits
from nrtr_cli.decoding.heads import CtcHead, Guess, Heads, winners
from nrtr_cli.decoding.search import Beam, beam_search
from nrtr_cli.decoding.trie import Trie
from nrtr_cli.store.words import WORD, WordList
from nrtr_cli.textfiles import unaccented

# A text with a digit, or with a space or a mark between its letters, is never respelled.
_WORD = re.compile(rf"(\W*)({WORD.pattern})(\W*)")
# Log-likelihood of a reading that stands as it is, however it is spelled.
CLEAR = np.log(0.92)
# How far behind a word may be under the CTC head, and still be shown to the decoder.
_MARGIN = 0.5
_MOST_RIVALS = 2
_BEAM = Beam(width=8, depth=0.01, faintest=3e-3)
_FAINTEST = math.log(_BEAM.faintest / 4)
# What a text that is no single word counts as: a word of middling frequency.
NEUTRAL_BONUS = 3.0
# Two common words are this much likelier apart than their bonuses alone say.
_PARTING_BONUS = 1.0


class Speller:
    def __init__(self, listed: WordList, alphabet: Alphabet) -> None:
        self._trie, self._bonuses, self._alphabet = Trie(listed.words), listed.bonuses, alphabet
        self._folding = to_letters_and_digits(alphabet)
        self._characters = ["", *alphabet.characters]
        self._is_letter = np.array([c.isalpha() and not c.isupper() for c in self._characters])
        self._best_bonus = max(listed.bonuses, default=0.0)

    def _listed_bonus(self, word: str) -> float:
        index = self._trie.index(word)
        return 0.0 if index is None else self._bonuses[index]

    def bonus(self, text: str) -> float:
        match = _WORD.fullmatch(text)
        if not match or not self._bonuses:
            return NEUTRAL_BONUS
        word = match[2].lower()
        # Lists leave out accents that signs have, so a word is no evidence against one.
        return self._listed_bonus(word) or self._listed_bonus(unaccented(word))

    def respell(self, heads: Heads, readings: Sequence[Guess]) -> dict[int, Tokens]:
        """By row, the text to keep for each of `readings` that is one doubtful word."""
        decode = self._alphabet.decode
        words = [guess for guess in readings if _WORD.fullmatch(decode(guess[1]))]
        if not words or not self._bonuses:
            return {}
        likelihoods = heads.likelihoods(words, self._folding).tolist()
        doubtful = [pair for pair in zip(words, likelihoods, strict=True) if pair[1] < CLEAR]
        kept = dict(guess for guess, _ in doubtful)
        rivals = [
            (row, self._alphabet.encode(rival))
            for (row, tokens), likelihood in doubtful
            for rival in self._rivals(heads, row, decode(tokens), likelihood)
        ]
        if not rivals:
            return kept
        contest = [*((row, kept[row]) for row in dict(rivals)), *rivals]
        # Judged as written: that an I may be an l is no evidence of an L.
        scores = heads.joint(contest, no_folding(self._alphabet))
        scores += [self.bonus(decode(tokens)) for _, tokens in contest]
        return kept | dict(winners(contest, scores))

    def respell_line(self, frames: Floats) -> Tokens:
        """The CTC head's text, of which each word is judged on its own frames."""
        is_space = frames.argmax(1) == self._alphabet.token_of.get(" ")
        head = CtcHead(np.split(frames, 1 + np.flatnonzero(np.diff(is_space))))
        parts = dict(enumerate(head.read()))
        return tuple(chain(*(parts | self.respell(head, list(parts.items()))).values()))

    def parted(self, heads: Heads, row: int, text: str) -> tuple[str, float]:
        """With a faint space in each unknown word that is two common ones, and its chance."""
        chance = 1.0
        # From the end, so that a new space moves no word that is still to come.
        for token in reversed(list(re.finditer(r"\S+", text))):
            if partings := dict(self._partings(token[0], token.start())):
                rivals = [text, *(f"{text[:at]} {text[at:]}" for at in partings)]
                guesses = [(row, self._alphabet.encode(rival)) for rival in rivals]
                scores = heads.joint(guesses, no_folding(self._alphabet))
                scores[1:] += list(partings.values())
                text = rivals[scores.argmax()]
                chance /= float(np.exp(scores - scores.max()).sum())
        return text, chance

    def _partings(self, token: str, offset: int) -> Iterator[tuple[int, float]]:
        """Each place for a space, and its bonus."""
        match = _WORD.fullmatch(token)
        if not match or self.bonus(token) or self._alphabet.missing(" "):
            return
        word = match[2]
        for at in range(1, len(word)):
            bonus = min(self._listed_bonus(half.lower()) for half in (word[:at], word[at:]))
            # A name such as getValue is written as one.
            if bonus >= NEUTRAL_BONUS and not (word[at - 1].islower() and word[at].isupper()):
                yield offset + match.start(2) + at, bonus + _PARTING_BONUS

    def _rivals(self, heads: Heads, row: int, text: str, likelihood: float) -> list[str]:
        match = _WORD.fullmatch(text)
        assert match
        before, word, after = match.groups()
        bar = likelihood + self.bonus(word) - _MARGIN
        # All other texts share what this one leaves.
        if math.log1p(-math.exp(likelihood)) + self._best_bonus < bar:
            return []
        frames = heads.frames(row)
        seen = np.zeros_like(self._is_letter)
        seen[self._folding.target[frames.max(0) > _FAINTEST]] = True
        classes = np.append(END, np.flatnonzero(seen & self._is_letter))
        letters = [self._characters[token] for token in classes.tolist()]
        scored = [
            (found.log_likelihood + bonus, found.text)
            for found in beam_search(
                self._folding.chances(frames, classes), letters, self._trie, _BEAM
            )
            if (bonus := self._listed_bonus(found.text))
        ]
        rivals = [
            before + cased_like(rival, word) + after
            for score, rival in sorted(scored, reverse=True)
            if score > bar and unaccented(rival) != unaccented(word.lower())
        ]
        return [rival for rival in rivals[:_MOST_RIVALS] if not self._alphabet.missing(rival)]

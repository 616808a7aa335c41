"""The texts that a character set and a regular expression permit, as a crop shows them."""

import numpy as np
from rapidfuzz.distance import Levenshtein

from nrtr_cli.alphabet import END, Alphabet, Tokens
from nrtr_cli.decoding.automaton import Automaton
from nrtr_cli.decoding.folding import Folding
from nrtr_cli.decoding.heads import Heads
from nrtr_cli.decoding.search import Beam, Found, beam_search

_BEAM = Beam(width=24, depth=1e-12, faintest=1e-30)
# The odds at which the search drops a printed mark or adds a missing one, so that it does that
# before it turns a mark into a letter or a letter into a mark.
_DROPPED_MARK, _ADDED_MARK = 0.05, 1e-3
# In log-likelihood: for each character that the frames ran out before, and, among texts with like
# letters, for each mark that differs from the free reading's.
_COST_OF_UNSEEN, _COST_OF_OTHER_MARK = 12.0, 1.0


class Pattern:
    """With neither `allow` nor `pattern`, it serves plain beam search."""

    def __init__(self, alphabet: Alphabet, allow: str | None, pattern: str | None) -> None:
        self._alphabet, self._automaton = alphabet, Automaton(alphabet, allow, pattern)
        self.usable = self._automaton.usable
        self.folding = Folding(alphabet, self.usable)
        self.letters = Folding(alphabet, self.usable & ~alphabet.is_mark)
        self._classes = np.union1d([END], np.flatnonzero(self.usable))
        self._characters = ["", *alphabet.decode(self._classes[1:])]
        marks = alphabet.is_mark[self._classes] & (pattern is not None)
        self._droppable, self._addable = marks, marks & self._automaton.demanded[self._classes]

    def settled(self, free: str, confidence: float) -> str | None:
        """The answer, where the free reading gives it once what is ruled out is folded away."""
        folded = self._alphabet.decode(self.folding.tokens(self._alphabet.encode(free)))
        return next(filter(self._automaton.accepts, (free, " ".join(folded.split()))), None)

    def candidates(
        self, heads: Heads, row: int, free: str, count: int, *, every: bool
    ) -> dict[str, float]:
        frames = self.folding.chances(heads.frames(row), self._classes)
        frames[:, 0] += _DROPPED_MARK * frames[:, self._droppable].sum(1)
        frames[:, self._addable] += _ADDED_MARK * frames[:, :1]
        beam = _BEAM._replace(width=_BEAM.width + 2 * count * every)
        found = beam_search(frames.clip(1e-20), self._characters, self._automaton, beam)
        scores: dict[str, float] = {}
        for text, state, likelihood in found or [Found("", self._automaton.start, 0.0)]:
            rest = self._automaton.completion(state)
            scores.setdefault(text + rest, likelihood - _COST_OF_UNSEEN * len(rest))
        best = sorted(scores, key=scores.__getitem__, reverse=True)[:count]
        return {
            text: -_COST_OF_OTHER_MARK * Levenshtein.distance(_outline(text), _outline(free))
            for text in best
        }

    def spelled_out(self, text: str, like: str) -> tuple[str, Tokens]:
        return text, self._alphabet.encode(text)


def _outline(text: str) -> str:
    return "".join("x" if character.isalnum() else character for character in text)

"""Beam search through the texts that a guide permits."""

from collections.abc import Hashable
from typing import Any, Protocol

import numpy as np

from nrtr_cli.alphabet import END, Tokens
from nrtr_cli.arrays import Floats, Integers
from nrtr_cli.decoding.greedy import check
from nrtr_cli.decoding.scoring import Folding
from nrtr_cli.runtime.engine import Encoding, Engine

NEVER = 30_000
# A text with more characters than frames still needs a rank.
_LOWEST = -1e4
# Steers hopeless searches towards an end, and is too small to outweigh evidence.
_COST_OF_DISTANCE = 0.2


class Guide(Protocol):
    """An automaton over the model's classes."""

    @property
    def start(self) -> Hashable: ...

    def distances(self, state: Any) -> Integers:
        """For each class, the fewest more that a permitted text needs after it, or NEVER."""

    def advance(self, state: Any, token: int) -> Hashable: ...


class _CtcPrefixes:
    """Scores a prefix by the probability that the text begins with it."""

    def __init__(self, frames: Floats) -> None:
        self._frames = frames.clip(1e-30).astype(np.float64)
        self._sums = np.log(np.vstack([np.ones_like(self._frames[0]), self._frames])).cumsum(0).T
        # By prefix and by frames used: paths that end in a blank, and in the last character.
        self._blank = self._sums[None, END]
        self._character = np.full_like(self._blank, -np.inf)

    def scores(self, prefixes: list[Tokens]) -> Floats:
        self._last = np.array([prefix[-1] if prefix else END for prefix in prefixes])
        self._either = np.logaddexp(self._blank, self._character)
        peak = self._either.max(1, keepdims=True).clip(_LOWEST)
        totals = np.exp(self._either[:, :-1] - peak) @ self._frames
        # A repeated character needs a blank before it.
        repeats = np.exp(self._blank[:, :-1] - peak) * self._frames.T[self._last]
        totals[range(len(prefixes)), self._last] = repeats.sum(1)
        scores: Floats = np.log(totals + 1e-300) + peak
        scores[:, END] = self._either[:, -1]
        return scores

    def keep(self, parents: Integers, tokens: Integers) -> None:
        repeated = (tokens == self._last[parents])[:, None]
        before = np.where(repeated, self._blank[parents], self._either[parents])
        self._character = self._continued(before, self._sums[tokens])
        self._blank = self._continued(self._character, self._sums[None, END])

    @staticmethod
    def _continued(before: Floats, sums: Floats) -> Floats:
        """Paths that enter a class from `before` at any frame and stay in it."""
        paths: Floats = np.full_like(before, -np.inf)
        paths[:, 1:] = sums[:, 1:] + np.logaddexp.accumulate((before - sums)[:, :-1], axis=1)
        return paths


class _DecoderPrefixes:
    """For models without a CTC head."""

    def __init__(self, engine: Engine, encoding: Encoding, folding: Folding) -> None:
        self._engine, self._encoding, self._folding = engine, encoding, folding
        self._so_far: Floats = np.zeros(1)

    def scores(self, prefixes: list[Tokens]) -> Floats:
        checked = check(self._engine, self._encoding, np.zeros(len(prefixes), int), prefixes)
        following = np.exp([text.log_probabilities[-1] for text in checked])
        merged = self._folding.probabilities(following).clip(1e-30)
        scores: Floats = self._so_far[:, None] + np.log(merged)
        self._scores = scores
        return scores

    def keep(self, parents: Integers, tokens: Integers) -> None:
        self._so_far = self._scores[parents, tokens]


def beam_search(
    engine: Engine,
    encoding: Encoding,
    guide: Guide,
    folding: Folding,
    *,
    count: int,
    width: int,
    longest: int,
    margin: float = np.inf,
) -> list[Tokens]:
    """The `count` likeliest permitted texts of one crop, best first; at least one.

    Texts more than `margin` below the best in log-likelihood are not pursued.
    """
    scorer: _CtcPrefixes | _DecoderPrefixes
    if encoding.frames is None:
        scorer = _DecoderPrefixes(engine, encoding, folding)
    else:
        scorer = _CtcPrefixes(folding.probabilities(encoding.frames[0]))
    prefixes: list[Tokens] = [()]
    states, finished = [guide.start], list[tuple[float, Tokens]]()
    for length in range(longest + 1):
        scores = scorer.scores(prefixes).clip(_LOWEST)
        distances = np.array([guide.distances(state) for state in states])
        finished += [(scores[i, END], prefixes[i]) for i in np.flatnonzero(distances[:, END] == 0)]
        finished = sorted(finished, key=lambda entry: -entry[0])[:count]
        # A prefix's score bounds the score of every text that begins with it.
        bar = finished[0][0] - margin if finished else -np.inf
        if len(finished) == count:
            bar = max(bar, finished[-1][0])
        viable = (distances < longest - length) & (scores > bar)
        viable[:, END] = False
        parents, tokens = np.nonzero(viable)
        if not len(parents):
            break
        ranks = scores[parents, tokens] - _COST_OF_DISTANCE * distances[parents, tokens]
        best = np.argsort(-ranks, kind="stable")[:width]
        scorer.keep(parents[best], tokens[best])
        steps = list(zip(parents[best].tolist(), tokens[best].tolist(), strict=True))
        prefixes = [(*prefixes[parent], token) for parent, token in steps]
        states = [guide.advance(states[parent], token) for parent, token in steps]
    return [text for _, text in finished]

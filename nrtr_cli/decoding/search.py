"""Beam search through CTC frames, among the texts that a guide permits."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise
from math import log
from operator import itemgetter
from typing import Any, NamedTuple, Protocol

import numpy as np

from nrtr_cli.arrays import Floats


class Guide(Protocol):
    """An automaton over characters."""

    @property
    def start(self) -> Hashable: ...

    def advance(self, state: Any, character: str) -> Hashable | None:
        """None if no permitted text goes on with this character."""


class Beam(NamedTuple):
    width: int
    # The least share of the likeliest path's probability that is still followed.
    depth: float
    # The same, beside the likeliest class of a frame.
    faintest: float


class Found(NamedTuple):
    text: str
    state: Any
    log_likelihood: float


_MOST_CHOICES = 8
_Choices = list[tuple[float, str]]


def _choices(shares: Floats, characters: Sequence[str], faintest: float) -> list[_Choices]:
    """Each frame's characters, likeliest first; a sure frame that repeats the last is left out."""
    worthy = shares > faintest
    if np.count_nonzero(worthy) > _MOST_CHOICES * len(shares):
        worthy &= shares >= np.partition(shares, -_MOST_CHOICES)[:, -_MOST_CHOICES, None]
        # However unlikely, the blank lets a path pass a character that is not permitted.
        worthy[:, 0] = shares[:, 0] > faintest
    frames: list[_Choices] = [[] for _ in range(len(shares))]
    places, columns = np.nonzero(worthy)
    for place, column, share in zip(
        places.tolist(), columns.tolist(), shares[worthy].tolist(), strict=True
    ):
        frames[place].append((share, characters[column]))
    return [
        sorted(now, reverse=True)
        for last, now in pairwise([[], *frames])
        if now != last or len(now) > 1
    ]


def beam_search(frames: Floats, characters: Sequence[str], guide: Guide, beam: Beam) -> list[Found]:
    """The beginnings of permitted texts that last to the final frame, likeliest first.

    `frames` has a column of probabilities for each of `characters`, of which the first is ""
    for the blank. Few are worth following in a frame, so plain Python beats arrays here.
    """
    peaks = frames.max(1, keepdims=True).clip(1e-300)
    scale, advance = float(np.log(peaks).sum()), guide.advance
    # By text and by the latest frame's character, which may go on without being doubled.
    paths = {("", ""): 1.0}
    states = {"": guide.start}
    for choices in _choices(frames / peaks, characters, beam.faintest):
        leaders = sorted(paths.items(), key=itemgetter(1), reverse=True)[: beam.width]
        top, paths, reached = leaders[0][1], {}, {}
        scale += log(top)
        for (prefix, latest), so_far in leaders:
            so_far /= top
            for share, character in choices:
                if (chance := so_far * share) < beam.depth and paths:
                    break
                text, state = prefix, states[prefix]
                if character and character != latest:
                    if (state := advance(state, character)) is None:
                        continue
                    text += character
                reached[text] = state
                paths[text, character] = paths.get((text, character), 0) + chance
        if not paths:
            return []
        states = reached
    totals: dict[str, float] = defaultdict(float)
    for (text, _), chance in paths.items():
        totals[text] += chance
    ranked = sorted(totals.items(), key=itemgetter(1), reverse=True)
    return [Found(text, states[text], scale + log(total)) for text, total in ranked]

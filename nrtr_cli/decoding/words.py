"""The words that a model knows, and the search for them in the CTC head's frames."""

import re
from bisect import bisect_left
from collections import defaultdict
from itertools import pairwise
from math import log
from operator import itemgetter
from pathlib import Path

import msgspec
import numpy as np

from nrtr_cli.alphabet import END, Alphabet
from nrtr_cli.arrays import Floats
from nrtr_cli.errors import UsageError

# Shorter ones are too often initials or units.
WORD = re.compile(r"[^\W\d_]{3,}")
# Beside the likeliest class of a frame, and beside the likeliest path.
_FAINTEST = 3e-3
_BEAM_WIDTH, _BEAM_DEPTH = 8, 0.01


class WordList(msgspec.Struct, frozen=True):
    credit: str = ""
    # In lower case and sorted.
    words: list[str] = []
    # How much each word's log-likelihood is raised over that of other texts.
    bonuses: list[float] = []

    def __post_init__(self) -> None:
        if len(self.words) != len(self.bonuses):
            raise ValueError("words and bonuses differ in number")


def read_word_list(file: Path) -> WordList:
    try:
        return msgspec.json.decode(file.read_bytes(), type=WordList)
    except msgspec.DecodeError as error:
        raise UsageError(f"Cannot load {file}: {error}") from error


class KnownWords:
    def __init__(self, file: Path, alphabet: Alphabet) -> None:
        self._list = read_word_list(file)
        self._letters = ["", *(c for c in alphabet.characters if c.isalpha() and not c.isupper())]
        self._classes = np.array([END, *alphabet.encode("".join(self._letters))])

    def __len__(self) -> int:
        return len(self._list.words)

    def bonus(self, word: str) -> float:
        words = self._list.words
        index = bisect_left(words, word)
        return self._list.bonuses[index] if words[index : index + 1] == [word] else 0.0

    def search(self, frames: Floats) -> list[tuple[str, float]]:
        """Words that one crop's folded frames may spell, each with its log-likelihood.

        Few classes of a frame are worth following, so plain Python beats arrays here.
        """
        words, frames = self._list.words, frames.take(self._classes, axis=1)
        peaks = frames.max(1, keepdims=True)
        # By prefix and by the latest frame's letter, which may go on without being doubled.
        paths = {("", ""): 1.0}
        for choices in self._choices(frames / peaks):
            leaders = sorted(paths.items(), key=itemgetter(1), reverse=True)[:_BEAM_WIDTH]
            floor, paths = max(_FAINTEST, _BEAM_DEPTH * leaders[0][1]), {}
            for (prefix, latest), so_far in leaders:
                for share, letter in choices:
                    if (chance := so_far * share) < floor:
                        break
                    text = prefix
                    if letter and letter != latest:
                        text += letter
                        index = bisect_left(words, text)
                        if index == len(words) or not words[index].startswith(text):
                            continue
                    paths[text, letter] = paths.get((text, letter), 0) + chance
            if not paths:
                return []
        totals: dict[str, float] = defaultdict(float)
        for (text, _), chance in paths.items():
            totals[text] += chance
        scale = float(np.log(peaks).sum())
        return [(text, scale + log(total)) for text, total in totals.items() if self.bonus(text)]

    def _choices(self, shares: Floats) -> list[list[tuple[float, str]]]:
        """Each frame's letters, likeliest first; a sure frame that repeats the last is left out."""
        places, classes = np.nonzero(shares > _FAINTEST)
        frames: list[list[tuple[float, str]]] = [[] for _ in range(len(shares))]
        for place, column, share in zip(
            places.tolist(), classes.tolist(), shares[places, classes].tolist(), strict=True
        ):
            frames[place].append((share, self._letters[column]))
        return [
            sorted(now, reverse=True)
            for last, now in pairwise([[], *frames])
            if now != last or len(now) > 1
        ]

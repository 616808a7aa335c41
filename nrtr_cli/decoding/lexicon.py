"""A list of permitted texts, searched by their letters and digits."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

import numpy as np
from rapidfuzz.distance import Levenshtein

from nrtr_cli.alphabet import END, Alphabet, Tokens
from nrtr_cli.arrays import Integers
from nrtr_cli.decoding import ctc
from nrtr_cli.decoding.scoring import Folding
from nrtr_cli.decoding.search import NEVER, beam_search
from nrtr_cli.errors import UsageError
from nrtr_cli.runtime.engine import Encoding, Engine
from nrtr_cli.textfiles import tidy

# Up to this size every entry is scored; a larger lexicon is searched as a trie.
SMALL = 200
_BEAM_WIDTH = 64
# How far below the best entry, in CTC log-likelihood, another may be and still win.
_MARGIN = 6.0


@lru_cache(8)
def _tables(alphabet: Alphabet) -> tuple[dict[str, int], dict[int, int | None]]:
    """Each character's token, in either case; and the translation of a text to its key.

    A key has a character for each folded token, with marks left out.
    """
    swapped = {c.swapcase(): token for c, token in alphabet.token_of.items()}
    tokens = {c: token for c, token in swapped.items() if len(c) == 1} | alphabet.token_of
    folded = Folding.to_letters_and_digits(alphabet).target.tolist()
    return tokens, {ord(c): folded[token] or None for c, token in tokens.items()}


class Lexicon:
    def __init__(self, alphabet: Alphabet, entries: Iterable[str]) -> None:
        self._alphabet = alphabet
        self._token_of, to_key = _tables(alphabet)
        known = set(self._token_of)
        self.outside_alphabet: list[str] = []
        self._spellings: dict[str, list[str]] = defaultdict(list)
        for entry in dict.fromkeys(entries):
            if known.issuperset(text := tidy(entry)):
                self._spellings[text.translate(to_key)].append(entry)
            else:
                self.outside_alphabet.append(entry)
        if not self._spellings:
            examples = ", ".join(map(repr, self.outside_alphabet[:3]))
            raise UsageError(
                f"The model's alphabet cannot spell any entry of the lexicon, such as {examples}"
                if examples
                else "The lexicon has no entries"
            )
        self._keys = sorted(self._spellings)

    def __len__(self) -> int:
        return len(self._keys)

    def shortlist(
        self, engine: Engine, encoding: Encoding, folding: Folding, count: int, *, every: bool
    ) -> list[Tokens]:
        """Folded tokens of the likeliest entries: `count` of them if `every`, else the rivals."""
        margin = np.inf if every else _MARGIN
        if encoding.frames is None or len(self) > SMALL:
            trie = self._trie
            return beam_search(
                engine,
                encoding,
                trie,
                folding,
                count=count,
                width=max(count, _BEAM_WIDTH if encoding.frames is not None else 16),
                longest=trie.longest,
                margin=margin,
            )
        texts = [tuple(map(ord, key)) for key in self._keys]
        frames = folding.probabilities(encoding.frames)
        scores = ctc.log_likelihoods(frames, np.zeros(len(texts), int), texts)
        best = np.argsort(-scores, kind="stable")[:count]
        return [texts[index] for index in best if scores[index] >= scores[best[0]] - margin]

    def spellings(self, key: Tokens, like: str) -> list[str]:
        """The entries with these letters and digits, the one most like `like` first."""
        return sorted(
            self._spellings.get("".join(map(chr, key)), []),
            key=lambda entry: (
                Levenshtein.distance(entry.lower(), like.lower()),
                Levenshtein.distance(entry, like),
            ),
        )

    def as_written(self, entry: str, like: str) -> Tokens:
        """The entry in the case that the image seems to have, for the decoder to judge."""
        entry = tidy(entry)
        if like.isupper():
            cased = entry.upper()
        elif like.islower():
            cased = entry.lower()
        else:
            cased = entry.title() if entry.isupper() or entry.islower() else entry
        fits = len(cased) == len(entry) and self._token_of.keys() >= set(cased)
        return tuple(self._token_of[character] for character in (cased if fits else entry))

    @cached_property
    def _trie(self) -> "_Trie":
        return _Trie(self._keys, self._alphabet.classes)


class _Trie:
    """Sorted keys serve as a trie, whose states are prefixes."""

    start = ""

    def __init__(self, keys: list[str], classes: int) -> None:
        self._keys, self._classes = keys, classes
        self.longest = max(map(len, keys))
        self.distances = lru_cache(30_000)(self._distances)

    def advance(self, prefix: str, token: int) -> str:
        return prefix + chr(token)

    def _distances(self, prefix: str) -> Integers:
        keys, distances = self._keys, np.full(self._classes, NEVER, np.int16)
        index = bisect_left(keys, prefix)
        if keys[index] == prefix:
            distances[END] = 0
            index += 1
        while index < len(keys) and keys[index].startswith(prefix):
            token = ord(keys[index][len(prefix)])
            distances[token] = 0
            index = bisect_left(keys, prefix + chr(token + 1), index)
        return distances

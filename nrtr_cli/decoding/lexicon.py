"""A list of permitted texts, searched by their letters and digits."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from nrtr_cli.alphabet import END, UNKNOWN, Alphabet, Tokens
from nrtr_cli.decoding.folding import cased_like, to_letters_and_digits
from nrtr_cli.decoding.heads import Heads
from nrtr_cli.decoding.search import Beam, beam_search
from nrtr_cli.decoding.trie import Trie
from nrtr_cli.errors import UsageError
from nrtr_cli.textfiles import tidy

# Up to this size every entry is scored; a larger lexicon is searched as a trie.
SMALL = 200
_BEAM = Beam(width=48, depth=1e-5, faintest=1e-5)
# An entry that the search finds this likely has no rival that it could have missed.
_CONVINCING = np.log(1e-2)
# How far below the best entry, in log-likelihood, another may be and still win.
_MARGIN = 6.0
# In nats. The heads think a longer text less likely, but one entry is as likely as another.
_CHARACTER_PRIOR = 2.0


@lru_cache(8)
def _tables(alphabet: Alphabet) -> tuple[dict[str, int], dict[int, int | None]]:
    """Each character's token, in either case; and the translation of a text to its key.

    A key has a character for each folded token, with marks left out.
    """
    swapped = {c.swapcase(): token for c, token in alphabet.token_of.items()}
    tokens = {c: token for c, token in swapped.items() if len(c) == 1} | alphabet.token_of
    tokens.pop(UNKNOWN, None)
    folded = to_letters_and_digits(alphabet).target.tolist()
    return tokens, {ord(c): folded[token] or None for c, token in tokens.items()}


class Lexicon:
    def __init__(self, alphabet: Alphabet, entries: Iterable[str]) -> None:
        self._alphabet = alphabet
        self.usable = alphabet.is_lower_case & ~alphabet.is_mark
        self.folding = self.letters = to_letters_and_digits(alphabet)
        self._token_of, self._to_key = _tables(alphabet)
        known = set(self._token_of)
        self.outside_alphabet: list[str] = []
        self._spellings: dict[str, list[str]] = defaultdict(list)
        for entry in dict.fromkeys(entries):
            if known.issuperset(text := tidy(entry)):
                self._spellings[text.translate(self._to_key)].append(entry)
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

    def settled(self, free: str, confidence: float) -> str | None:
        """The answer, where the free reading is an entry and likelier than all other texts."""
        key = free.translate(self._to_key)
        if confidence <= 0.5 or key not in self._spellings:
            return None
        entry = self._nearest_spelling(key, free)
        return entry if key or entry == free else None

    def candidates(
        self, heads: Heads, row: int, free: str, count: int, *, every: bool
    ) -> dict[str, float]:
        keys = (
            self._keys
            if len(self._keys) <= SMALL
            else self._search(heads, row, free, count * every)
        )
        scores = heads.likelihoods([(row, tuple(map(ord, key))) for key in keys], self.folding)
        scores += _CHARACTER_PRIOR * np.array(list(map(len, keys)))
        best = np.argsort(-scores, kind="stable")[:count]
        rivals = [keys[i] for i in best if every or scores[i] >= scores[best[0]] - _MARGIN]
        rivals += {free.translate(self._to_key)} & self._spellings.keys()
        return {self._nearest_spelling(key, free): _CHARACTER_PRIOR * len(key) for key in rivals}

    def spelled_out(self, entry: str, like: str) -> tuple[str, Tokens]:
        entry = tidy(entry)
        cased = cased_like(entry, like)
        fits = len(cased) == len(entry) and self._token_of.keys() >= set(cased)
        return entry, tuple(self._token_of[character] for character in (cased if fits else entry))

    def _search(self, heads: Heads, row: int, free: str, least: int) -> list[str]:
        classes = np.union1d([END], np.flatnonzero(self.usable))
        frames = self.folding.chances(heads.frames(row), classes)
        paths = beam_search(frames, ["", *map(chr, classes[1:])], Trie(self._keys), _BEAM)
        found = [one for one in paths if one.text in self._spellings]
        keys = [one.text for one in found]
        if len(found) <= least or found[0].log_likelihood < _CONVINCING:
            # The search cannot bridge a letter of which the image shows no trace.
            near = process.extract(
                free.translate(self._to_key), self._keys, scorer=Levenshtein.distance, limit=SMALL
            )
            keys += [key for key, _, _ in near]
        return list(dict.fromkeys(keys))

    def _nearest_spelling(self, key: str, like: str) -> str:
        return min(
            self._spellings[key],
            key=lambda entry: (
                Levenshtein.distance(entry.lower(), like.lower()),
                Levenshtein.distance(entry, like),
            ),
        )

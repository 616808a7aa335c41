"""Turns a free reading into the likeliest texts that the user permits."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from nrtr_cli.alphabet import END, Alphabet, Tokens
from nrtr_cli.decoding.amounts import VALUE_MARKS
from nrtr_cli.decoding.automaton import expand_ranges
from nrtr_cli.decoding.folding import Folding
from nrtr_cli.decoding.heads import Heads
from nrtr_cli.decoding.lexicon import Lexicon
from nrtr_cli.decoding.patterns import Pattern
from nrtr_cli.errors import UsageError
from nrtr_cli.textfiles import Entries, read_entries

# Texts that the search proposes for all heads to judge, beyond those asked for.
_RIVALS = 4


class Limits(NamedTuple):
    """What the user says of the text."""

    allow: str | None = None
    pattern: str | None = None
    lexicon: tuple[str, ...] | None = None

    @classmethod
    def of(cls, allow: object, pattern: object, lexicon: Entries | None) -> "Limits":
        if not (isinstance(allow, str | None) and isinstance(pattern, str | None)):
            raise UsageError("allow and pattern must be text")
        if isinstance(lexicon, str | os.PathLike):
            changed = os.path.exists(lexicon) and os.path.getmtime(lexicon)
            return cls(allow, pattern, _entries_in(Path(lexicon).absolute(), changed))
        if lexicon is None:
            return cls(allow, pattern)
        try:
            return cls(allow, pattern, tuple(filter(None, map(str.strip, lexicon))))
        except TypeError as error:
            raise UsageError("A lexicon must be a file's path or a list of texts") from error

    @property
    def permit_spelling(self) -> bool:
        return self.pattern is None and self.lexicon is None


@lru_cache(32)
def _entries_in(file: Path, _changed: float) -> tuple[str, ...]:
    return tuple(read_entries(file))


class PermittedTexts(Protocol):
    usable: NDArray[np.bool_]
    # To the usable classes, and to their letters and digits alone.
    folding: Folding
    letters: Folding

    def settled(self, free: str, confidence: float) -> str | None:
        """The answer, where the free reading gives it without a search."""

    def candidates(
        self, heads: Heads, row: int, free: str, count: int, *, every: bool
    ) -> dict[str, float]:
        """Likely texts, each with a log-prior: `count` of them if `every`, else the close ones."""

    def spelled_out(self, text: str, like: str) -> tuple[str, Tokens]:
        """An answer's characters, and the token of each."""


def _permitted_entries(entries: Iterable[str], allow: str | None, pattern: str | None) -> list[str]:
    kept = list(entries)
    if kept and allow is not None:
        kept = list(filter(expand_ranges(allow).issuperset, kept))
    if kept and pattern is not None:
        kept = list(filter(re.compile(pattern).fullmatch, kept))
    if entries and not kept:
        raise UsageError("No entry of the lexicon meets allow and pattern as well")
    return kept


class Constraint:
    def __init__(self, alphabet: Alphabet, limits: Limits) -> None:
        self._alphabet, self._doubts = alphabet, dict[str, Folding]()
        self.outside_alphabet: list[str] = []
        allow, pattern, entries = limits
        self._texts: PermittedTexts
        if entries is None or (allow, pattern) != (None, None):
            # Also beside a lexicon, so that a wrong one is named.
            self._texts = Pattern(alphabet, allow, pattern)
        if entries is not None:
            self._texts = lexicon = Lexicon(alphabet, _permitted_entries(entries, allow, pattern))
            self.outside_alphabet = lexicon.outside_alphabet

    def answer(self, heads: Heads, row: int, free: str, confidence: float) -> str:
        """The permitted text whose letters and digits fit best."""
        if (settled := self._texts.settled(free, confidence)) is not None:
            return settled
        priors = self._texts.candidates(heads, row, free, 1 + _RIVALS, every=False)
        scores = self._likelihoods(heads, row, free, priors, self._texts.letters)
        return max(priors, key=lambda text: scores[text] + priors[text])

    def alternatives(
        self, heads: Heads, row: int, free: str, first: str, count: int
    ) -> list[tuple[str, float]]:
        """`first` and then the likeliest others, each with its log-likelihood."""
        others = self._texts.candidates(heads, row, free, count + _RIVALS, every=True)
        scores = self._likelihoods(heads, row, free, {first: 0.0} | others, self._texts.folding)
        return sorted(scores.items(), key=lambda pair: (pair[0] != first, -pair[1]))[:count]

    def spelled_out(self, text: str, like: str) -> tuple[str, Tokens]:
        return self._texts.spelled_out(text, like)

    def as_printed(self, text: str, free: str, folding: Folding | None = None) -> Tokens:
        """What the image shows if `text` is right: the free reading, mended where they differ.

        The marks and the cases that `folding` ignores stay, since the decoder expects them.
        """
        target = (folding or self._texts.letters).target
        seen = self._alphabet.encode(free)
        wanted = [token for token in self.spelled_out(text, free)[1] if target[token] != END]
        places = [place for place, token in enumerate(seen) if target[token] != END]
        edits = Levenshtein.editops([target[seen[p]] for p in places], target[wanted].tolist())
        printed, places = list(seen), [*places, len(seen)]
        for edit in reversed(list(edits)):
            at, goal = places[edit.src_pos], edit.dest_pos
            printed[at : at + (edit.tag != "insert")] = wanted[goal : goal + (edit.tag != "delete")]
        return tuple(printed)

    def open_doubts(self, text: str) -> Folding:
        """Folds away the doubts that the constraint settles; those on a number's marks stay."""
        kept = VALUE_MARKS if any(map(str.isdigit, text)) else ""
        if text[:1].isalpha():
            kept = kept.rstrip("-–")
        if kept not in self._doubts:
            alphabet, usable = self._alphabet, self._texts.usable
            wanted = np.zeros_like(usable)
            wanted[alphabet.lower_case[usable & ~alphabet.is_mark]] = True
            wanted[[alphabet.token_of[mark] for mark in kept if mark in alphabet.token_of]] = True
            self._doubts[kept] = Folding(alphabet, wanted)
        return self._doubts[kept]

    def _likelihoods(
        self, heads: Heads, row: int, free: str, texts: dict[str, float], folding: Folding
    ) -> dict[str, float]:
        guesses = [(row, self.as_printed(text, free, folding)) for text in texts]
        return dict(zip(texts, heads.joint(guesses, folding).tolist(), strict=True))

"""Turns a free reading into the likeliest texts that the user permits."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nrtr_cli.alphabet import Alphabet, Tokens
from nrtr_cli.decoding.greedy import check
from nrtr_cli.decoding.lexicon import Lexicon
from nrtr_cli.decoding.patterns import Pattern, expand_ranges
from nrtr_cli.decoding.scoring import Decoded, Folding, joint_scores
from nrtr_cli.decoding.search import beam_search
from nrtr_cli.errors import UsageError
from nrtr_cli.runtime.engine import Encoding, Engine
from nrtr_cli.textfiles import tidy

# Texts that the CTC head proposes for both heads to judge, beyond those asked for.
_RIVALS = 4
_BEAM_WIDTH = 12


class Choice(NamedTuple):
    text: str
    checked: Decoded
    log_likelihood: float


def _ranked(
    engine: Engine,
    encoding: Encoding,
    texts: dict[str, Tokens],
    folding: Folding,
    first: str | None,
) -> list[Choice]:
    """Likeliest first, except that `first` leads."""
    crops = np.zeros(len(texts), int)
    checked = check(engine, encoding, crops, list(texts.values()))
    scores = joint_scores(encoding, crops, checked, folding).tolist()
    return sorted(
        map(Choice, texts, checked, scores),
        key=lambda one: (one.text != first, -one.log_likelihood),
    )


class PatternConstraint:
    """Also serves plain beam search, as the pattern that permits everything."""

    def __init__(self, alphabet: Alphabet, allow: str | None, pattern: str | None) -> None:
        self._alphabet = alphabet
        self._pattern = Pattern(alphabet, allow, pattern)
        self._folding = Folding(alphabet, self._pattern.usable)

    def settled(self, free: Decoded, confidence: float) -> str | None:
        """The answer, where the free reading already gives it."""
        return self._alphabet.decode(free.tokens) if self._pattern.accepts(free.tokens) else None

    def spelled_out(self, text: str, like: str) -> tuple[str, Tokens]:
        """An answer's characters, and the token of each."""
        return text, self._alphabet.encode(text)

    def choices(
        self,
        engine: Engine,
        encoding: Encoding,
        free: Decoded,
        count: int,
        first: str | None = None,
    ) -> list[Choice]:
        found = beam_search(
            engine,
            encoding,
            self._pattern,
            self._folding,
            count=count + _RIVALS,
            width=count + _BEAM_WIDTH,
            longest=max(len(free.tokens), self._pattern.shortest) + 16,
        )
        if self._pattern.accepts(free.tokens):
            found.append(free.tokens)
        if first is not None:
            found.append(self._alphabet.encode(first))
        texts = {self._alphabet.decode(tokens): tokens for tokens in found}
        return _ranked(engine, encoding, texts, self._folding, first)[:count]


class LexiconConstraint:
    def __init__(self, alphabet: Alphabet, entries: Iterable[str], folding: Folding) -> None:
        self._alphabet, self._folding = alphabet, folding
        self.lexicon = Lexicon(alphabet, entries)

    def settled(self, free: Decoded, confidence: float) -> str | None:
        """The answer, where the free reading is an entry and likelier than all other texts."""
        key, text = self._folding.tokens(free.tokens), self._alphabet.decode(free.tokens)
        spellings = self.lexicon.spellings(key, text)
        fits = spellings and (key or spellings[0] == text)
        return spellings[0] if fits and confidence > 0.5 else None

    def spelled_out(self, text: str, like: str) -> tuple[str, Tokens]:
        return tidy(text), self.lexicon.as_written(text, like)

    def choices(
        self,
        engine: Engine,
        encoding: Encoding,
        free: Decoded,
        count: int,
        first: str | None = None,
    ) -> list[Choice]:
        like = self._alphabet.decode(free.tokens)
        keys = self.lexicon.shortlist(
            engine, encoding, self._folding, count + _RIVALS, every=count > 1
        )
        keys.append(self._folding.tokens(free.tokens))
        entries = [entry for key in keys for entry in self.lexicon.spellings(key, like)[:1]]
        entries += [] if first is None else [first]
        texts = {entry: self.lexicon.as_written(entry, like) for entry in entries}
        return _ranked(engine, encoding, texts, self._folding, first)[:count]


Constraint = PatternConstraint | LexiconConstraint


def permitted_entries(entries: list[str], allow: str | None, pattern: str | None) -> list[str]:
    """The entries of a lexicon that also meet the other constraints."""
    kept = entries
    if allow is not None:
        kept = list(filter(expand_ranges(allow).issuperset, kept))
    if pattern is not None:
        kept = list(filter(re.compile(pattern).fullmatch, kept))
    if entries and not kept:
        raise UsageError("No entry of the lexicon meets allow and pattern as well")
    return kept

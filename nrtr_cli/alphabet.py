"""The mapping between characters and the network's classes."""

import re
import string
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

# Class 0 starts and ends the decoder's text, and is the CTC head's blank.
END = 0

# The class of every character that the alphabet lacks.
UNKNOWN = "\ufffd"
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"

PAPER_CHARACTERS = string.ascii_lowercase + string.digits + " "
LATIN_CHARACTERS = (
    "".join(map(chr, range(0x20, 0x7F)))
    + "".join(filter(str.isalpha, map(chr, range(0xA0, 0x100))))
    + "€£¥°"
    # Latin Extended-A, less the forms that Unicode spells with other letters, such as ĳ.
    + "".join(c for c in map(chr, range(0x100, 0x180)) if unicodedata.is_normalized("NFKC", c))
    + "ȘșȚț‘’‚“”„«»‹›–—…•◦▪·¡¿§¶†©®™±×÷≤≥≈≠→←½¼¾¢₹₽₺₩₪₫₴₱₦"
    + SUPERSCRIPTS
    + UNKNOWN
)

Tokens = tuple[int, ...]


@dataclass(frozen=True)
class Alphabet:
    characters: str

    @cached_property
    def token_of(self) -> dict[str, int]:
        return {character: token for token, character in enumerate(self.characters, start=1)}

    @property
    def classes(self) -> int:
        return len(self.characters) + 1

    @cached_property
    def has_capitals(self) -> bool:
        return self.characters != self.characters.lower()

    def in_own_case(self, text: str) -> str:
        """The label that teaches `text` to a model with this alphabet."""
        return text if self.has_capitals else text.lower()

    def encode(self, text: str) -> Tokens:
        return tuple(self.token_of[character] for character in text)

    def decode(self, tokens: Iterable[int]) -> str:
        return "".join(self.characters[token - 1] for token in tokens)

    def missing(self, text: str) -> set[str]:
        return set(text).difference(self.token_of)

    def additions(self, characters: Iterable[str]) -> str:
        """What the alphabet must gain to spell these."""
        missing = self.missing(self.in_own_case("".join(characters)))
        return "".join(sorted(filter(str.isprintable, missing)))

    @cached_property
    def lower_case(self) -> NDArray[np.int64]:
        """For each class, the class of its lower-case form, or itself."""
        pairs = self.token_of.items()
        return np.array([END, *(self.token_of.get(c.lower(), token) for c, token in pairs)])

    @cached_property
    def is_lower_case(self) -> NDArray[np.bool_]:
        """For each class, whether it is its own lower-case form."""
        own: NDArray[np.bool_] = self.lower_case == np.arange(self.classes)
        return own

    @cached_property
    def is_mark(self) -> NDArray[np.bool_]:
        """For each class, whether it is punctuation, a symbol or the space."""
        return np.array([False, *(not c.isalnum() and c != UNKNOWN for c in self.characters)])


def plain_form(character: str) -> str:
    """The ASCII letter or digit that a character is made from, as ł is from l; else itself."""
    name = unicodedata.name(character, "")
    if letter := re.match(r"LATIN (SMALL|CAPITAL) LETTER (?:DOTLESS )?(\w)\b", name):
        return letter[2].lower() if letter[1] == "SMALL" else letter[2]
    return str(SUPERSCRIPTS.index(character)) if character in SUPERSCRIPTS else character


def pad_tokens(texts: Sequence[Tokens]) -> NDArray[np.int64]:
    """One row a text, each followed by at least one END."""
    rows = np.full((len(texts), max(map(len, texts), default=0) + 1), END, np.int64)
    for row, text in zip(rows, texts, strict=True):
        row[: len(text)] = text
    return rows

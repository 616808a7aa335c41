"""The words that a model knows."""

import re
from pathlib import Path

import msgspec

from nrtr_cli.errors import UsageError

# Shorter ones are too often initials or units.
WORD = re.compile(r"[^\W\d_]{3,}")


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

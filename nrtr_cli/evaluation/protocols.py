"""What counts as the same text."""

import re
from enum import StrEnum

from nrtr_cli.textfiles import tidy, unaccented

# Not the alphabet's constant, which would load NumPy for `nrtr --help`.
_LOWERED_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


class Protocol(StrEnum):
    STANDARD = "standard"
    CASELESS = "caseless"
    EXACT = "exact"

    @property
    def description(self) -> str:
        return {
            Protocol.STANDARD: "0-9 and a-z only, case ignored",
            Protocol.CASELESS: "punctuation and spaces count, case ignored",
            Protocol.EXACT: "case, punctuation and spaces count",
        }[self]

    def normalize(self, text: str) -> str:
        if self is Protocol.STANDARD:
            # The benchmarks label é as e. Other scripts stay, or any reading of them would count
            # as right.
            plain = unaccented(text).lower().translate(_LOWERED_DIGITS)
            return re.sub("[\x80-\u036f]", "", "".join(filter(str.isalnum, plain)))
        return tidy(text) if self is Protocol.EXACT else tidy(text).lower()

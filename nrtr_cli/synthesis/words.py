"""Word lists to draw text from."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from random import Random

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.errors import UsageError
from nrtr_cli.textfiles import read_entries, tidy

_LATIN_1_LANGUAGES = ("de", "es", "fr", "it", "pt", "nl", "sv", "da", "is", "fi", "id")


class Vocabulary:
    """Words to sample; `skew` above 0 favours the earlier ones."""

    def __init__(self, words: Sequence[str], skew: float) -> None:
        self.words = words
        self._cumulative = list(accumulate((rank + 150) ** -skew for rank in range(len(words))))

    def pick(self, rng: Random) -> str:
        return rng.choices(self.words, cum_weights=self._cumulative)[0]


def vocabularies(word_list: str | None, alphabet: Alphabet) -> tuple[Vocabulary, Vocabulary]:
    """The main words, and foreign ones that exercise the accented letters."""

    def writable(word: str) -> bool:
        return not alphabet.missing(alphabet.in_own_case(word))

    if word_list is not None:
        words = list(filter(writable, map(tidy, read_entries(Path(word_list)))))
        if not words:
            raise UsageError(f"{word_list} has no word that the model's alphabet can spell")
        return Vocabulary(words, 0), Vocabulary(words, 0)

    import wordfreq  # slow to import

    def frequent(language: str, count: int, size: str) -> list[str]:
        bands = wordfreq.get_frequency_list(language, size)
        words = [word for band in bands for word in band][:count]
        return [w for w in words if len(w) > 1 and w.replace("'", "").isalpha() and writable(w)]

    english = frequent("en", 120_000, "large")
    foreign = [word for code in _LATIN_1_LANGUAGES for word in frequent(code, 12_000, "small")]
    accented = [word for word in foreign if not word.isascii()]
    # wordfreq folds ß to ss.
    sharp = [word.replace("ss", "ß") for word in foreign[:12_000] if "ss" in word]
    return Vocabulary(english, 1.0), Vocabulary(foreign + 3 * accented + sharp, 0)

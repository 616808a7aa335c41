"""Word lists to draw text from."""

from collections.abc import Sequence
from itertools import accumulate, chain, islice
from pathlib import Path
from random import Random

import wordfreq

from nrtr_cli.alphabet import UNKNOWN, Alphabet
from nrtr_cli.errors import UsageError
from nrtr_cli.textfiles import read_entries, tidy

# A language stands as often as its letters need practice. sh is Serbo-Croatian.
_EUROPEAN = "de de es fr fr it pt nl sv da is fi ca id pl pl pl cs cs cs tr tr tr sk sl hu hu ro ro"
_EUROPEAN += " lt lv sh"
_OTHER_SCRIPTS = "ru ru ru ru uk bg el el el zh zh ja ko ar he vi"
# The wordfreq lists that are read, as language and size.
WORDFREQ_LISTS = {("en", "large")} | {(c, "small") for c in f"{_EUROPEAN} {_OTHER_SCRIPTS}".split()}
_TURKISH_CAPITALS = str.maketrans("i", "İ")


class Vocabulary:
    """Words to sample, the commonest first if `ranked`."""

    def __init__(self, words: Sequence[str], *, ranked: bool, language: str = "") -> None:
        self._words, self._language = words, language
        ranks = range(len(words))
        # In running text, frequency follows Zipf's law; signs have fewer of the commonest words.
        self._alone = list(accumulate(1 / (rank + 150) for rank in ranks)) if ranked else None
        self._running = list(accumulate(1 / (rank + 6) for rank in ranks)) if ranked else None

    def pick(self, rng: Random, *, running: bool = False) -> str:
        return rng.choices(self._words, cum_weights=self._running if running else self._alone)[0]

    def upper(self, word: str) -> str:
        return (word.translate(_TURKISH_CAPITALS) if self._language == "tr" else word).upper()

    def capitalize(self, word: str) -> str:
        return self.upper(word[:1]) + word[1:]


class Languages:
    """The user's words, or else wordfreq's lists, each read when it is first needed."""

    def __init__(self, word_list: str | None, alphabet: Alphabet) -> None:
        self._alphabet = alphabet
        self._lists: dict[str, Vocabulary] = {}
        self._has_own_words = word_list is not None
        if word_list is None:
            self.main = self._frequent("en")
            return
        words = list(filter(self._is_writable, map(tidy, read_entries(Path(word_list)))))
        if not words:
            raise UsageError(f"{word_list} has no word that the model's alphabet can spell")
        self.main = Vocabulary(words, ranked=False)

    def european(self, rng: Random) -> Vocabulary:
        return self.main if self._has_own_words else self._frequent(rng.choice(_EUROPEAN.split()))

    def other_script(self, rng: Random) -> Vocabulary:
        if UNKNOWN not in self._alphabet.token_of:
            return self.main
        return self._frequent(rng.choice(_OTHER_SCRIPTS.split()))

    def _is_writable(self, word: str) -> bool:
        return not self._alphabet.missing(self._alphabet.in_own_case(word))

    def _frequent(self, language: str) -> Vocabulary:
        if language not in self._lists:
            size, count = ("large", 120_000) if language == "en" else ("small", 15_000)
            listed = islice(chain.from_iterable(wordfreq.get_frequency_list(language, size)), count)
            words = [word for word in listed if word.replace("'", "").isalpha()]
            if language in _OTHER_SCRIPTS.split():
                words = [word for word in words if max(word) >= "\u0370"]
            else:
                # wordfreq folds ß to ss.
                sharp = [w.replace("ss", "ß") for w in words if "ss" in w and language == "de"]
                words = list(filter(self._is_writable, words + sharp))
            self._lists[language] = Vocabulary(words, ranked=True, language=language)
        return self._lists[language]

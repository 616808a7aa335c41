"""Running text: stretches of real passages, and sentences made of random words."""

from collections.abc import Mapping
from itertools import accumulate
from pathlib import Path
from random import Random

from nrtr_cli.errors import UsageError
from nrtr_cli.synthesis import patterns
from nrtr_cli.synthesis.words import Vocabulary
from nrtr_cli.textfiles import read_lines

QUOTES = ('""', '""', '""', "''", "“”", "“”", "‘’", "„“", "„”", "‚‘", "«»", "»«", "‹›")
BULLETS = "••••••●◦▪-–*>→"
_LIST_MARKS = ("i", "ii", "iii", "iv", "v", "a", "b", "c", "d", "l", "s", "I", "II")
# Narrow enough to be lost, doubled or taken for one another.
_NARROW_LETTERS, _OPENINGS, _CLOSINGS = "ijltfrI1", "(([{'\"-_.`", "))]}'\",.:_`"


def _passages(file: Path) -> list[str]:
    return list(filter(None, map(str.strip, read_lines(file))))


class Corpus:
    """Text files with one passage a line; a folder's files share its weight equally."""

    def __init__(self, sources: Mapping[str, float]) -> None:
        self._passages: list[str] = []
        weights = []
        for source, share in sources.items():
            files = sorted(Path(source).rglob("*.txt")) if Path(source).is_dir() else [Path(source)]
            if not (texts := list(filter(None, map(_passages, files)))):
                raise UsageError(f"No text in {source}")
            for passages in texts:
                self._passages += passages
                weight = share / len(texts) / sum(map(len, passages))
                weights += [weight * len(passage) for passage in passages]
        self._cumulative = list(accumulate(weights))

    def __bool__(self) -> bool:
        return bool(self._passages)

    def stretch(self, rng: Random, length: int) -> str:
        """Whole words of one passage, of about `length` characters."""
        (passage,) = rng.choices(self._passages, cum_weights=self._cumulative)
        start = passage.rfind(" ", 0, rng.randint(0, max(0, len(passage) - length // 2))) + 1
        end = passage.find(" ", start + length)
        return passage[start : end if end > 0 else None]


def _marks(rng: Random, choices: str) -> str:
    """As code crowds them around a name, often twice the same."""
    return "".join(
        mark * rng.choice((1, 1, 2)) for mark in rng.choices(choices, k=rng.randrange(3))
    )


def _marked(rng: Random, words: Vocabulary, word: str) -> str:
    """A word with what running text puts around it, or a number in its place."""
    other = words.pick(rng, running=True)
    opening, closing = tuple(rng.choice((*QUOTES, "()", "()", "()", "()", "()", "[]")))
    gap = " " * (opening == "«" and rng.random() < 0.5)
    numeral = rng.choice((patterns.number, patterns.quantity, patterns.decimal, patterns.price))
    forms = {
        opening + gap + rng.choice((word, f"{word} {other}")) + gap + closing: 6,
        word + rng.choice(("-", "-", "-", "/", "—", " — ", " – ", " - ", " & ", " · ")) + other: 5,
        word + rng.choice(("’s", "'s", "’")): 1.5,
        rng.choice("ldnsjL") + rng.choice("'’") + word: 1,
        f"({rng.choice((*_LIST_MARKS, patterns.digits(rng, 1)))}) {word}": 1.5,
        rng.choice(("({})", "({})", "[{}]", "{})")).format(rng.choice(_NARROW_LETTERS)): 2,
        _marks(rng, _OPENINGS) + word + _marks(rng, _CLOSINGS): 3,
        numeral(rng): 4,
        patterns.formula(rng): 1.5,
        word + rng.choice(("™", "®", "©", "†", "*", "…", "...", patterns.raised(rng))): 2,
        words.upper(word): 2,
        rng.choice(("¿{}?", "¡{}!", "{} :", "{} !", "{} ?", "{} ;")).format(word): 1,
    }
    return rng.choices(list(forms), list(forms.values()))[0]


def _with_a_double(rng: Random, word: str) -> str:
    letter = rng.choice(_NARROW_LETTERS)
    return word.replace(letter, 2 * letter, 1) if 2 * letter not in word else word


def sentences(rng: Random, words: Vocabulary, length: int) -> str:
    parts, begins, titled = [], rng.random() < 0.5, rng.random() < 0.1
    if rng.random() < 0.12:
        parts.append(rng.choice((*BULLETS, "©", "§", f"{rng.randint(1, 20)}.")))
    while True:
        word = words.pick(rng, running=True)
        if rng.random() < 0.1:
            word = _with_a_double(rng, word)
        if begins or titled or rng.random() < 0.07:
            word = words.capitalize(word)
        if rng.random() < 0.13:
            word = _marked(rng, words, word)
        mark = rng.choice(",,,,,,,.....:;?!") if rng.random() < 0.16 else ""
        parts.append(word + mark)
        begins = mark in (".", "?", "!")
        if sum(map(len, parts)) + len(parts) >= length:
            break
    text = " ".join(parts) + "-" * (not mark and rng.random() < 0.04)
    return words.upper(text) if rng.random() < 0.05 else text

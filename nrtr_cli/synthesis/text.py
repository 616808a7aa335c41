"""What to write."""

from collections.abc import Callable
from itertools import accumulate, permutations
from random import Random

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.synthesis import patterns
from nrtr_cli.synthesis.words import vocabularies
from nrtr_cli.textfiles import unaccented

LONGEST_WORD = 30
LONGEST_LINE = 50

_DOMAINS = "com com com com org net co.uk de io edu gov com.au info fr"
_STREETS = "Street St. St Road Rd Rd. Avenue Ave Lane Drive Blvd Way Square Place"
_SMALL_WORDS = ("a", "I", "the", "of", "and", "to", "in", "no.", "on", "up", "is", "at")
_ENCLOSURES = ("()", "()", "()", "[]", '""', '""', "''", "<>", "{}", "**", "--")
_PAIRS = "i:l i:j l:t m:rn m:n e:c o:a u:v h:b n:h f:t g:q e:f o:d u:o p:r c:g"
_LOOK_ALIKES = [(a, b) for pair in _PAIRS.split() for a, b in permutations(pair.split(":"))]


def _any_case(rng: Random) -> Callable[[str], str]:
    return rng.choices((str.upper, str.capitalize, str), (0.5, 0.28, 0.22))[0]


class TextSource:
    def __init__(self, alphabet: Alphabet, word_list: str | None) -> None:
        self._alphabet = alphabet
        self._words, self._foreign = vocabularies(word_list, alphabet)
        self._visible = alphabet.characters.replace(" ", "")
        letters = ((unaccented(c), c) for c in alphabet.characters if c.islower())
        self._accents = [(plain, letter) for plain, letter in letters if plain != letter]
        # Each kind of item with its weight in scenes and in print.
        kinds: list[tuple[Callable[[Random], str], float, float]] = [
            (self.word, 73, 42),
            (self._marked_word, 6, 13),
            (self._two_words, 2.5, 5),
            (self._letters, 4, 4),
            (self._any_characters, 1.5, 2),
            (self._internet_address, 1.2, 1.5),
            (patterns.number, 6, 6),
            (patterns.quantity, 1.2, 3),
            (patterns.price, 1.5, 12),
            (patterns.rate, 0.1, 2),
            (patterns.date, 0.4, 3),
            (patterns.time_of_day, 0.6, 2.5),
            (patterns.phone, 0.8, 2),
            (patterns.code, 1.5, 5),
            (patterns.runs, 0.6, 4),
        ]
        self._kinds = [kind for kind, _, _ in kinds]
        self._scene_weights = list(accumulate(weight for _, weight, _ in kinds))
        self._print_weights = list(accumulate(weight for _, _, weight in kinds))

    def item(self, rng: Random, printed: bool) -> str:
        """One word, number or code."""
        weights = self._print_weights if printed else self._scene_weights
        return self._fit(rng.choices(self._kinds, cum_weights=weights)[0](rng), LONGEST_WORD)

    def line(self, rng: Random, printed: bool) -> str:
        """Several items with spaces between them."""
        length = min(rng.randint(4, LONGEST_LINE), rng.randint(4, LONGEST_LINE + 10))
        case = _any_case(rng)
        parts = [self._street_address(rng, case)] if rng.random() < 0.08 else []
        while len(parts) < 2 or sum(map(len, parts)) + len(parts) < length - 3:
            chance = rng.random()
            if chance < 0.5:
                parts.append(case(self._plain_word(rng)) + self._line_mark(rng))
            elif chance < 0.56:
                parts.append(case(rng.choice(_SMALL_WORDS)))
            elif chance < 0.64:
                parts.append(rng.choice(":::::&&--/@#*=+|x!"))
            elif chance < 0.66:
                parts.append(f"({case(self._plain_word(rng))} {self.item(rng, printed)})")
            else:
                parts.append(self.item(rng, printed))
        return self._fit(" ".join(parts), LONGEST_LINE)

    def word(self, rng: Random) -> str:
        return _any_case(rng)(self._plain_word(rng))

    def _fit(self, text: str, longest: int) -> str:
        known = self._alphabet.token_of
        folded = self._alphabet.in_own_case(text)
        kept = "".join(c for c, f in zip(text, folded, strict=False) if f in known)
        return " ".join(kept[:longest].split()) or self._visible[0]

    def _plain_word(self, rng: Random) -> str:
        chance = rng.random()
        if chance < 0.06:
            return self._foreign.pick(rng)
        word = self._words.pick(rng)
        if chance < 0.13:
            # Names and brands are pronounceable but in no dictionary.
            other = self._foreign.pick(rng) if chance < 0.09 else self._words.pick(rng)
            return word[: rng.randint(2, 5)] + other[-rng.randint(1, 5) :]
        if chance < 0.16:
            cut = rng.randint(2, 6)
            return word[:cut] if chance < 0.15 else word[-cut:]
        return self._misspelled(rng, word) if chance < 0.19 else word

    def _misspelled(self, rng: Random, word: str) -> str:
        """Teaches the model to look at each letter, rare accents included."""
        swaps = self._accents if self._accents and rng.random() < 0.45 else _LOOK_ALIKES
        present = [(old, new) for old, new in swaps if old in word]
        return word.replace(*rng.choice(present), 1) if present else word

    def _marked_word(self, rng: Random) -> str:
        case = _any_case(rng)
        word, other = case(self._plain_word(rng)), case(self._plain_word(rng))
        opening, closing = tuple(rng.choice(_ENCLOSURES))
        forms = (
            word + rng.choice("....,,,,:::!!?;*-)"),
            word + rng.choice(("'s", "'s", "...")).replace("s", "S" if word.isupper() else "s"),
            opening + word + closing,
            rng.choice("#@(*-\"'&") + word,
            word[:8] + rng.choice("---//&._+:,") + other[: rng.randint(1, 8)],
            word[:7] + other[:7],
            f"{word[:8]}({rng.choice((other[:3], patterns.quantity(rng)))})",
            word[:8] + rng.choice(("", "", ":", "#", ".", "-")) + patterns.number(rng),
        )
        return rng.choices(forms, (8, 2.5, 2, 1.2, 3.5, 3.5, 0.8, 1.5))[0]

    def _two_words(self, rng: Random) -> str:
        """Short, as on a button, where a space is hardest to tell."""
        words = [
            self._plain_word(rng)[:6],
            rng.choice((self._plain_word(rng)[:5], rng.choice(_SMALL_WORDS))),
        ]
        rng.shuffle(words)
        return _any_case(rng)(" ".join(words))

    @staticmethod
    def _line_mark(rng: Random) -> str:
        return rng.choice(",,,...::") if rng.random() < 0.15 else ""

    @staticmethod
    def _letters(rng: Random) -> str:
        letters = patterns.fill(rng, "A" * rng.choice((1, 1, 2, 2, 3, 3, 3, 4, 5, 7)))
        if rng.random() < 0.1:
            return ".".join(letters[:4]) + rng.choice((".", ""))
        return letters if rng.random() < 0.75 else letters.lower()

    def _any_characters(self, rng: Random) -> str:
        characters = rng.choices(self._visible, k=rng.randint(1, 8))
        if rng.random() < 0.5:
            return "".join(characters)
        # Between letters, a mark's size and height can be told.
        word, place = self.word(rng), rng.randint(0, 5)
        return word[:place] + characters[0] + word[place:]

    def _internet_address(self, rng: Random) -> str:
        first, second = self._words.pick(rng), self._words.pick(rng)
        host = f"{first}{rng.choice(('', second))}"[:14] + "." + rng.choice(_DOMAINS.split())
        forms = (host, f"www.{host}", f"www.{host}", f"{second}@{host}", f"{host}/{second}")
        text = rng.choice((*forms, rng.choice(("http://", "https://")) + host))
        return text.upper() if rng.random() < 0.2 else text

    def _street_address(self, rng: Random, case: Callable[[str], str]) -> str:
        street = f"{case(self._plain_word(rng))} {case(rng.choice(_STREETS.split()))}"
        return f"{patterns.number(rng)}{rng.choice(('', '', ',', 'A'))} {street},"

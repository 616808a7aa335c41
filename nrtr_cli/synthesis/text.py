"""What to write."""

import re
from collections.abc import Callable, Mapping
from enum import IntEnum
from itertools import accumulate, permutations
from random import Random

from nrtr_cli.alphabet import UNKNOWN, Alphabet, plain_form
from nrtr_cli.synthesis import patterns, prose
from nrtr_cli.synthesis.words import Languages, Vocabulary

LONGEST_WORD = 36
LONGEST_LINE = 50
LONGEST_PROSE = 120

_DOMAINS = "com com com com org net co.uk de io edu gov com.au info fr"
_STREETS = "Street St. St Road Rd Rd. Avenue Ave Lane Drive Blvd Way Square Place"
_SUFFIXES = "txt py js html json png pdf log conf c h tar.gz exe md"
_KEYS = "Ctrl Alt Shift Cmd Esc Tab Del"
_SMALL_WORDS = ("a", "I", "the", "of", "and", "to", "in", "no.", "on", "up", "is", "at")
_ENCLOSURES = (*["()"] * 6, "[]", "[]", "<>", "{}", "**", "--", *prose.QUOTES)
_PAIRS = "i:l i:j l:t m:rn m:n e:c o:a u:v h:b n:h f:t g:q e:f o:d u:o p:r c:g"
_LOOK_ALIKES = [(a, b) for pair in _PAIRS.split() for a, b in permutations(pair.split(":"))]
# Drawn as the first, and read as the second.
_READ_AS = {"−": "-", "μ": "µ", "●": "•"}
# Beside a Greek letter, μ is one of them.
_GREEK_MU = re.compile("(?<=[Ά-ώ])μ|μ(?=[Ά-ώ])")
RARE_SYMBOLS = "∑∏√∞∫∂≡⊂∈∀∃♠♣♥♦★☆☎✓✗☺♪♫⚠☀☂✂✈⌘⇒⇔↑↓↔▲▼►◄⅓⅔⅛‰¬¤"
# A word made only of these cannot be told from a Latin one.
_LIKE_LATIN = set("АВЕКМНОРСТХУІЈЅЗаеорсухіјѕΑΒΕΖΗΙΚΜΝΟΡΤΥΧονμόÓ")


class Medium(IntEnum):
    SCENE = 0
    RECEIPT = 1
    PAGE = 2  # or a screen


def _any_case(rng: Random, words: Vocabulary | None = None) -> Callable[[str], str]:
    cases = (words.upper, words.capitalize, str) if words else (str.upper, str.capitalize, str)
    return rng.choices(cases, (0.5, 0.28, 0.22))[0]


class TextSource:
    """Gives text as it is drawn; `label` turns that into what the model should read."""

    def __init__(
        self, alphabet: Alphabet, word_list: str | None, passages: Mapping[str, float] = {}
    ) -> None:
        self._alphabet = alphabet
        self._languages, self._corpus = Languages(word_list, alphabet), prose.Corpus(passages)
        self._words = self._languages.main
        self._visible = alphabet.characters.replace(" ", "").replace(UNKNOWN, "")
        letters = ((plain_form(c), c) for c in alphabet.characters if c.islower())
        self._accents = [(plain, letter) for plain, letter in letters if plain != letter]
        # Each kind of item with its weight in each medium.
        kinds: dict[Callable[[Random], str], tuple[float, float, float]] = {
            self.word: (69, 36, 6),
            self._european_word: (4, 4, 13),
            self._other_script: (2.2, 2, 7),
            self._marked_word: (6, 13, 9),
            self._two_words: (4.5, 5, 2),
            self._phrase: (0, 2, 14),
            self._letters: (4, 4, 2),
            self._any_characters: (1.2, 2, 3),
            self._lone_mark: (0, 0.6, 1),
            self._internet_address: (1.2, 1.5, 2),
            self._identifier: (0, 1, 6),
            patterns.number: (6, 6, 2),
            patterns.quantity: (1.2, 3, 3),
            patterns.price: (1.5, 11, 4),
            patterns.signed: (0.5, 5, 11),
            patterns.raised_cents: (0.4, 0.5, 2),
            patterns.formula: (0.4, 2, 11),
            patterns.digit_groups: (0.1, 1, 3),
            patterns.hexadecimal: (0, 0.5, 3),
            patterns.rate: (0.1, 2, 0.3),
            patterns.date: (0.4, 3, 1.2),
            patterns.time_of_day: (0.6, 2.5, 0.7),
            patterns.phone: (0.8, 2, 0.7),
            patterns.code: (1.5, 5, 3),
            patterns.runs: (0.6, 4, 1.5),
        }
        self._kinds = list(kinds)
        self._weights = [list(accumulate(row[m] for row in kinds.values())) for m in Medium]

    def item(self, rng: Random, medium: Medium) -> str:
        """One word, number or code."""
        (kind,) = rng.choices(self._kinds, cum_weights=self._weights[medium])
        return self._fit(kind(rng), LONGEST_WORD)

    def line(self, rng: Random, medium: Medium) -> str:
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
                parts.append(f"({case(self._plain_word(rng))} {self.item(rng, medium)})")
            else:
                parts.append(self.item(rng, medium))
        return self._fit(" ".join(parts), LONGEST_LINE)

    def page_line(self, rng: Random) -> str:
        chance = rng.random()
        if chance < 0.08:
            text = self.line(rng, Medium.PAGE)
        elif chance < 0.1:
            # A form's blank, or a line of a table of contents.
            rule = rng.choice(("_", ".", ".", ". ", "-")) * rng.randint(3, 14)
            gaps = rng.choices(("", " "), k=2)
            text = f"{self._phrase(rng)}{gaps[0]}{rule}{gaps[1]}{patterns.number(rng)}"
        else:
            text = self._running_text(rng, round(rng.triangular(20, LONGEST_PROSE - 10, 40)))
        return self._fit(text, LONGEST_PROSE)

    def passport_line(self, rng: Random) -> str:
        names = [self._plain_word(rng) for _ in range(rng.randint(2, 4))]
        plain = ["".join(filter(str.isalpha, map(plain_form, name))) for name in names]
        return self._fit(patterns.passport_line(rng, plain), LONGEST_LINE)

    def stack(self, rng: Random) -> str:
        """What is written downwards on a sign, a spine or a container."""
        if rng.random() < 0.35:
            return self._fit(patterns.fill(rng, "A" * rng.randrange(5) + "9" * rng.randint(2, 7)))
        word = self._plain_word(rng)[:12].ljust(3, "s")
        return self._fit(word.upper() if rng.random() < 0.9 else word.capitalize())

    def word(self, rng: Random) -> str:
        return _any_case(rng)(self._plain_word(rng))

    def label(self, text: str) -> str:
        known, spelled = self._alphabet.token_of, self._alphabet.in_own_case(text)
        if "μ" not in known:
            spelled = _GREEK_MU.sub(UNKNOWN, spelled)
        read = (c if c in known else _READ_AS.get(c, c) for c in spelled)
        return "".join(c if c in known else UNKNOWN for c in read)

    def can_teach(self, text: str) -> bool:
        return all(map(self._is_teachable, text))

    def _is_teachable(self, character: str) -> bool:
        known = self._alphabet.token_of
        if (label := self.label(character)) != UNKNOWN and label in known:
            return True
        # Many other characters look like known ones, and must not be taught as unknown.
        is_foreign = character.isalpha() and "\u0370" <= character < "\ufb00"
        return UNKNOWN in known and (is_foreign or character in RARE_SYMBOLS)

    def _fit(self, text: str, longest: int = LONGEST_WORD) -> str:
        known = self._alphabet.token_of
        kept = "".join(c for c in text if (c in known and c != UNKNOWN) or self._is_teachable(c))
        return " ".join(kept[:longest].split()) or self._visible[0]

    def _running_text(self, rng: Random, length: int) -> str:
        if self._corpus and rng.random() < 0.5:
            return self._corpus.stretch(rng, length)
        chance = rng.random()
        if chance < 0.025:
            return prose.sentences(rng, self._languages.other_script(rng), length // 2)
        words = self._words if chance < 0.35 else self._languages.european(rng)
        return prose.sentences(rng, words, length)

    def _phrase(self, rng: Random) -> str:
        return self._running_text(rng, rng.randint(3, 20))

    def _plain_word(self, rng: Random) -> str:
        chance = rng.random()
        if chance < 0.04:
            return self._languages.european(rng).pick(rng)
        word = self._words.pick(rng)
        if chance < 0.11:
            # Names and brands are pronounceable but in no dictionary.
            other = (self._languages.european(rng) if chance < 0.07 else self._words).pick(rng)
            return word[: rng.randint(2, 5)] + other[-rng.randint(1, 5) :]
        if chance < 0.14:
            cut = rng.randint(2, 6)
            return word[:cut] if chance < 0.13 else word[-cut:]
        return _misspelled(rng, word, _LOOK_ALIKES) if chance < 0.16 else word

    def _european_word(self, rng: Random) -> str:
        words = self._languages.european(rng)
        word = max((words.pick(rng) for _ in range(4)), key=lambda one: not one.isascii())
        if rng.random() < 0.2:
            word = _misspelled(rng, word, self._accents)
        return _any_case(rng, words)(word)

    def _other_script(self, rng: Random) -> str:
        if rng.random() < 0.1:
            symbol = rng.choice(RARE_SYMBOLS) + rng.choice(("", " "))
            return symbol + rng.choice((self.word, patterns.number))(rng)
        words = self._languages.other_script(rng)
        word = _any_case(rng, words)(words.pick(rng))
        if _LIKE_LATIN.issuperset(word):
            return self.word(rng)
        # Digits beside right-to-left letters would be drawn in another order.
        if rng.random() < 0.15 and not "\u0590" <= word[0] < "\u0700":
            return patterns.number(rng) + rng.choice(("", " ")) + word
        return word

    def _identifier(self, rng: Random) -> str:
        parts = [self._plain_word(rng)[:9] for _ in range(rng.randint(1, 3))]
        snake = "_".join(parts + [patterns.number(rng)] * (rng.random() < 0.25))
        file = f"{snake}.{rng.choice(_SUFFIXES.split())}"
        forms = (
            snake,
            snake.upper(),
            rng.choice(
                ("__{}__", "__{}__", "_{}", "__{}", "{}_", "--{}", ".{}", "{}()", "${}")
            ).format(parts[0]),
            file,
            rng.choice(("/", "~/", "./", "../", "")) + "/".join(parts),
            patterns.fill(rng, "A:\\") + "\\".join(map(str.capitalize, parts)),
            parts[0] + "".join(map(str.capitalize, parts[1:])),
            "+".join([*rng.sample(_KEYS.split(), rng.randint(1, 2)), patterns.fill(rng, "A")]),
        )
        return rng.choices(forms, (2, 2, 3, 1, 1, 0.5, 1, 0.3))[0]

    @staticmethod
    def _lone_mark(rng: Random) -> str:
        return rng.choice("---—+*/=%&#@$€£?!:<>|()×§•→")

    def _marked_word(self, rng: Random) -> str:
        case = _any_case(rng)
        word, other = case(self._plain_word(rng)), case(self._plain_word(rng))
        opening, closing = tuple(rng.choice(_ENCLOSURES))
        forms = (
            word + rng.choice("....,,,,:::!!?;*-)"),
            word
            + rng.choice(("'s", "'s", "'s", "...")).replace("s", "S" if word.isupper() else "s"),
            opening + word + closing,
            rng.choice("#@(*-\"'&") + word,
            word[:8] + rng.choice("---//&._+:,") + other[: rng.randint(1, 8)],
            word[:7] + other[:7],
            f"{word[:8]}({rng.choice((other[:3], patterns.quantity(rng)))})",
            word[:8] + rng.choice(("", "", ":", "#", ".", "-")) + patterns.number(rng),
            word + rng.choice(("™", "™", "®", "®", "©", "…", "†", patterns.raised(rng, 1))),
            rng.choice((*prose.BULLETS, "©", "←")) + " " + word,
            rng.choice(("¿{}?", "¡{}!")).format(word),
        )
        return rng.choices(forms, (8, 2.5, 2.5, 1.2, 3.5, 3.5, 0.8, 1.5, 2, 0.8, 0.3))[0]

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


def _misspelled(rng: Random, word: str, swaps: list[tuple[str, str]]) -> str:
    """Teaches the model to look at each letter, rare accents included."""
    present = [(old, new) for old, new in swaps if old in word]
    return word.replace(*rng.choice(present), 1) if present else word

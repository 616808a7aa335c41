"""Text that is not a word: numbers, dates, codes. No template holds a fixed digit."""

import string
from random import Random

_MONTHS = "January February March April May June July August September October November December"
_UNITS = (
    "% " * 8 + "kg g ml L oz lb cm mm m km mph °C °F ° GB MB V W pcs x X th st nd rd K M /kg mg"
)
_CURRENCIES = "$ $ $ $ € € £ £ ¥ Rs. USD EUR kr RM S$ R$"


def digits(rng: Random, count: int) -> str:
    return "".join(rng.choices(string.digits, k=count))


def fill(rng: Random, template: str) -> str:
    """Replaces each 9 by a digit and each A by a capital."""
    pools = {"9": string.digits, "A": string.ascii_uppercase}
    return "".join(rng.choice(pools[c]) if c in pools else c for c in template)


def number(rng: Random) -> str:
    if rng.random() < 0.15:
        return str(rng.randint(1850, 2040))
    value = digits(rng, rng.choice((1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6)))
    return value if rng.random() < 0.85 else value[:2] + "0" * rng.randint(1, 3)


def quantity(rng: Random) -> str:
    value = str(rng.randint(0, 10 ** rng.randint(1, 3)))
    if rng.random() < 0.25:
        value += "." + digits(rng, rng.randint(1, 3))
    return value + rng.choice(("", "", " ")) + rng.choice(_UNITS.split())


def price(rng: Random) -> str:
    cents = rng.choice((digits(rng, 2), digits(rng, 2), digits(rng, 1) + "0", "00"))
    amount = f"{int(10 ** rng.uniform(-0.4, rng.choice((2, 2, 3, 6)))):,}"
    if rng.random() < 0.85:
        amount += "." + cents
    if rng.random() < 0.12:
        amount = amount.translate(str.maketrans(".,", ",."))
    if rng.random() < 0.08:
        return f"{amount} {fill(rng, rng.choice(('A', 'AA')))}"
    currency = rng.choice(_CURRENCIES.split()) + rng.choice(("", "", " "))
    forms = (amount, currency + amount, f"{amount} {currency}", f"-{amount}", f"({amount})")
    return rng.choices(forms, (10, 7, 1, 1, 0.4))[0]


def rate(rng: Random) -> str:
    """A unit price or a tax rate, where @ and 0 stand side by side."""
    percent = f"{rng.randrange(rng.choice((10, 30)))}{rng.choice(('', '', '.00'))}%"
    before = rng.choice(("", "", str(rng.randint(1, 12)), fill(rng, rng.choice(("AA", "AAA")))))
    gaps = rng.choices(("", " "), k=2)
    return before + gaps[0] + rng.choice("@@@@xX=") + gaps[1] + rng.choice((percent, price(rng)))


def date(rng: Random) -> str:
    day, month = (f"{rng.randint(1, most):0{rng.choice((1, 2, 2))}}" for most in (31, 12))
    year = str(rng.randint(1950, 2049))[rng.choice((0, 0, 2)) :]
    name = rng.choice(_MONTHS.split())[: rng.choice((3, 3, 9))]
    name = rng.choice((name, name.upper()))
    if rng.random() < 0.25:
        return rng.choice((f"{day} {name} {year}", f"{name} {day}, {year}", f"{day}-{name}-{year}"))
    parts = rng.choice(((day, month, year), (month, day, year), (year, month, day), (month, year)))
    return rng.choice("///--.").join(parts)


def time_of_day(rng: Random) -> str:
    minute = rng.choice((rng.randrange(60), rng.randrange(60), rng.randrange(0, 60, 15)))
    text = f"{rng.randrange(24):0{rng.choice((1, 2))}}{rng.choice(':::::.')}{minute:02}"
    if rng.random() < 0.3:
        text += f":{rng.randrange(60):02}"
    elif rng.random() < 0.15:
        text = str(rng.randint(1, 12))
    return text + rng.choice(("", "", "", "", "am", "pm", "AM", "PM", " AM", " PM"))


def phone(rng: Random) -> str:
    groups = [digits(rng, rng.randint(2, 4)) for _ in range(rng.randint(2, 3))]
    prefix = rng.choice(("", "", "(999) ", "(99)", "+99 ", "+9-", "99-", "999-"))
    return fill(rng, prefix) + rng.choice("--- .").join(groups)


def code(rng: Random) -> str:
    groups = [
        "".join(rng.choices(rng.choice(("9", "9", "A", "9A")), k=rng.randint(1, 5)))
        for _ in range(rng.randint(1, 4))
    ]
    text = fill(rng, rng.choice(("", "", "", "", *"--/._ :&\\")).join(groups))
    return text.lower() if rng.random() < 0.12 else text


def runs(rng: Random) -> str:
    """Long numbers and rules, rich in repeats of one character."""
    pool = rng.choices((string.digits + "00000", string.ascii_letters, "*-=.#xX_"), (8, 1, 1))[0]
    text = "".join(rng.choice(pool) * rng.choice((1, 1, 1, 1, 2, 2, 3, 4, 6)) for _ in range(12))
    prefix = fill(rng, rng.choice(("", "", "", "A", "AA", "AAA-", "#")))
    return prefix + text[: rng.randint(3, 15)]

"""Text that is not a word: numbers, dates, codes. No template holds a fixed digit."""

import string
from random import Random

from nrtr_cli.alphabet import SUPERSCRIPTS

_MONTHS = "January February March April May June July August September October November December"
_UNITS = (
    "% " * 8 + "kg g ml L oz lb cm mm m km mph °C °F ° GB MB V W pcs x X th st nd rd K M /kg mg"
    " µg µm µs μg m² m³ cm² km² km/h kWh Hz ms px ¢ ×"
)
_CURRENCIES = "$ $ $ $ $ $ € € € £ £ £ ¥ Rs. USD EUR kr RM S$ R$ ₹ ₹ ₽ ₺ ₩ ₪ ₫ ₴ ₱ ₦ zł Kč"
_RAISED = str.maketrans(string.digits, SUPERSCRIPTS)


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
    return rng.choices(forms, (10, 8, 1.5, 1, 0.4))[0]


def decimal(rng: Random) -> str:
    """With or without a digit before its point."""
    whole = str(int(10 ** rng.uniform(-0.5, 3.3))) if rng.random() < 0.8 else ""
    point = "," if whole and rng.random() < 0.2 else "."
    return whole + point + digits(rng, rng.choice((1, 2, 2, 2, 3, 4)))


def signed(rng: Random) -> str:
    """An amount whose value hangs on a small mark."""
    value = rng.choice((decimal, decimal, decimal, number, price, quantity))(rng).lstrip("-")
    forms = "{}", "-{}", "−{}", "- {}", "− {}", "{}-", "{} -", "+{}", "+ {}", "({})", "{}*", "~{}"
    return rng.choices(forms, (7, 3, 1, 3, 0.6, 2, 0.4, 1, 0.3, 0.7, 0.3, 0.3))[0].format(value)


def raised(rng: Random, most: int = 2) -> str:
    return digits(rng, rng.randint(1, most)).translate(_RAISED)


def raised_cents(rng: Random) -> str:
    currency = rng.choice(("$", "$", "€", "£", "", ""))
    return f"{currency}{int(10 ** rng.uniform(0, 3))}{digits(rng, 2).translate(_RAISED)}"


def formula(rng: Random) -> str:
    first, second = (rng.choice((decimal, decimal, number, quantity))(rng) for _ in range(2))
    if rng.random() < 0.2:
        operands = (rng.choice((fill(rng, "A").lower(), digits(rng, 1))) for _ in range(2))
        return rng.choice(("{}", " {} ", " {} ")).format(rng.choice("===+-<>*/")).join(operands)
    before, after = rng.choice((("", ""), (" ", " "), (" ", " "), (" ", "")))
    whole = str(int(10 ** rng.uniform(0, 2)))
    forms = (
        rng.choice("±±±≤≤≥≥<>≈§§¶#×") + after + first,
        first + before + rng.choice("±±××÷≤≥<>=≈≠→←–+*/·") + after + second,
        rng.choice((whole, whole, whole, "")) + rng.choice("½¼¾") + rng.choice(("", "", " in")),
        rng.choice((whole, "10", "x", first + " × 10")) + raised(rng),
        rng.choice("₹₹₹₽₺₩₪₫₴₱₦") + rng.choice((number, decimal))(rng),
    )
    return rng.choices(forms, (5, 4, 2.5, 1.5, 2.5))[0]


def digit_groups(rng: Random) -> str:
    return " ".join(digits(rng, rng.randint(1, 4)) for _ in range(rng.randint(2, 5)))


def hexadecimal(rng: Random) -> str:
    def group(count: int) -> str:
        return "".join(rng.choices("00123456789abcdef", k=count))

    case = rng.choice((str, str, str.upper))
    forms = (
        "0x" + case(group(rng.choice((2, 4, 8, 8, 12)))),
        "#" + case(group(6)),
        case(group(rng.choice((7, 8, 12, 16, 32)))),
        case("-".join(map(group, (8, 4, 4, 4)))),
        case(":".join(group(2) for _ in range(6))),
        ".".join(str(rng.randrange(rng.choice((12, 256)))) for _ in range(rng.choice((3, 4)))),
        "".join(rng.choices(string.ascii_letters + string.digits, k=rng.randint(6, 20))),
    )
    return rng.choices(forms, (3, 1, 2, 0.5, 0.7, 2, 1))[0]


def passport_line(rng: Random, names: list[str]) -> str:
    """A line of a travel document's machine-readable zone."""
    name = f"{names[0]}<<{'<'.join(names[1:])}".upper()
    numbers = "9999999" + rng.choice("MF<") + "9999999"
    forms = (
        fill(rng, rng.choice(("P<AAA", "AAAAA", ""))) + name,
        fill(rng, f"{rng.choice(('A', 'AA', '9'))}99999999AAA{numbers}{'9' * rng.randrange(9)}"),
        fill(rng, f"{numbers}AAA"),
        fill(rng, "A<AAA" + "".join(rng.choices("99A", k=10))),
    )
    length, check = rng.choice((30, 36, 44)), digits(rng, rng.choice((0, 1, 1, 2)))
    return rng.choice(forms)[: length - len(check)].ljust(length - len(check), "<") + check


def plate(rng: Random) -> str:
    """Groups of letters and of digits, as Europe's countries arrange them."""
    shapes = rng.choice(("A9A", "A9A", "AA9", "AA9", "A9", "A9", "9A", "9A9", "A99", "MA", "AM"))
    pools = {"A": ("A", 1, 3), "9": ("9", 2, 5 if len(shapes) == 2 else 4), "M": ("A9", 3, 5)}
    groups = [
        fill(rng, "".join(rng.choices(pool, k=rng.randint(least, most))))
        for pool, least, most in map(pools.__getitem__, shapes)
    ]
    if rng.random() < 0.3:
        # The letters that a narrow typeface makes alike.
        groups = [
            "".join(rng.choice(c + "MWNHQDV") if c.isalpha() else c for c in g) for g in groups
        ]
    gaps = rng.choice(("-", "-", " ", " ", " ", " -", ("", " ")))
    return groups[0] + "".join(rng.choice(gaps) + group for group in groups[1:])


def display(rng: Random) -> str:
    """What a clock, a scale or a meter shows."""
    clock = f"{rng.randrange(24):0{rng.choice((1, 2))}}:{rng.randrange(60):02}"
    value = digits(rng, rng.choice((1, 1, 2, 2, 3, 5))) + "." + digits(rng, rng.randint(1, 2))
    forms = value, "-" + value, digits(rng, rng.randint(1, 6)), clock
    return rng.choices(forms, (6, 0.6, 2, 2))[0]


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
    pool = rng.choices((string.digits + "00000", string.ascii_letters, "*-=.#xX_<>"), (8, 1, 1))[0]
    text = "".join(rng.choice(pool) * rng.choice((1, 1, 1, 1, 2, 2, 3, 4, 6)) for _ in range(12))
    prefix = fill(rng, rng.choice(("", "", "", "A", "AA", "AAA-", "#")))
    return prefix + text[: rng.randint(3, 15)]

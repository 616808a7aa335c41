"""The marks that give a number its value."""

import re

# Those whose presence stays in doubt under any constraint.
VALUE_MARKS = ".,+±-–"
_SIGN, _CURRENCY = "[-–+±<>≤≥≈~]", "[$¢£¥€₠-₿]"
_VALUE_MARK = re.compile(
    rf"""(?<=\d)[.,] | [.,](?=\d)
    | (?<![^\W_]){_SIGN}(?=\ ?{_CURRENCY}?\ ?[.,]?\d)  # not the hyphen inside a code
    | (?<=\d)\ ?[-–+](?!\ ?[^\W_])
    | (?<=\d)\ ?[/:×÷±+](?=\ ?\d) | (?<=\d)\ ?%
    | ^\((?={_CURRENCY}?\ ?[\d.,\ ]+\)$)  # a loss, in accounts""",
    re.VERBOSE,
)
# Between the groups of a code, a hyphen with spaces around it is no sign.
_SPACED_HYPHEN = re.compile(r"(?<=[A-Z\d]) [-–] (?=\d+(?![.,\d]))")


def _value_marks(text: str) -> list[tuple[int, str]]:
    """Each with the number of letters and digits before it."""
    text, marks, letters, end = _SPACED_HYPHEN.sub("-", text), [], 0, 0
    for found in _VALUE_MARK.finditer(text):
        letters, end = letters + sum(map(str.isalnum, text[end : found.start()])), found.start()
        marks.append((letters, found[0].strip().replace("–", "-")))
    return marks


def changes_value(printed: str, answer: str) -> bool:
    if not any(map(str.isalnum, answer)):
        return printed != answer
    return _value_marks(printed) != _value_marks(answer)

"""The marks that give a number its value."""

import re

from nrtr_cli.alphabet import SUPERSCRIPTS

# Those whose presence stays in doubt under any constraint.
VALUE_MARKS = ".,+±-–"
_DECIMAL, _CURRENCY = r"\d*[.,]\d", "[$¢£¥€₠-₿]"
_VALUE_MARK = re.compile(
    rf"""(?<=\d)[.,] | [.,](?=\d) | [-+±{SUPERSCRIPTS}½¼¾]
    | [<>≤≥≈~](?=\ ?{_CURRENCY}?\ ?[.,]?\d) (?<!<<) (?<![^\W_]<)  # not a passport's filler
    | (?<=\d)\ ?[/:×÷·](?=\ ?\d) | (?<=\d)\ ?%
    | \((?={_CURRENCY}?\ ?[\d,\ ]*{_DECIMAL}[^)]*\)) | ^{_CURRENCY}?\((?=[\d ]+\)$)  # a loss""",
    re.VERBOSE,
)
_BETWEEN_GROUPS = re.compile(r"(?<=[^\W_])-(?=[^\W_])|(?<=[A-Z\d]) - (?=[^\W_])| - (?=[^\W\d])")


def _without_code_hyphens(text: str) -> str:
    def kept(hyphen: re.Match[str]) -> str:
        before, after = (
            text[max(0, hyphen.start() - 12) : hyphen.start()],
            text[hyphen.end() :][:24],
        )
        # Beside a decimal it is a sign, and between numbers with a unit, a range.
        is_sign = re.match(_DECIMAL, after) or re.search(r"[.,]\d+$", before)
        is_range = before[-1:].isdigit() and re.match(r"\d+ ?[a-zµ%°]", after)
        return hyphen[0] if is_sign or is_range else " "

    return _BETWEEN_GROUPS.sub(kept, text)


def _value_marks(text: str) -> list[tuple[int, str]]:
    """Each with the number of letters and digits before it."""
    text, marks, letters, end = _without_code_hyphens(re.sub("[–—]", "-", text)), [], 0, 0
    for found in _VALUE_MARK.finditer(text) if re.search(r"\d", text) else ():
        letters, end = letters + sum(map(str.isalnum, text[end : found.start()])), found.start()
        marks.append((letters, found[0][-1]))
    return marks


def changes_value(printed: str, answer: str) -> bool:
    if not any(map(str.isalnum, answer)):
        return printed != answer
    return _value_marks(printed) != _value_marks(answer)

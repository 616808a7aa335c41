"""A sorted list of texts as a guide for the search."""

from bisect import bisect_left


class Trie:
    """Its states are prefixes, so it needs no memory and no time to build."""

    start = ""

    def __init__(self, sorted_texts: list[str]) -> None:
        self._texts = sorted_texts

    def advance(self, prefix: str, character: str) -> str | None:
        texts, longer = self._texts, prefix + character
        index = bisect_left(texts, longer)
        return longer if index < len(texts) and texts[index].startswith(longer) else None

    def index(self, text: str) -> int | None:
        index = bisect_left(self._texts, text)
        return index if self._texts[index : index + 1] == [text] else None

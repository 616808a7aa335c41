"""Gathers crops of one width into batches, so that nothing is padded."""

from collections import Counter
from collections.abc import Iterator


class WidthBuckets[Item]:
    def __init__(self, budget: int) -> None:
        """`budget` is the most columns of a batch, unless one item has more."""
        self._budget = budget
        self._waiting: dict[int, list[tuple[int, Item]]] = {}
        self._columns: Counter[int] = Counter()

    @property
    def columns(self) -> int:
        return self._columns.total()

    def add(self, item: Item, width: int, columns: int) -> None:
        self._waiting.setdefault(width, []).append((columns, item))
        self._columns[width] += columns

    def full_batches(self) -> Iterator[list[Item]]:
        return self._batches(self._budget)

    def all_batches(self) -> Iterator[list[Item]]:
        return self._batches(1)

    def _batches(self, least: int) -> Iterator[list[Item]]:
        while width := next((w for w in self._waiting if self._columns[w] >= least), None):
            room, taken, rest = self._budget, list[Item](), []
            for columns, item in self._waiting.pop(width):
                if taken and columns > room:
                    rest.append((columns, item))
                else:
                    taken.append(item)
                    room -= columns
            # Its turn comes last from now on, so that a rare width does not wait.
            self._waiting[width] = rest
            self._columns[width] -= self._budget - room
            yield taken

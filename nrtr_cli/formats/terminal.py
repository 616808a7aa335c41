"""Writing for a person: names and recognized text must never act as markup or escape codes."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def tell(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def tell_left_out(entries: Sequence[str]) -> None:
    if entries:
        tell(
            f"Left out {len(entries):,} of the lexicon's entries, which the model's alphabet"
            f" cannot spell: {', '.join(entries[:5])}{', ...' * (len(entries) > 5)}"
        )


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], numeric: range = range(0)
) -> "Table":
    from rich import box
    from rich.table import Table
    from rich.text import Text

    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        result.add_column(heading, justify="right" if index in numeric else "left", overflow="fold")
    for row in rows:
        result.add_row(*(Text(printable(cell)) for cell in row))
    return result


@contextmanager
def progress_bar(title: str, total: int | None, shown: bool) -> Iterator[Callable[..., None]]:
    """Yields the function that counts one item, and that adds `more` to the total."""
    if not shown or not sys.stderr.isatty():
        yield lambda more=0: None
        return
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    # Output for the same terminal is printed above the bar; output for a pipe is left alone.
    with progress.Progress(
        *columns, console=console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task(printable(title), total=total)

        def advance(more: int = 0) -> None:
            nonlocal total
            total = total and total + more
            bar.update(task, advance=1, total=total)

        yield advance

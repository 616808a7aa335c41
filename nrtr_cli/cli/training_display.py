"""What `train` shows while it runs, and when it ends."""

import sys
from collections import Counter
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Self

from rich.console import Group
from rich.live import Live
from rich.progress_bar import ProgressBar

from nrtr_cli.formats.terminal import console, printable, table, tell
from nrtr_cli.formats.writers import to_json, use_utf8
from nrtr_cli.training.data import RENDERED
from nrtr_cli.training.loop import Status
from nrtr_cli.training.session import Result

_SECONDS_PER_LINE = 30


def _describe(status: Status) -> str:
    progress, done = status.run.progress, min(1.0, status.run.share_done)
    left = timedelta(seconds=round(progress.seconds * (1 - done) / done))
    figures = [
        f"step {progress.step:,}",
        f"loss {status.loss:.3f}",
        f"rate {status.rate:.1e}",
        f"{progress.crops / progress.seconds:,.0f} crops/s",
        *(f"{name} {scores.accuracy:.1f}%" for name, scores in status.validation.items()),
        f"{left} left" if done < 1 else "exporting",
    ]
    return printable("  ".join(figures))


class TrainingDisplay:
    """A live bar on a terminal, and a line now and then in a log."""

    def __init__(self, shown: bool) -> None:
        self._shown, self._last_line = shown, -float("inf")
        self._live = Live("Preparing", console=console(stderr=True), transient=True)

    def __enter__(self) -> Self:
        if self._shown and sys.stderr.isatty():
            self._live.start(refresh=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def show(self, status: Status) -> None:
        seconds, done = status.run.progress.seconds, status.run.share_done
        if self._live.is_started:
            self._live.update(Group(_describe(status), ProgressBar(1, done)))
        elif self._shown and (seconds - self._last_line >= _SECONDS_PER_LINE or done >= 1):
            self._last_line = seconds
            tell(_describe(status))


def print_result(result: Result, out: Path) -> None:
    progress, outcome = result.run.progress, result.outcome
    if result.run.added_characters and not (outcome and outcome.kept_original):
        tell(f"Added to the alphabet: {result.run.added_characters}")
    causes = Counter(progress.skipped.values())
    for cause, count in causes.most_common():
        example = next(name for name, why in progress.skipped.items() if why == cause)
        tell(f"Skipped {count:,} of the samples drawn: {cause}, such as {example}")
    if outcome is None:
        return
    use_utf8()
    if sys.stdout.isatty():
        stages = {"Before": outcome.before, "After": outcome.after}
        stages = {title: scores for title, scores in stages.items() if scores}
        rows = [
            [name, f"{after.count:,}", *(f"{s[name].accuracy:.1f}%" for s in stages.values())]
            for name, after in outcome.after.items()
        ]
        console().print(
            table([result.course.measure_name, result.course.unit, *stages], rows, range(1, 4))
        )
    else:
        summary = {"model": str(out), "steps": progress.step, "crops": progress.crops}
        print(to_json(summary | asdict(outcome) | {"skipped": causes}))
    if outcome.kept_original:
        tell(f"Training made it worse on the validation crops, so {out} has the starting weights.")
        return
    own = outcome.before.keys() - {RENDERED}
    if own and all(
        outcome.after[n].correct <= outcome.before[n].correct < outcome.after[n].count for n in own
    ):
        tell("No more validation crops are right than before; try more minutes or more data.")
    tell(f"Wrote {out}")

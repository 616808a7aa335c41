"""Steps, validates and saves until the run's time or steps are used up."""

import json
import math
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any

import torch

from nrtr_cli.errors import NrtrError
from nrtr_cli.training.course import Course, Scoreboard
from nrtr_cli.training.data import Skipped
from nrtr_cli.training.learner import Learner
from nrtr_cli.training.optimizers import learning_rate
from nrtr_cli.training.processes import Process
from nrtr_cli.training.state import STATE_FILE, Run, save_state

METRICS_FILE = "metrics.jsonl"
_RECORDED = ("accuracy", "character_error_rate")
_STEPS_PER_RECORD = 20
_SETTLED_SHARE, _SETTLED_STEP = 0.9, 300


@dataclass
class Status:
    run: Run
    loss: float = 0.0
    rate: float = 0.0
    validation: Scoreboard = field(default_factory=dict)


@contextmanager
def _deferred_interrupts() -> Iterator[Event]:
    """Turns Ctrl-C and SIGTERM into a flag, so that the step ends and the state is saved."""
    asked = Event()
    signals = (signal.SIGINT, signal.SIGTERM)
    handlers = [signal.signal(number, lambda *_: asked.set()) for number in signals]
    try:
        yield asked
    finally:
        for number, handler in zip(signals, handlers, strict=True):
            signal.signal(number, handler)


@dataclass
class Loop:
    run: Run
    learner: Learner
    process: Process
    course: Course
    folder: Path
    report: Callable[[Status], None]

    def finish(self, batches: Iterator[tuple[Any, Skipped]]) -> bool:
        """Trains to the end, or returns False if interrupted. Either way the state is saved."""
        recipe, progress, status = self.run.recipe, self.run.progress, Status(self.run)
        with _deferred_interrupts() as interrupted:
            losses, stopping = [], 0.0
            started, saved_at = time.monotonic() - progress.seconds, progress.seconds
            while self.run.share_done < 1 and not stopping:
                batch, skipped = next(batches)
                status.rate = learning_rate(recipe, progress.step + 1, self.run.share_done)
                settled = self.run.share_done > _SETTLED_SHARE and progress.step > _SETTLED_STEP
                losses.append(self.learner.step(batch, status.rate, settled=settled))
                progress.step += 1
                progress.crops += batch.size * self.process.count
                progress.skipped |= skipped
                progress.seconds, stopping = self.process.largest(
                    time.monotonic() - started, interrupted.is_set()
                )
                due = progress.seconds - saved_at >= 60 * recipe.checkpoint_minutes
                saving = due or stopping or self.run.share_done >= 1
                if saving or not status.loss or progress.step % _STEPS_PER_RECORD == 0:
                    status.loss = torch.stack(losses).mean().item()
                    if not math.isfinite(status.loss):
                        raise NrtrError("The loss is no longer finite; try a lower learning rate")
                    self._record(loss=status.loss, rate=status.rate)
                    losses.clear()
                if saving:
                    saved_at = progress.seconds
                    self._save()
                    if not stopping:
                        self._validate(status)
                self.report(status)
        return not stopping

    def _save(self) -> None:
        for skipped in self.process.gather(self.run.progress.skipped):
            self.run.progress.skipped |= skipped
        if self.process.leads:
            state_file = self.folder / STATE_FILE
            save_state(state_file, self.run, self.learner.network, self.learner.optimizers)

    def _validate(self, status: Status) -> None:
        if not self.process.leads:
            return
        status.validation = self.course.measure(self.learner.network.eval(), self.learner.autocast)
        for name, scores in status.validation.items():
            rates = {key: value for key, value in vars(scores).items() if key in _RECORDED}
            self._record(validation=name, **rates)

    def _record(self, **figures: float | str) -> None:
        if self.process.leads:
            progress = self.run.progress
            row = {"step": progress.step, "crops": progress.crops, "seconds": progress.seconds}
            with (self.folder / METRICS_FILE).open("a") as log:
                print(json.dumps(row | figures), file=log)

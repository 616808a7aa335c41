"""Runs chunks of work on every core, in order and in bounded memory."""

import math
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import takewhile
from threading import Event, Thread
from typing import Any

from nrtr_cli.errors import NrtrError

type Work[Item, Result] = Callable[[Iterable[Item]], Iterable[Result]]
type Submit[Item, Result] = Callable[[list[Item]], Future[list[Result]]]

_LEAST_SHARE = 6

_inherited: Callable[[list[Any]], list[Any]]


def _until[Item, Result](
    abandoned: Any, work: Work[Item, Result]
) -> Callable[[list[Item]], list[Result]]:
    return lambda chunk: list(work(takewhile(lambda _: not abandoned.is_set(), chunk)))


@contextmanager
def _threads[Item, Result](work: Work[Item, Result], count: int) -> Iterator[Submit[Item, Result]]:
    abandoned = Event()
    with ThreadPoolExecutor(count) as pool:
        try:
            yield lambda chunk: pool.submit(_until(abandoned, work), chunk)
        finally:
            abandoned.set()


def serve_parent() -> None:
    """Makes a worker process leave Ctrl-C to its parent, and end with it."""
    import multiprocessing

    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    Thread(target=end_with_parent, daemon=True).start()


def _start_worker(work: Callable[[list[Any]], list[Any]]) -> None:
    global _inherited
    _inherited = work
    serve_parent()


def _run_inherited(chunk: list[Any]) -> list[Any]:
    return _inherited(chunk)


@contextmanager
def _forks[Item, Result](work: Work[Item, Result], count: int) -> Iterator[Submit[Item, Result]]:
    """Forked workers share the loaded model, and do not wait for each other's GIL."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    context = multiprocessing.get_context("fork")
    abandoned = context.Event()
    with ProcessPoolExecutor(count, context, _start_worker, (_until(abandoned, work),)) as pool:
        try:
            yield lambda chunk: pool.submit(_run_inherited, chunk)
        except BrokenExecutor as error:
            raise NrtrError("A worker process was killed, perhaps for lack of memory") from error
        finally:
            abandoned.set()


class _LookAhead[Item]:
    """Holds items up to a total weight."""

    def __init__(self, items: Iterable[tuple[int, Item]], most: int) -> None:
        self._stream, self._most = iter(items), most
        self.items: deque[tuple[int, Item]] = deque()
        self.weight = 0
        self._fill()

    def _fill(self) -> None:
        while self.weight < self._most and (weighed := next(self._stream, None)):
            self.items.append(weighed)
            self.weight += weighed[0]

    def chunks(self, size: int, workers: int) -> Iterator[list[Item]]:
        """Smaller ones towards the end, so that the workers finish together."""
        least = min(size // _LEAST_SHARE + 1, math.ceil(self.weight / workers))
        while self.items:
            share = self.weight // (workers + 1) if workers > 1 else size
            chunk, left = [], self.weight - max(least, min(size, share))
            while self.items and self.weight > left:
                weight, item = self.items.popleft()
                self.weight -= weight
                chunk.append(item)
            yield chunk
            self._fill()


def map_chunks[Item, Result](
    work: Work[Item, Result],
    items: Iterable[tuple[int, Item]],
    size: int,
    workers: int,
    *,
    fork_from: float = math.inf,
) -> Iterator[Result]:
    """Each item comes after its weight, of at least 1, and `size` is the weight of a chunk.

    The workers are threads, or processes if at least `fork_from` items are waiting.
    """
    most = size * (workers + 1)
    ahead = _LookAhead(items, most if workers > 1 else size)
    if workers == 1 or (len(ahead.items) <= 1 and ahead.weight < most):
        for chunk in ahead.chunks(size, 1):
            yield from work(chunk)
        return
    # Only Linux forks safely.
    forks = len(ahead.items) >= fork_from and sys.platform == "linux"
    running: deque[Future[list[Result]]] = deque()
    with (_forks if forks else _threads)(work, workers) as submit:
        for chunk in ahead.chunks(size, workers):
            running.append(submit(chunk))
            if len(running) > 2 * workers:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()

"""Runs chunks of work on every core, in order and in bounded memory."""

import math
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice, takewhile
from threading import Event, Thread
from typing import Any, TypeVar

from nrtr_cli.errors import NrtrError

Item = TypeVar("Item")
Result = TypeVar("Result")
Work = Callable[[Iterable[Item]], Iterable[Result]]
Submit = Callable[[list[Item]], Future[list[Result]]]

_LONG_JOB = 300
_LEAST_SHARE = 6

_inherited: Callable[[list[Any]], list[Any]]


def _until(abandoned: Any, work: Work[Item, Result]) -> Callable[[list[Item]], list[Result]]:
    return lambda chunk: list(work(takewhile(lambda _: not abandoned.is_set(), chunk)))


@contextmanager
def _threads(work: Work[Item, Result], count: int) -> Iterator[Submit[Item, Result]]:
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
def _forks(work: Work[Item, Result], count: int) -> Iterator[Submit[Item, Result]]:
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


def _chunks(
    ahead: list[Item], rest: Iterator[Item], size: int, workers: int
) -> Iterator[list[Item]]:
    """Smaller ones towards the end, so that the workers finish together."""
    least = min(size // _LEAST_SHARE + 1, math.ceil(len(ahead) / workers))
    while ahead:
        count = max(least, min(size, len(ahead) // (workers + 1)))
        yield ahead[:count]
        ahead = ahead[count:] + list(islice(rest, count))


def map_chunks(
    work: Work[Item, Result], items: Iterable[Item], size: int, workers: int, *, may_fork: bool
) -> Iterator[Result]:
    stream = iter(items)
    first = list(islice(stream, size * (workers + 1)))
    if len(first) <= 1:
        yield from work(first)
        return
    # Only a long job repays forking, and only Linux forks safely.
    forks = may_fork and workers > 1 and len(first) >= _LONG_JOB and sys.platform == "linux"
    running: deque[Future[list[Result]]] = deque()
    with (_forks if forks else _threads)(work, workers) as submit:
        for chunk in _chunks(first, stream, size, workers):
            running.append(submit(chunk))
            if len(running) > 2 * workers:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()

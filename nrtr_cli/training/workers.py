"""Draws batches in other processes, as a GPU needs."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from os import getpid
from typing import Any

import cv2

from nrtr_cli.errors import NrtrError
from nrtr_cli.runtime.parallel import serve_parent

_AHEAD_PER_WORKER = 2

_batches: Iterator[Any] | None = None


def _start() -> None:
    serve_parent()
    # A signal to the whole group is for the trainer, which saves and then stops its workers.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    cv2.setNumThreads(1)


def _draw(make_feed: Callable[[str], Iterable[Any]], seed: str) -> Any:
    global _batches
    if _batches is None:
        _batches = iter(make_feed(f"{seed}/{getpid()}"))
    return next(_batches)


@contextmanager
def drawn_by_workers(
    count: int, make_feed: Callable[[str], Iterable[Any]], seed: str
) -> Iterator[Iterator[Any]]:
    """`make_feed` must pickle; each worker calls it with a seed of its own."""
    # A fork would inherit OpenCV's and CUDA's threads in a state that hangs it.
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start)

    def batches() -> Iterator[Any]:
        ahead = deque[Future[Any]]()
        try:
            while True:
                while len(ahead) < _AHEAD_PER_WORKER * count:
                    ahead.append(pool.submit(_draw, make_feed, seed))
                yield ahead.popleft().result()
        except BrokenExecutor as error:
            raise NrtrError("A worker process was killed, perhaps for lack of memory") from error

    try:
        yield batches()
    finally:
        pool.shutdown(cancel_futures=True)

"""Draws batches in other processes, as a GPU needs."""

import multiprocessing
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import cycle
from multiprocessing.connection import Connection
from typing import Any

import cv2

from nrtr_cli.errors import NrtrError
from nrtr_cli.runtime.parallel import serve_parent

MakeFeed = Callable[[str], Iterable[Any]]


def _draw(make_feed: MakeFeed, seed: str, trainer: Connection) -> None:
    serve_parent()
    # A signal to the whole group is for the trainer, which saves and then stops its workers.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    cv2.setNumThreads(1)
    with suppress(BrokenPipeError):
        try:
            for batch in make_feed(seed):
                trainer.send(batch)
        except Exception as error:
            trainer.send(error)


def _received(pipes: list[Connection]) -> Iterator[Any]:
    for pipe in cycle(pipes):
        try:
            batch = pipe.recv()
        except (EOFError, OSError) as error:
            raise NrtrError("A worker process was killed, perhaps for lack of memory") from error
        if isinstance(batch, Exception):
            raise batch
        yield batch


@contextmanager
def drawn_by_workers(count: int, make_feed: MakeFeed, seed: str) -> Iterator[Iterator[Any]]:
    """`make_feed` must pickle; each worker calls it with a seed of its own."""
    # A fork would inherit OpenCV's and CUDA's threads in a state that hangs it.
    context, pipes, workers = multiprocessing.get_context("spawn"), [], []
    try:
        for number in range(count):
            ours, theirs = context.Pipe(duplex=False)
            worker = context.Process(target=_draw, args=(make_feed, f"{seed}/{number}", theirs))
            worker.start()
            # Then the worker's end is the only one, and its death shows as the pipe's end.
            theirs.close()
            pipes.append(ours)
            workers.append(worker)
        yield _received(pipes)
    finally:
        for worker in workers:
            worker.kill()
            worker.join()

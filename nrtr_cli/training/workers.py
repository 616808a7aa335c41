"""Draws batches in other processes, as a GPU needs."""

import multiprocessing
import pickle
import signal
import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from queue import Queue
from random import Random
from threading import Thread
from typing import Any

import cv2

from nrtr_cli.errors import NrtrError
from nrtr_cli.runtime.parallel import serve_parent

MakeFeed = Callable[[str], Iterable[Any]]

# A GPU learns faster than its cores draw. Rather than wait, it takes an earlier batch again.
_MOST_REPEATS = 3
# Repeats waiting: enough that a batch does not return at once, and few enough for the memory.
_FEWEST_STOCKED, _MOST_STOCKED = 60, 240


def _draw(make_feed: MakeFeed, seed: str, trainer: socket.socket) -> None:
    serve_parent()
    # A signal to the whole group is for the trainer, which saves and then stops its workers.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    cv2.setNumThreads(1)
    with suppress(ConnectionError):
        try:
            for batch in make_feed(seed):
                trainer.sendall(pickle.dumps(batch, pickle.HIGHEST_PROTOCOL))
                # Its answer says that the batch was taken.
                trainer.recv(1)
        except Exception as error:
            trainer.sendall(pickle.dumps(error))


def _receive(worker: socket.socket, arrivals: Queue[tuple[Any, socket.socket]]) -> None:
    with worker, worker.makefile("rb") as stream:
        try:
            while True:
                arrivals.put((pickle.load(stream), worker))
        except (EOFError, OSError, pickle.UnpicklingError):
            killed = NrtrError("A worker process was killed, perhaps for lack of memory")
            arrivals.put((killed, worker))


def with_repeats(arrivals: Queue[tuple[Any, socket.socket]], rng: Random) -> Iterator[Any]:
    stock: list[Any] = []
    while True:
        if arrivals.empty() and len(stock) > _FEWEST_STOCKED:
            yield stock.pop(rng.randrange(len(stock)))
            continue
        batch, worker = arrivals.get()
        if isinstance(batch, Exception):
            raise batch
        with suppress(OSError):
            worker.send(b".")
        stock = [*stock[_MOST_REPEATS - _MOST_STOCKED :], *[batch] * _MOST_REPEATS]
        yield batch


@contextmanager
def drawn_by_workers(count: int, make_feed: MakeFeed, seed: str) -> Iterator[Iterator[Any]]:
    """`make_feed` must pickle; each worker calls it with a seed of its own."""
    # A fork would inherit OpenCV's and CUDA's threads in a state that hangs it.
    context, workers = multiprocessing.get_context("spawn"), []
    arrivals: Queue[tuple[Any, socket.socket]] = Queue()
    try:
        for number in range(count):
            # A pipe would hand over a batch of megabytes in small pieces, each copied again.
            ours, theirs = socket.socketpair()
            worker = context.Process(target=_draw, args=(make_feed, f"{seed}/{number}", theirs))
            worker.start()
            # Then the worker's end is the only one, and its death shows as the stream's end.
            theirs.close()
            workers.append(worker)
            Thread(target=_receive, args=(ours, arrivals), daemon=True).start()
        yield with_repeats(arrivals, Random(seed))
    finally:
        for worker in workers:
            worker.kill()
            worker.join()

"""Draws batches in other processes, as a GPU needs."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from os import getpid

import cv2

from nrtr_cli.config import ModelConfig
from nrtr_cli.errors import NrtrError
from nrtr_cli.runtime.parallel import serve_parent
from nrtr_cli.training.batches import Batch
from nrtr_cli.training.data import open_data
from nrtr_cli.training.feed import Feed, Skipped
from nrtr_cli.training.recipe import Recipe

_AHEAD_PER_WORKER = 2

_batches: Iterator[tuple[Batch, Skipped]] | None = None


def _start() -> None:
    serve_parent()
    # A signal to the whole group is for the trainer, which saves and then stops its workers.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    cv2.setNumThreads(1)


def _draw(
    recipe: Recipe, config: ModelConfig, held_names: dict[str, list[str]], seed: str
) -> tuple[Batch, Skipped]:
    global _batches
    if _batches is None:
        sources = open_data(recipe, held_names).sources
        _batches = iter(Feed(recipe, config, sources, f"{seed}/{getpid()}"))
    return next(_batches)


@contextmanager
def drawn_by_workers(
    count: int, recipe: Recipe, config: ModelConfig, held_names: dict[str, list[str]], seed: str
) -> Iterator[Iterator[tuple[Batch, Skipped]]]:
    # A fork would inherit OpenCV's and CUDA's threads in a state that hangs it.
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start)

    def batches() -> Iterator[tuple[Batch, Skipped]]:
        ahead = deque[Future[tuple[Batch, Skipped]]]()
        try:
            while True:
                while len(ahead) < _AHEAD_PER_WORKER * count:
                    ahead.append(pool.submit(_draw, recipe, config, held_names, seed))
                yield ahead.popleft().result()
        except BrokenExecutor as error:
            raise NrtrError("A worker process was killed, perhaps for lack of memory") from error

    try:
        yield batches()
    finally:
        pool.shutdown(cancel_futures=True)

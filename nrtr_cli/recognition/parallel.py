"""Runs chunks of work on every core, in order and in bounded memory."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice, takewhile
from threading import Event
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_chunks(
    work: Callable[[Iterable[Item]], list[Result]], items: Iterable[Item], size: int, threads: int
) -> Iterator[Result]:
    stream = iter(items)
    first = list(islice(stream, size * threads))
    if len(first) <= 1:
        yield from work(first)
        return
    # A small job is still shared out over all threads.
    size = math.ceil(len(first) / threads)
    stream, abandoned = chain(first, stream), Event()
    running: deque[Future[list[Result]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        try:
            while chunk := list(islice(stream, size)):
                running.append(
                    pool.submit(work, takewhile(lambda _: not abandoned.is_set(), chunk))
                )
                if len(running) > 2 * threads:
                    yield from running.popleft().result()
            while running:
                yield from running.popleft().result()
        finally:
            abandoned.set()

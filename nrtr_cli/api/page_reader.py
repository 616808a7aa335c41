"""The Python interface for whole photos, screenshots, scans and PDFs."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from nrtr_cli import DEFAULT_DETECTOR, DEFAULT_MODEL
from nrtr_cli.api.engines import (
    BATCH_SIZES,
    Model,
    check_device,
    open_detector,
    open_engine,
    open_quick_stage,
    portable,
)
from nrtr_cli.errors import ImageError, UsageError
from nrtr_cli.images.documents import PageRanges, Sheet, sheets_of
from nrtr_cli.images.files import ImageSource, require_several
from nrtr_cli.pages.page import Page
from nrtr_cli.pages.pipeline import PagePipeline
from nrtr_cli.recognition.pipeline import Options, Pipeline
from nrtr_cli.runtime.cores import usable_cores
from nrtr_cli.runtime.parallel import map_chunks
from nrtr_cli.store.folder import WORDS_FILE, read_config
from nrtr_cli.store.registry import locate_model

Pages = str | Iterable[int] | None
_PAGES_THAT_REPAY_FORKING = 3
# Less than for a crop, since the lines of a page are many, and long ones are seldom surer.
_SURE_ENOUGH = 0.7


class PageOutcome(NamedTuple):
    result: Page | ImageError
    sheet: Sheet | None = None  # None where the whole file cannot be read
    # Among the input's pages that were asked for, counted from 1.
    place: int = 1
    page_count: int = 1

    @property
    def page(self) -> int | None:
        return self.sheet.number if self.sheet else None

    @property
    def ends_input(self) -> bool:
        return self.place == self.page_count


class _Task(NamedTuple):
    sheet: Sheet | ImageError
    place: int
    page_count: int


class PageReader:
    """Finds and reads the text of whole images and PDFs. It can be shared between threads.

    `model` and `detector` are registered names, model folders or OWNER/REPO on the Hub.
    `workers` are threads, or with `fork`, processes for several pages on Linux.
    """

    def __init__(
        self,
        model: Model = DEFAULT_MODEL,
        *,
        detector: Model = DEFAULT_DETECTOR,
        device: str = "cpu",
        workers: int | None = None,
        fork: bool = False,
        spelling: bool = True,
    ) -> None:
        check_device(device)
        if workers is not None and workers < 1:
            raise UsageError("workers must be at least 1")
        folder, finder = locate_model(model), locate_model(detector)
        self._settings: dict[str, Any] = {
            "model": portable(model, folder),
            "detector": portable(detector, finder),
            "device": device,
            "workers": workers,
            "fork": fork,
            "spelling": spelling,
        }
        config = read_config(folder)
        words = folder / WORDS_FILE if spelling else None
        options = Options(BATCH_SIZES[device], words, sure_enough=_SURE_ENOUGH)
        quick = open_quick_stage(folder, config.alphabet, device)
        crops = Pipeline(open_engine(folder, device), config, options, quick=quick)
        self.pipeline = PagePipeline(open_detector(finder, device), crops)
        self.alphabet = config.alphabet
        self._workers = workers or usable_cores()
        # A forked worker cannot use CUDA.
        self._fork_from = _PAGES_THAT_REPAY_FORKING if fork and device == "cpu" else math.inf

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self._settings), ()

    def read(self, image: ImageSource, page: int | None = None) -> Page:
        """Reads a path, encoded bytes, a PIL image or an array; of several pages, one."""
        sheets = sheets_of(image, None if page is None else PageRanges([page]))
        first = next(sheets)
        if next(sheets, None):
            raise ImageError("the file has several pages; say which to read, or call read_many")
        return self._read(first, self._workers)

    def read_many(
        self, images: Iterable[ImageSource], pages: Pages = None
    ) -> Iterator[Page | ImageError]:
        """Lazily, a result for each page in order; an unreadable file or page gives its error."""
        require_several(images)
        return (outcome.result for outcome in self.run(images, pages))

    def run(self, images: Iterable[ImageSource], pages: Pages = None) -> Iterator[PageOutcome]:
        return self._run(_tasks(images, None if pages is None else PageRanges(pages)))

    def _run(self, tasks: Iterator[_Task]) -> Iterator[PageOutcome]:
        # Unlike tee, this lets go of each page's pixels as soon as its result is out.
        waiting = deque(islice(tasks, 2))
        # A lone page has the cores to itself.
        threads = self._workers if len(waiting) == 1 else 1

        def weighed() -> Iterator[tuple[int, Sheet | ImageError]]:
            yield from [(1, task.sheet) for task in waiting]
            for task in tasks:
                waiting.append(task)
                yield 1, task.sheet

        work = partial(map, partial(self._result, threads=threads))
        for result in map_chunks(work, weighed(), 1, self._workers, fork_from=self._fork_from):
            sheet, place, count = waiting.popleft()
            yield PageOutcome(
                result, None if isinstance(sheet, ImageError) else sheet, place, count
            )

    def _read(self, sheet: Sheet, threads: int) -> Page:
        pixels, dpi = sheet.load()
        return self.pipeline.read(pixels, sheet.number, dpi, threads)

    def _result(self, sheet: Sheet | ImageError, threads: int) -> Page | ImageError:
        try:
            return sheet if isinstance(sheet, ImageError) else self._read(sheet, threads)
        except ImageError as error:
            # Its traceback would keep the pixels alive.
            return ImageError(str(error))


def _tasks(images: Iterable[ImageSource], ranges: PageRanges | None) -> Iterator[_Task]:
    for image in images:
        try:
            sheets: list[Sheet | ImageError] = list(sheets_of(image, ranges))
        except ImageError as error:
            sheets = [error]
        for index, sheet in enumerate(sheets, start=1):
            yield _Task(sheet, index, len(sheets))

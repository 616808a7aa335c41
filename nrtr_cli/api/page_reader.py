"""The Python interface for whole photos, screenshots, scans and PDFs."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from nrtr_cli import DEFAULT_DETECTOR, DEFAULT_MODEL
from nrtr_cli.api.engines import (
    BATCH_SIZES,
    Model,
    check_device,
    open_detector,
    open_engine,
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
    """

    def __init__(
        self,
        model: Model = DEFAULT_MODEL,
        *,
        detector: Model = DEFAULT_DETECTOR,
        device: str = "cpu",
        workers: int | None = None,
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
            "spelling": spelling,
        }
        config, options = (
            read_config(folder),
            Options(BATCH_SIZES[device], folder / WORDS_FILE if spelling else None),
        )
        crops = Pipeline(open_engine(folder, device), config, options)
        self.pipeline = PagePipeline(open_detector(finder, device), crops)
        self.alphabet = config.alphabet
        self._workers = workers or usable_cores()

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self._settings), ()

    def read(self, image: ImageSource, page: int | None = None) -> Page:
        """Reads a path, encoded bytes, a PIL image or an array; of several pages, one."""
        sheets = sheets_of(image, None if page is None else PageRanges([page]))
        first = next(sheets)
        if next(sheets, None):
            raise ImageError("the file has several pages; say which to read, or call read_many")
        return self._read(first)

    def read_many(
        self, images: Iterable[ImageSource], pages: Pages = None
    ) -> Iterator[Page | ImageError]:
        """Lazily, a result for each page in order; an unreadable file or page gives its error."""
        require_several(images)
        return (outcome.result for outcome in self.run(images, pages))

    def run(self, images: Iterable[ImageSource], pages: Pages = None) -> Iterator[PageOutcome]:
        tasks = _tasks(images, None if pages is None else PageRanges(pages))
        return map_chunks(
            self._run_tasks, ((1, task) for task in tasks), 1, self._workers, may_fork=False
        )

    def _read(self, sheet: Sheet) -> Page:
        pixels, dpi = sheet.load()
        return self.pipeline.read(pixels, sheet.number, dpi)

    def _run_tasks(self, tasks: Iterable[_Task]) -> Iterator[PageOutcome]:
        for sheet, place, count in tasks:
            if isinstance(sheet, ImageError):
                yield PageOutcome(sheet, None, place, count)
                continue
            try:
                yield PageOutcome(self._read(sheet), sheet, place, count)
            except ImageError as error:
                yield PageOutcome(ImageError(str(error)), sheet, place, count)


def _tasks(images: Iterable[ImageSource], ranges: PageRanges | None) -> Iterator[_Task]:
    for image in images:
        try:
            sheets: list[Sheet | ImageError] = list(sheets_of(image, ranges))
        except ImageError as error:
            sheets = [error]
        for index, sheet in enumerate(sheets, start=1):
            yield _Task(sheet, index, len(sheets))

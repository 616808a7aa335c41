"""The Python interface, which the commands use too."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from nrtr_cli import DEFAULT_DETECTOR, DEFAULT_MODEL, MOST_ALTERNATIVES
from nrtr_cli.api.engines import (
    BATCH_SIZES,
    Model,
    check_device,
    open_detector,
    open_engine,
    portable,
)
from nrtr_cli.api.several_lines import as_one_reading
from nrtr_cli.decoding.constraints import Limits
from nrtr_cli.errors import ImageError, UsageError
from nrtr_cli.images.files import ImageSource, Picture, require_several
from nrtr_cli.images.regions import Region, cut_region, with_held_pixels
from nrtr_cli.pages.pipeline import PagePipeline
from nrtr_cli.recognition.pipeline import Job, Options, Outcome, Pipeline, load_jobs
from nrtr_cli.recognition.reading import Reading
from nrtr_cli.runtime.cores import usable_cores
from nrtr_cli.runtime.parallel import map_chunks
from nrtr_cli.store.folder import WORDS_FILE, read_config
from nrtr_cli.store.registry import locate_model
from nrtr_cli.textfiles import Entries

Input = ImageSource | Region

# Enough crops for the common widths to fill their batches.
_BATCHES_PER_CHUNK = 4
_LOADED_PER_CHUNK = 256
_CROPS_THAT_REPAY_FORKING = 300
# An image in memory counts as a crop for each of this many pixels, which bounds the look-ahead.
_PIXELS_PER_CROP = 15_000
# One prepares and scores a batch while the other waits for the GPU.
_GPU_THREADS = 2


class Recognizer:
    """Reads the text in cropped images. It can be shared between threads, and pickled.

    `model` is a registered name, a model folder or OWNER/REPO on the Hugging Face Hub.
    `allow`, `pattern` and `lexicon` (a file, or the entries) limit the texts it returns.
    With `spelling`, and no pattern or lexicon, known words settle doubtful letters.
    `detector` finds the lines of a crop that has several.
    Without `rotate`, every crop is read as it lies.
    `workers` are threads, or with `fork`, processes for long jobs on Linux.
    """

    def __init__(
        self,
        model: Model = DEFAULT_MODEL,
        *,
        detector: Model = DEFAULT_DETECTOR,
        device: str = "cpu",
        batch_size: int | None = None,
        workers: int | None = None,
        fork: bool = False,
        allow: str | None = None,
        pattern: str | None = None,
        lexicon: Entries | None = None,
        spelling: bool = True,
        rotate: bool = True,
        top_k: int = 1,
        details: bool = False,
    ) -> None:
        check_device(device)
        if not 1 <= top_k <= MOST_ALTERNATIVES:
            raise UsageError(f"top_k must be from 1 to {MOST_ALTERNATIVES}")
        if any(count is not None and count < 1 for count in (batch_size, workers)):
            raise UsageError("batch_size and workers must be at least 1")
        limits, folder = Limits.of(allow, pattern, lexicon), locate_model(model)
        self._detector = finder = locate_model(detector).absolute()
        self._settings: dict[str, Any] = {
            "model": portable(model, folder),
            "detector": portable(detector, finder),
            "device": device,
            "batch_size": batch_size,
            "workers": workers,
            "fork": fork,
            **limits._asdict(),
            "spelling": spelling,
            "rotate": rotate,
            "top_k": top_k,
            "details": details,
        }
        self._device, self._workers = device, workers or usable_cores()
        self._fork_from = _CROPS_THAT_REPAY_FORKING if fork else math.inf
        self.config = read_config(folder)
        words = folder.absolute() / WORDS_FILE if spelling else None
        options = Options(batch_size or BATCH_SIZES[device], words, limits, rotate, top_k, details)
        self.pipeline = Pipeline(open_engine(folder, device), self.config, options)
        constraint = self.pipeline.usual_constraint
        self.entries_outside_alphabet = constraint.outside_alphabet if constraint else []

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self._settings), ()

    def read(
        self,
        image: Input,
        *,
        allow: str | None = None,
        pattern: str | None = None,
        lexicon: Entries | None = None,
    ) -> Reading:
        """Reads a path, encoded bytes, a PIL image, an RGB or grey array, or a Region.

        Any of `allow`, `pattern` and `lexicon` replaces all three of the recognizer's own.
        """
        if (limits := Limits.of(allow, pattern, lexicon)) != Limits():
            self.pipeline.constraint(limits)  # a wrong one is the caller's fault, not the image's
            image = replace(_region(image), **limits._asdict())
        (result,) = self.read_many([image])
        if isinstance(result, ImageError):
            raise result
        return result

    def read_many(self, images: Iterable[Input]) -> Iterator[Reading | ImageError]:
        """One result for each image, in order; an unreadable image gives its error."""
        require_several(images)
        return (outcome.result for outcome in self.run(map(_region, images), every_page=False))

    def run(self, regions: Iterable[Region], *, every_page: bool) -> Iterator[Outcome]:
        load = partial(load_jobs, every_page=every_page)
        size = _BATCHES_PER_CHUNK * self.pipeline.options.batch_size
        weighed = (
            (1 + pixels // _PIXELS_PER_CROP, one) for pixels, one in with_held_pixels(regions)
        )
        if self._device == "cpu":
            return map_chunks(
                lambda chunk: self._read(load(chunk)),
                weighed,
                size,
                self._workers,
                fork_from=self._fork_from,
            )
        # A forked worker cannot use CUDA, so the workers only load.
        jobs: Iterator[Job] = map_chunks(
            load, weighed, _LOADED_PER_CHUNK, self._workers, fork_from=self._fork_from
        )
        return map_chunks(self._read, ((1, job) for job in jobs), size, _GPU_THREADS)

    @cached_property
    def _pages(self) -> PagePipeline:
        return PagePipeline(open_detector(self._detector, self._device), self.pipeline)

    def _read(self, jobs: Iterable[Job]) -> Iterator[Outcome]:
        key, picture = None, None
        for result, page, ends_input, region in self.pipeline.run(jobs):
            if region and isinstance(result, Reading):
                try:
                    if not picture or region.image_key != key:
                        picture, key = Picture(region.image), region.image_key
                    pixels = cut_region(picture.pixels(region.page)[0], region)
                    result = as_one_reading(self._pages.read(pixels), result, self.pipeline.options)
                except ImageError as error:
                    result = ImageError(str(error))
            yield Outcome(result, page, ends_input)


def _region(image: Input) -> Region:
    return image if isinstance(image, Region) else Region(image)

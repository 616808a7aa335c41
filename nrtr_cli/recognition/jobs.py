"""What a recognizer is asked to read, and the way from there to framed crops."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from PIL import Image

from nrtr_cli.arrays import Pixels
from nrtr_cli.errors import ImageError
from nrtr_cli.images.files import ImageSource, load_scaled, snapshot
from nrtr_cli.images.regions import Region, cut_region
from nrtr_cli.recognition.margins import Crop, trim

Input = ImageSource | Region
# Text that is thinner than this in a JPEG decoded at reduced size needs the full size.
_ENOUGH_DETAIL = 64


class Job(NamedTuple):
    image: Input
    # Replaces the recognizer's own constraints, as benchmarks have a lexicon for each crop.
    lexicon: tuple[str, ...] | None = None

    @property
    def region(self) -> Region:
        return self.image if isinstance(self.image, Region) else Region(self.image)


class TrimmedJob(NamedTuple):
    frame: Crop | ImageError
    lexicon: tuple[str, ...] | None


class _Trimmer:
    """Keeps the last image, since a detector lists the regions of one image together."""

    def __init__(self) -> None:
        self._key: object = None
        self._loaded: tuple[Pixels, float]

    def __call__(self, region: Region) -> Crop | ImageError:
        whole = region.box is None and region.quad is None
        named = isinstance(region.image, str | os.PathLike)
        key = region.image if named else id(region.image), region.page, whole
        try:
            if key != self._key:
                self._loaded, self._key = load_scaled(region.image, region.page, whole), key
            pixels, scale = self._loaded
            framed = trim(cut_region(pixels, region), scale)
            if scale > 1 and min(framed.grey.shape) < _ENOUGH_DETAIL:
                return trim(load_scaled(region.image, region.page, reduce=False)[0])
            return framed
        except ImageError as error:
            return error


def with_pages_copied(jobs: Iterable[Job]) -> Iterator[Job]:
    """Copies the page that a PIL image is at, since its owner may move on before it is read."""
    for job in jobs:
        region = job.region
        image = region.image
        if isinstance(image, Image.Image) and getattr(image, "is_animated", False):
            # The same error comes again when the job is read.
            with suppress(ImageError):
                job = job._replace(image=replace(region, image=snapshot(image, region.page)))
        yield job


def trim_jobs(jobs: Iterable[Job]) -> Iterator[TrimmedJob]:
    framer = _Trimmer()
    return (TrimmedJob(framer(job.region), job.lexicon) for job in jobs)


def in_groups(jobs: Iterable[TrimmedJob], most_length: float) -> Iterator[list[TrimmedJob]]:
    """Bounds memory, which grows with the crops' lengths, counted in their thicknesses."""
    group, length = [], 0.0
    for job in jobs:
        group.append(job)
        if isinstance(job.frame, Crop):
            length += max(job.frame.grey.shape) / min(job.frame.grey.shape)
        if length >= most_length:
            yield group
            group, length = [], 0.0
    yield group

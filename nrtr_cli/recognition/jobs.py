"""What a recognizer is asked to read, and the way from there to framed crops."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from nrtr_cli.arrays import Pixels
from nrtr_cli.errors import ImageError
from nrtr_cli.recognition.framing import Frame, frame
from nrtr_cli.recognition.images import ImageSource, load_scaled
from nrtr_cli.recognition.regions import Region, cut_region

Input = ImageSource | Region


class Job(NamedTuple):
    image: Input
    # Replaces the recognizer's own constraints, as benchmarks have a lexicon for each crop.
    lexicon: tuple[str, ...] | None = None


class FramedJob(NamedTuple):
    frame: Frame | ImageError
    lexicon: tuple[str, ...] | None


class _Framer:
    """Keeps the last image, since a detector lists the regions of one image together."""

    def __init__(self) -> None:
        self._key: object = None
        self._loaded: tuple[Pixels, float]

    def __call__(self, image: Input) -> Frame | ImageError:
        region = image if isinstance(image, Region) else Region(image)
        whole = region.box is None and region.quad is None
        named = isinstance(region.image, str | os.PathLike)
        key = region.image if named else id(region.image), region.page, whole
        try:
            if key != self._key:
                self._loaded, self._key = load_scaled(region.image, region.page, whole), key
            pixels, scale = self._loaded
            return frame(cut_region(pixels, region), scale)
        except ImageError as error:
            return error


def frame_jobs(jobs: Iterable[Job]) -> list[FramedJob]:
    framer = _Framer()
    return [FramedJob(framer(job.image), job.lexicon) for job in jobs]

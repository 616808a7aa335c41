"""The Python interface, which the commands use too."""

import math
import os
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from nrtr_cli import DEFAULT_MODEL, MOST_ALTERNATIVES
from nrtr_cli.config import Orientation
from nrtr_cli.decoding.constraints import (
    Constraint,
    LexiconConstraint,
    PatternConstraint,
    permitted_entries,
)
from nrtr_cli.decoding.greedy import check
from nrtr_cli.errors import ImageError, UsageError
from nrtr_cli.recognition.details import characters_of
from nrtr_cli.recognition.free_reading import FreeReading
from nrtr_cli.recognition.jobs import (
    Input,
    Job,
    TrimmedJob,
    in_groups,
    trim_jobs,
    with_pages_copied,
)
from nrtr_cli.recognition.margins import Crop
from nrtr_cli.recognition.pipeline import Pipeline
from nrtr_cli.recognition.reading import Alternative, Reading
from nrtr_cli.runtime.cores import usable_cores
from nrtr_cli.runtime.engine import Engine
from nrtr_cli.runtime.onnx_engine import OnnxEngine
from nrtr_cli.runtime.parallel import map_chunks
from nrtr_cli.store.folder import WORDS_FILE, read_config
from nrtr_cli.store.registry import locate_model
from nrtr_cli.textfiles import read_entries

SEVERAL_LINES = "several lines of text; crop one line at a time with a text detector"
WHOLE_PICTURE = "no single line of text; for a whole photo or page, run a text detector first"
_BATCH_SIZES = {"cpu": 128, "cuda": 512}
# Enough crops for the common widths to fill their batches.
_BATCHES_PER_CHUNK = 4
_LENGTH_PER_CROP = 4.5
_LOADED_PER_CHUNK = 256
# One prepares and scores a batch while the other waits for the GPU.
_GPU_THREADS = 2
# An image this large on its short side, with no clear reading, is taken for a whole picture.
_PICTURE_SIDE = 200


class Recognizer:
    """Reads the text in cropped images. It can be shared between threads, and pickled.

    `model` is a registered name, a model folder or OWNER/REPO on the Hugging Face Hub.
    `allow`, `pattern` and `lexicon` (a file, or the entries) limit the texts it returns.
    With `spelling`, and no pattern or lexicon, known words settle doubtful letters.
    `workers` are threads, or with `fork`, processes for long jobs on Linux.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = DEFAULT_MODEL,
        *,
        device: str = "cpu",
        batch_size: int | None = None,
        workers: int | None = None,
        fork: bool = False,
        allow: str | None = None,
        pattern: str | None = None,
        lexicon: str | os.PathLike[str] | Iterable[str] | None = None,
        spelling: bool = True,
        top_k: int = 1,
        details: bool = False,
    ) -> None:
        if device not in _BATCH_SIZES:
            raise UsageError(f"The device must be cpu or cuda, not {device!r}")
        if not 1 <= top_k <= MOST_ALTERNATIVES:
            raise UsageError(f"top_k must be from 1 to {MOST_ALTERNATIVES}")
        if any(count is not None and count < 1 for count in (batch_size, workers)):
            raise UsageError("batch_size and workers must be at least 1")
        if isinstance(lexicon, str | os.PathLike):
            lexicon = read_entries(Path(lexicon))
        elif lexicon is not None:
            lexicon = [entry for entry in map(str.strip, lexicon) if entry]
        folder = locate_model(model)
        self._settings: dict[str, Any] = {
            # A folder is pickled by its place, and a name as it is, for other machines.
            "model": folder.absolute() if folder == Path(model) else model,
            "device": device,
            "batch_size": batch_size,
            "workers": workers,
            "fork": fork,
            "allow": allow,
            "pattern": pattern,
            "lexicon": lexicon,
            "spelling": spelling,
            "top_k": top_k,
            "details": details,
        }
        self._device, self._workers, self._fork = device, workers or usable_cores(), fork
        self._top_k, self._details = top_k, details
        self._batch_size = batch_size or _BATCH_SIZES[device]
        self.config = read_config(folder)
        words = folder / WORDS_FILE if spelling and pattern is None and lexicon is None else None
        self.pipeline = Pipeline(_open_engine(folder, device), self.config, self._batch_size, words)

        self._own = lru_cache(8)(self._limit_to)
        self._constraint: Constraint | None = None
        self.entries_outside_alphabet: list[str] = []
        if allow is not None or pattern is not None or top_k > 1:
            self._constraint = PatternConstraint(self.pipeline.alphabet, allow, pattern)
        if lexicon is not None:
            self._constraint = self._limit_to(permitted_entries(lexicon, allow, pattern))
            self.entries_outside_alphabet = self._constraint.lexicon.outside_alphabet

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self._settings), ()

    def read(self, image: Input) -> Reading:
        """Reads a path, encoded bytes, a PIL image, an RGB or grey array, or a Region."""
        (result,) = self.read_many([image])
        if isinstance(result, ImageError):
            raise result
        return result

    def read_many(self, images: Iterable[Input]) -> Iterator[Reading | ImageError]:
        """One result for each image, in order; an unreadable image gives its error."""
        if isinstance(images, str | bytes):
            raise TypeError("read_many takes several images; for one, call read")
        return self.run(map(Job, images))

    def run(self, jobs: Iterable[Job]) -> Iterator[Reading | ImageError]:
        jobs, size = with_pages_copied(jobs), _BATCHES_PER_CHUNK * self._batch_size
        if self._device == "cpu":
            return map_chunks(self._run_chunk, jobs, size, self._workers, may_fork=self._fork)
        # A forked worker cannot use CUDA, so the workers only load.
        framed = map_chunks(trim_jobs, jobs, _LOADED_PER_CHUNK, self._workers, may_fork=self._fork)
        return map_chunks(self._read_chunk, framed, size, _GPU_THREADS, may_fork=False)

    def _limit_to(self, entries: Iterable[str]) -> LexiconConstraint:
        return LexiconConstraint(self.pipeline.alphabet, entries, self.pipeline.folding)

    def _run_chunk(self, jobs: Iterable[Job]) -> list[Reading | ImageError]:
        return self._read_chunk(trim_jobs(jobs))

    def _read_chunk(self, jobs: Iterable[TrimmedJob]) -> list[Reading | ImageError]:
        groups = in_groups(jobs, _LENGTH_PER_CROP * _BATCHES_PER_CHUNK * self._batch_size)
        return [result for group in groups for result in self._read_group(group)]

    def _read_group(self, framed: list[TrimmedJob]) -> list[Reading | ImageError]:
        attempts = iter(
            self.pipeline.read([one.grey for one, _ in framed if isinstance(one, Crop)])
        )
        return [
            self._reading(one, next(attempts), self._own(lexicon) if lexicon else self._constraint)
            if isinstance(one, Crop)
            else one
            for one, lexicon in framed
        ]

    def _reading(self, frame: Crop, attempt: FreeReading, constraint: Constraint | None) -> Reading:
        text, checked, confidence = attempt.text, attempt.checked, attempt.confidence
        alternatives = characters = None
        if constraint is not None:
            choose = partial(constraint.choices, self.pipeline.engine, attempt.encoding, checked)
            if (settled := constraint.settled(checked, confidence)) is not None:
                text = settled
            else:
                text, checked, _ = choose(1)[0]
                confidence = self.pipeline.confidence_of(attempt, checked)
            if self._top_k > 1:
                alternatives = tuple(
                    Alternative(one.text, float(f"{math.exp(one.log_likelihood):.4g}"))
                    for one in choose(self._top_k, first=text)
                )
        if self._details:
            spelled, tokens = text, checked.tokens
            if constraint is not None:
                spelled, tokens = constraint.spelled_out(text, attempt.text)
            if tokens != checked.tokens:
                (checked,) = check(
                    self.pipeline.engine, attempt.encoding, np.zeros(1, int), [tokens]
                )
            characters = characters_of(spelled, checked, attempt.encoding, frame, attempt.angle)
        warning = _warning(frame, attempt)
        confidence = 0.0 if warning == WHOLE_PICTURE and not text else round(confidence, 4)
        return Reading(text, confidence, attempt.angle, warning, characters, alternatives)


def _warning(frame: Crop, attempt: FreeReading) -> str | None:
    if attempt.layout[Orientation.SEVERAL_LINES] > 0.5:
        return SEVERAL_LINES
    left, top, right, bottom = frame.box
    unread = not attempt.text or attempt.confidence < 0.3
    if unread and min(right - left, bottom - top) >= _PICTURE_SIDE and frame.grey.std() > 10:
        return WHOLE_PICTURE
    return None


def _open_engine(folder: Path, device: str) -> Engine:
    if device == "cpu":
        return OnnxEngine(folder)
    from nrtr_cli.runtime.torch_engine import open_cuda_engine  # imports torch

    return open_cuda_engine(folder)

"""The whole way of a crop, from its file to its Reading, in order."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nrtr_cli.alphabet import UNKNOWN, Alphabet, Tokens
from nrtr_cli.arrays import Pixels
from nrtr_cli.config import ModelConfig, Orientation
from nrtr_cli.decoding.amounts import changes_value
from nrtr_cli.decoding.constraints import Constraint, Limits
from nrtr_cli.decoding.folding import Folding
from nrtr_cli.decoding.spelling import NEUTRAL_BONUS, Speller
from nrtr_cli.errors import ImageError, UsageError
from nrtr_cli.images.files import Picture
from nrtr_cli.images.regions import Region, cut_region
from nrtr_cli.recognition.confidence import evidence
from nrtr_cli.recognition.details import characters_of
from nrtr_cli.recognition.free_reading import FreeReading
from nrtr_cli.recognition.glance import QuickStage
from nrtr_cli.recognition.look import Look
from nrtr_cli.recognition.margins import Crop, trim
from nrtr_cli.recognition.preprocessing import WIDE
from nrtr_cli.recognition.reading import Alternative, Reading
from nrtr_cli.recognition.turns import UPRIGHT_ADVANTAGE, is_better_turned, turns_to_try
from nrtr_cli.recognition.warnings import LEFT_OUT, WHOLE_PICTURE, needs_the_detector, warning_for
from nrtr_cli.runtime.engine import Engine

# Text that is thinner than this in a JPEG decoded at reduced size needs the full size.
_ENOUGH_DETAIL = 64
# The crops that are read together, and so held in memory, are this many thicknesses long in all.
_LENGTH_PER_BATCH_ROW = 6
# A constraint has little doubt left to settle in a reading this sure.
_SURE = 0.9
# A second, wider look helps marks and digits more than words.
_SURE_ENOUGH_OF_A_WORD = 0.5
# The most confidence in an answer whose sign or point differs from what is printed.
_CHANGED_VALUE = 0.4


class Job(NamedTuple):
    """One page of a region; its last page if `ends_input`."""

    crop: Crop | ImageError
    limits: Limits | None = None
    page: int | None = None  # set where the region named none and the file has several
    ends_input: bool = True
    origin: Region | None = None


class Outcome(NamedTuple):
    result: Reading | ImageError
    page: int | None
    ends_input: bool
    # Where to load the crop again, if its lines must be found first.
    for_detector: Region | None = None


@dataclass(frozen=True)
class Options:
    batch_size: int
    words: Path | None = None  # for spelling
    limits: Limits = Limits()  # noqa: RUF009
    rotate: bool = True
    top_k: int = 1
    details: bool = False
    # A text that is this sure gets no second look.
    sure_enough: float = 0.85


# 1. Load: decode each image once, cut out its regions, and trim their margins.


def load_jobs(regions: Iterable[Region], *, every_page: bool) -> Iterator[Job]:
    for _, neighbours in groupby(regions, lambda region: region.image_key):
        picture = None
        for region in neighbours:
            try:
                picture = picture or Picture(region.image)
                own = region.allow, region.pattern, region.lexicon
                limits = Limits.of(*own) if any(one is not None for one in own) else None
                count = picture.page_count if every_page and region.page is None else 1
            except (ImageError, UsageError) as error:
                yield Job(ImageError(str(error)))
                continue
            for page in range(1, count + 1) if count > 1 else [None]:
                crop = _crop(picture, region, page or region.page)
                origin = Region(picture.source, region.box, region.quad, page or region.page)
                yield Job(crop, limits, page, (page or 1) == count, origin)


def _crop(picture: Picture, region: Region, page: int | None) -> Crop | ImageError:
    try:
        pixels, scale = picture.pixels(page, reduce=region.box is None and region.quad is None)
        crop = trim(cut_region(pixels, region), scale)
        if scale > 1 and min(crop.grey.shape) < _ENOUGH_DETAIL:
            return trim(picture.pixels(page, reduce=False)[0])
        return crop
    except ImageError as error:
        # Its traceback would keep the pixels alive.
        return ImageError(str(error))


class Pipeline:
    def __init__(
        self,
        engine: Engine,
        config: ModelConfig,
        options: Options,
        doubts: Folding | None = None,
        quick: QuickStage | None = None,
    ) -> None:
        """`doubts` folds away what the confidence is not about; by default, case."""
        self.config, self.options = config, options
        self.alphabet = Alphabet(config.alphabet)
        self._look = Look(engine, config, options.batch_size, options.words, doubts, quick)
        self.constraint = lru_cache(64)(partial(Constraint, self.alphabet))
        limited = options.limits != Limits() or options.top_k > 1
        self.usual_constraint = self.constraint(options.limits) if limited else None
        if options.limits.permit_spelling:
            # Now, so that forked workers share it.
            _ = self.speller

    @property
    def speller(self) -> Speller | None:
        return self._look.speller

    def run(self, jobs: Iterable[Job]) -> Iterator[Outcome]:
        for group in _groups(jobs, _LENGTH_PER_BATCH_ROW * self.options.batch_size):
            yield from self._run_group(group)

    def _run_group(self, group: list[Job]) -> Iterator[Outcome]:
        loaded = [(crop.grey, limits) for crop, limits, *_ in group if isinstance(crop, Crop)]
        spelled = [(limits or self.options.limits).permit_spelling for _, limits in loaded]
        readings = iter(self.read_freely([grey for grey, _ in loaded], spelled))
        for crop, limits, page, ends_input, origin in group:
            if not isinstance(crop, Crop):
                yield Outcome(crop, page, ends_input)
                continue
            free = next(readings)
            answer = self._answer(crop, free, limits)
            is_free = (limits or self.options.limits) == Limits()
            again = is_free and isinstance(answer, Reading) and needs_the_detector(free, answer)
            yield Outcome(answer, page, ends_input, origin if again else None)

    # 2. Turn: read each crop upright, and again in the turns that it calls for.

    def read_freely(
        self, greys: Sequence[Pixels], spelled: Sequence[bool], advantage: float = UPRIGHT_ADVANTAGE
    ) -> list[FreeReading]:
        """A turned reading must be surer than the upright one by the factor `advantage`."""
        best = self._read_upright(greys, spelled)
        if not self.options.rotate:
            return best
        turns = [
            (i, turn)
            for i, grey in enumerate(greys)
            for turn in turns_to_try(grey, best[i], advantage)
        ]
        turned = [np.ascontiguousarray(np.rot90(greys[index], -turn)) for index, turn in turns]
        readings = self._read_upright(turned, [spelled[index] for index, _ in turns])
        for (index, turn), reading in zip(turns, readings, strict=True):
            reading.angle = 90 * turn
            if is_better_turned(reading, best[index], advantage):
                best[index] = reading
        return best

    # 3. Look: encode and decode, and where that leaves doubt, again with wider letters.

    def _read_upright(self, greys: Sequence[Pixels], spelled: Sequence[bool]) -> list[FreeReading]:
        best = self._look.read(greys, spelled, 1)
        again = [index for index, one in enumerate(best) if self._is_worth_widening(one)]
        wider = self._look.read([greys[i] for i in again], [spelled[i] for i in again], WIDE)
        for index, wide in zip(again, wider, strict=True):
            best[index] = max(best[index], wide, key=lambda one: one.text_confidence)
        return best

    def _is_worth_widening(self, one: FreeReading) -> bool:
        if not self.config.architecture.has_decoder:
            return False
        enough = _SURE_ENOUGH_OF_A_WORD if one.text.isalpha() else self.options.sure_enough
        return one.text_confidence < enough and one.chance_of(Orientation.UPRIGHT) > 0.1

    # 4. Answer: the nearest permitted text, and what else was asked for.

    def _answer(self, crop: Crop, free: FreeReading, limits: Limits | None) -> Reading | ImageError:
        try:
            constraint = self.constraint(limits) if limits else self.usual_constraint
        except UsageError as error:
            return ImageError(str(error))
        text, confidence, alternatives, characters = free.text, free.confidence, None, None
        if constraint:
            text = constraint.answer(free.heads, free.row, free.text, confidence)
            if (limits or self.options.limits) != Limits():
                confidence = self._confidence_in(text, free, constraint)
        if constraint and self.options.top_k > 1:
            others = constraint.alternatives(
                free.heads, free.row, free.text, text, self.options.top_k
            )
            alternatives = tuple(Alternative(t, float(f"{math.exp(s):.4g}")) for t, s in others)
        if self.options.details:
            spelled, tokens = self._spelled_out(text, free, constraint)
            characters = characters_of(spelled, tokens, free, crop)
        warning = warning_for(crop, free, confidence, text)
        if limits and constraint and constraint.outside_alphabet:
            warning = warning or f"{LEFT_OUT}: {len(constraint.outside_alphabet):,}"
        if UNKNOWN in text or (warning == WHOLE_PICTURE and not text):
            confidence = 0.0
        return Reading(text, round(confidence, 4), free.angle, warning, characters, alternatives)

    def _spelled_out(
        self, text: str, free: FreeReading, constraint: Constraint | None
    ) -> tuple[str, Tokens]:
        return (
            constraint.spelled_out(text, free.text)
            if constraint
            else (text, self.alphabet.encode(text))
        )

    def _confidence_in(self, text: str, free: FreeReading, constraint: Constraint) -> float:
        printed, confidence = constraint.as_printed(text, free.text), 0.0
        if printed == self.alphabet.encode(free.text):
            confidence = free.confidence
        if confidence < _SURE:
            guess, doubts = [(free.row, printed)], constraint.open_doubts(text)
            likelihood = free.heads.likelihoods(guess, doubts)
            rows = evidence(free.heads, guess, doubts, likelihood, [NEUTRAL_BONUS])
            upright = free.chance_of(Orientation.UPRIGHT)
            confidence = max(confidence, float(self._look.confidences_of(rows)[0]) * upright)
        if changes_value(free.text, text):
            return min(confidence, _CHANGED_VALUE, 1 - free.confidence)
        return confidence


def _groups(jobs: Iterable[Job], most_length: float) -> Iterator[list[Job]]:
    group, length = [], 0.0
    for job in jobs:
        group.append(job)
        if isinstance(job.crop, Crop):
            length += max(job.crop.grey.shape) / min(job.crop.grey.shape)
        if length >= most_length:
            yield group
            group, length = [], 0.0
    yield group

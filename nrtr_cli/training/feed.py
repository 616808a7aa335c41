"""An endless stream of batches, mixed by weight from synthetic and labelled crops."""

from collections.abc import Iterator, Sequence
from random import Random

import numpy as np

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.arrays import Pixels
from nrtr_cli.config import ModelConfig, Orientation
from nrtr_cli.errors import ImageError, UsageError
from nrtr_cli.images.files import load_image
from nrtr_cli.recognition import windows
from nrtr_cli.recognition.buckets import WidthBuckets
from nrtr_cli.recognition.margins import trim
from nrtr_cli.recognition.preprocessing import WIDE, fit
from nrtr_cli.synthesis.synthesizer import Synthesizer
from nrtr_cli.training.augmentation import augment
from nrtr_cli.training.batches import Batch, Example
from nrtr_cli.training.data import Skipped, Source
from nrtr_cli.training.recipe import Recipe
from nrtr_cli.training.sieve import Sieve

_ORIENTATION_WEIGHTS = (0.957, 0.004, 0.02, 0.004, 0.015)
_MOST_CHARACTERS_PER_HEIGHT = 8
# The shares that are learned as a second look sees them.
_WIDE_LINES, _WIDE_CROPS = 0.25, 0.1
# Stacked letters are met turned by 270 degrees from the way in which they are read.
_STACKED_ORIENTATION_WEIGHTS = (0.85, 0.01, 0.03, 0.11, 0)


class Feed:
    """Each batch has one width and about the same number of pixels."""

    def __init__(
        self,
        recipe: Recipe,
        config: ModelConfig,
        sources: Sequence[Source],
        seed: str,
        sieve: Sieve | None = None,
    ) -> None:
        self._recipe, self._config, self._sources, self._seed = recipe, config, sources, seed
        self._alphabet, self._sieve = Alphabet(config.alphabet), sieve
        self.synthesizer = Synthesizer(self._alphabet, recipe.synthesis)
        self._skipped: Skipped = {}

    def __iter__(self) -> Iterator[tuple[Batch, Skipped]]:
        rng = Random(self._seed)
        stream = self._sieve.sift(rng, self._mixed(rng)) if self._sieve else self._mixed(rng)
        budget = self._config.preprocessing.batch_columns(self._recipe.batch_size)
        buckets = WidthBuckets[Example](budget)
        while True:
            # Topping up a fixed stock keeps parallel processes in time, and one width always full.
            while buckets.columns < len(self._config.preprocessing.widths) * budget:
                example = next(stream)
                buckets.add(example, example.width, example.columns)
            examples = next(buckets.full_batches())
            skipped, self._skipped = self._skipped, {}
            yield Batch.of(examples), skipped

    def _mixed(self, rng: Random) -> Iterator[Example]:
        streams = [self._synthetic(rng), *(self._labelled(rng, s) for s in self._sources)]
        weights = [self._recipe.synthetic_weight, *(s.settings.weight for s in self._sources)]
        while True:
            yield next(rng.choices(streams, weights)[0])

    def _synthetic(self, rng: Random) -> Iterator[Example]:
        while True:
            drawing = self.synthesizer.draw(rng)
            odds = _STACKED_ORIENTATION_WEIGHTS if drawing.stacked else _ORIENTATION_WEIGHTS
            yield self._example(rng, trim(drawing.pixels).grey, drawing.text, odds)

    def _example(
        self, rng: Random, grey: Pixels, text: str, odds: Sequence[float] = _ORIENTATION_WEIGHTS
    ) -> Example:
        """Sometimes turned, or replaced by a paragraph, for the orientation head."""
        (orientation,) = rng.choices(tuple(Orientation), odds)
        if (
            orientation is Orientation.UPRIGHT
            or not text
            or not self._config.architecture.layout_head
        ):
            return Example(self._windows(rng, grey), self._alphabet.encode(text))
        if orientation is Orientation.SEVERAL_LINES:
            grey = self.synthesizer.draw_paragraph(rng)
        else:
            grey = np.ascontiguousarray(np.rot90(grey, orientation))
        return Example([rng.choice(self._windows(rng, grey))], (), orientation)

    def _windows(self, rng: Random, grey: Pixels) -> list[Pixels]:
        settings = self._config.preprocessing
        wide = WIDE if self._config.architecture.has_decoder else 1
        if windows.is_long(grey, self._config):
            return windows.cut_windows(grey, settings, wide if rng.random() < _WIDE_LINES else 1)
        return [fit(grey, settings, wide if rng.random() < _WIDE_CROPS else 1)]

    def _labelled(self, rng: Random, source: Source) -> Iterator[Example]:
        generator = np.random.default_rng(rng.getrandbits(64))
        while True:
            problems = set()
            used = False
            for index in generator.permutation(len(source.samples)):
                sample = source.samples[int(index)]
                text = self._alphabet.in_own_case(sample.text)
                try:
                    grey = augment(rng, self.synthesizer.textures, load_image(sample.image))
                    problem = self._label_problem(text, grey)
                except ImageError:
                    problem = "unreadable image"
                if problem:
                    self._skipped[f"{source.settings.path}: {sample.name}"] = problem
                    problems.add(problem)
                    continue
                used = True
                loose, spaceless = source.settings.loose_labels, source.settings.spaceless_labels
                yield self._example(rng, grey, text)._replace(loose=loose, spaceless=spaceless)
            if not used:
                causes = ", ".join(sorted(problems))
                raise UsageError(f"{source.settings.path} has no usable sample: {causes}")

    def _label_problem(self, text: str, grey: Pixels) -> str | None:
        if not self._config.architecture.ctc_frames and len(text) > self._config.max_length:
            return f"label longer than {self._config.max_length} characters"
        if len(text) > _MOST_CHARACTERS_PER_HEIGHT * max(2, grey.shape[1] / len(grey)):
            return "label too long for its image"
        return "character outside the alphabet" if self._alphabet.missing(text) else None

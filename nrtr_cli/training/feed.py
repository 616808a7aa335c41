"""An endless stream of batches, mixed by weight from synthetic and labelled crops."""

from collections.abc import Iterator, Sequence
from random import Random

import cv2
import numpy as np
from torch.utils.data import IterableDataset, get_worker_info

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.arrays import Pixels
from nrtr_cli.config import Layout, ModelConfig
from nrtr_cli.errors import ImageError, UsageError
from nrtr_cli.recognition.images import load_image
from nrtr_cli.recognition.preprocessing import fit
from nrtr_cli.synthesis.synthesizer import Synthesizer
from nrtr_cli.training.augmentation import augment
from nrtr_cli.training.batches import Batch, Example
from nrtr_cli.training.data import Source
from nrtr_cli.training.recipe import Recipe
from nrtr_cli.training.screen import Screen

# Why each sample could not be used, by its name.
Skipped = dict[str, str]
_LAYOUT_WEIGHTS = (0.966, 0.004, 0.02, 0.004, 0.006)


class Feed(IterableDataset[tuple[Batch, Skipped]]):
    """Each batch has one width and about the same number of pixels."""

    def __init__(
        self,
        recipe: Recipe,
        config: ModelConfig,
        sources: Sequence[Source],
        seed: str,
        screen: Screen | None = None,
    ) -> None:
        self._recipe, self._config, self._sources, self._seed = recipe, config, sources, seed
        self._alphabet, self._screen = Alphabet(config.alphabet), screen
        self.synthesizer = Synthesizer(self._alphabet, recipe.synthesis)
        self._skipped: Skipped = {}

    def __iter__(self) -> Iterator[tuple[Batch, Skipped]]:
        cv2.setNumThreads(1)
        worker = get_worker_info()
        rng = Random(f"{self._seed}/{worker.id if worker else 0}")
        stream = self._screen.sift(rng, self._mixed(rng)) if self._screen else self._mixed(rng)
        budget = self._config.preprocessing.batch_columns(self._recipe.batch_size)
        waiting: dict[int, list[Example]] = {w: [] for w in self._config.preprocessing.widths}
        while True:
            # Topping up a fixed stock keeps parallel processes in time, and one width always full.
            wanted = len(waiting) * budget - sum(w * len(crops) for w, crops in waiting.items())
            while wanted > 0:
                example = next(stream)
                waiting[example.crop.shape[1]].append(example)
                wanted -= example.crop.shape[1]
            width = next(w for w, crops in waiting.items() if w * len(crops) >= budget)
            # Its turn comes last from now on, so that a rare width does not wait.
            crops, count = waiting.pop(width), max(1, budget // width)
            examples, waiting[width] = crops[:count], crops[count:]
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
            yield self._example(rng, drawing.pixels, drawing.text, loose_label=False)

    def _example(self, rng: Random, grey: Pixels, text: str, loose_label: bool) -> Example:
        """Sometimes turned, or replaced by a paragraph, for the layout head."""
        (layout,) = rng.choices(tuple(Layout), _LAYOUT_WEIGHTS)
        settings = self._config.preprocessing
        if layout is Layout.UPRIGHT or not text or not self._config.architecture.layout_head:
            return Example(
                fit(grey, settings), self._alphabet.encode(text), loose_label=loose_label
            )
        if layout is Layout.PARAGRAPH:
            return Example(fit(self.synthesizer.draw_paragraph(rng), settings), (), layout)
        return Example(fit(np.ascontiguousarray(np.rot90(grey, layout)), settings), (), layout)

    def _labelled(self, rng: Random, source: Source) -> Iterator[Example]:
        generator = np.random.default_rng(rng.getrandbits(64))
        while True:
            problems = set()
            used = False
            for index in generator.permutation(len(source.samples)):
                sample = source.samples[int(index)]
                text = self._alphabet.in_own_case(sample.text)
                problem = self._label_problem(text)
                try:
                    grey = augment(rng, self.synthesizer.textures, load_image(sample.image))
                except ImageError:
                    problem = "unreadable image"
                if problem:
                    self._skipped[f"{source.settings.path}: {sample.name}"] = problem
                    problems.add(problem)
                    continue
                used = True
                yield self._example(rng, grey, text, source.settings.loose_labels)
            if not used:
                causes = ", ".join(sorted(problems))
                raise UsageError(f"{source.settings.path} has no usable sample: {causes}")

    def _label_problem(self, text: str) -> str | None:
        if len(text) > self._config.max_length:
            return f"label longer than {self._config.max_length} characters"
        return "character outside the alphabet" if self._alphabet.missing(text) else None

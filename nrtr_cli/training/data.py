"""Opens a recipe's labelled data and holds some of it out."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nrtr_cli.datasets.dataset import Dataset
from nrtr_cli.datasets.formats import open_dataset
from nrtr_cli.errors import UsageError
from nrtr_cli.evaluation.protocols import Protocol
from nrtr_cli.training.recipe import LabelledData, Recipe, ValidationData

# The name of the synthetic validation set.
RENDERED = "rendered"
# Why each sample could not be used, by its name.
Skipped = dict[str, str]
_HELD_OUT_SHARE = 0.15
_MOST_HELD_OUT = 1000
MOST_VALIDATED = 5000


@dataclass(frozen=True)
class Source:
    settings: LabelledData
    samples: Dataset


@dataclass(frozen=True)
class Data:
    sources: list[Source]
    # Each set's name, protocol and crops.
    held_out: list[tuple[str, Protocol, Dataset]]
    # The crops split off from each source, by its path.
    held_names: dict[str, list[str]]

    def characters(self) -> set[str]:
        return {character for source in self.sources for character in source.samples.characters}


def _split(samples: Dataset, count: int) -> tuple[Dataset, Dataset]:
    order = np.random.default_rng(0).permutation(len(samples))
    return samples.subset(order[:count]), samples.subset(order[count:])


def _held_and_rest(samples: Dataset, earlier: list[str] | None) -> tuple[Dataset, Dataset]:
    """A resumed run holds out the `earlier` names again, so that it is judged on unseen crops."""
    count = min(_MOST_HELD_OUT, max(1, round(_HELD_OUT_SHARE * len(samples))))
    held, rest = _split(samples, count)
    if earlier is not None and earlier != [sample.name for sample in held]:
        names = set(earlier)
        is_held = np.fromiter((sample.name in names for sample in samples), bool)
        held, rest = (samples.subset(np.flatnonzero(part)) for part in (is_held, ~is_held))
    if not (held and rest):
        raise UsageError(f"{samples.origin} has too few crops to hold some out; add --val")
    return held, rest


def open_data(
    recipe: Recipe,
    held_names: dict[str, list[str]] | None = None,
    opener: Callable[[Path, Path | None], Dataset] = open_dataset,
) -> Data:
    def opened(settings: LabelledData | ValidationData) -> Dataset:
        return opener(Path(settings.path), Path(r) if (r := settings.image_root) else None)

    data = Data([], [], dict(held_names or {}))

    def hold_out(name: str, protocol: Protocol, samples: Dataset) -> None:
        taken = [RENDERED, *(earlier for earlier, _, _ in data.held_out)]
        data.held_out.append(
            (f"{name} ({len(taken)})" if name in taken else name, protocol, samples)
        )

    for given in recipe.validation:
        samples, _ = _split(opened(given), MOST_VALIDATED)
        hold_out(Path(given.path).name, given.protocol, samples)
    for settings in recipe.data:
        samples = opened(settings)
        if not recipe.validation:
            held, samples = _held_and_rest(samples, data.held_names.get(settings.path))
            data.held_names.setdefault(settings.path, [sample.name for sample in held])
            protocol = Protocol.STANDARD if settings.loose_labels else Protocol.EXACT
            hold_out(f"{Path(settings.path).name}, held out", protocol, held)
        data.sources.append(Source(settings, samples))
    return data

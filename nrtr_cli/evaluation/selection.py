"""From `--dataset` and `--lexicon` to crops with their labels and lexicons."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nrtr_cli.datasets.benchmarks import BENCHMARKS, GROUPS, SUBSETS, benchmark_folder
from nrtr_cli.datasets.dataset import Dataset
from nrtr_cli.datasets.formats import open_dataset
from nrtr_cli.errors import UsageError
from nrtr_cli.evaluation.protocols import Protocol
from nrtr_cli.textfiles import read_entries

OFFICIAL_LEXICONS = ("50", "1k", "full")

# The entries for all crops, or the name of the field that has each crop's own.
LexiconSource = list[str] | str


@dataclass(frozen=True)
class TestSet:
    name: str
    samples: Dataset
    benchmark: str | None = None

    @property
    def usual_protocol(self) -> Protocol:
        return Protocol.STANDARD if self.benchmark else Protocol.EXACT


class NoSuchLexiconError(UsageError):
    pass


def expand_names(names: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Each data set, and whether it was named only through a group."""
    for given in names:
        for name in [given] if Path(given).exists() else given.split(","):
            yield from ((member, name in GROUPS) for member in GROUPS.get(name, [name]))


def open_test_set(name: str, data_dir: Path | None, image_root: Path | None) -> TestSet:
    """A benchmark must be present already."""
    if name not in SUBSETS:
        paths = [Path(name), benchmark_folder(name, data_dir)]
        if path := next(filter(Path.exists, paths), None):
            return TestSet(name, open_dataset(path, image_root))
        raise UsageError(f"No data set {name!r}: give a path, or {', '.join([*SUBSETS, *GROUPS])}")
    benchmark, field = SUBSETS[name]
    samples = open_dataset(benchmark_folder(benchmark, data_dir))
    if field:
        if field not in samples[0].extras:
            raise UsageError(f"This copy of {benchmark} does not mark the crops of {name}")
        samples = samples.subset(np.flatnonzero([sample.extras[field] for sample in samples]))
    return TestSet(name, samples, benchmark)


def find_lexicon(test_set: TestSet, lexicon: str) -> LexiconSource:
    if lexicon not in OFFICIAL_LEXICONS:
        return read_entries(Path(lexicon))
    field, listed = f"lexicon_{lexicon}", test_set.samples.origin.with_name("lexicon_full.txt")
    if all(isinstance(sample.extras.get(field), list) for sample in test_set.samples):
        return field
    if lexicon == "full" and listed.is_file():
        return read_entries(listed)
    if lexicon == "full" and test_set.benchmark and BENCHMARKS[test_set.benchmark].has_full_lexicon:
        return [sample.text for sample in test_set.samples]
    raise NoSuchLexiconError(f"This copy of {test_set.name} has no official {lexicon!r} lexicon")

"""What differs between training a recognizer and training a detector."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Protocol

import torch

from nrtr_cli.datasets.dataset import Dataset
from nrtr_cli.store.folder import Kind
from nrtr_cli.training.data import Data, Skipped
from nrtr_cli.training.loss import Objective
from nrtr_cli.training.recipe import Recipe
from nrtr_cli.training.state import Run


class Score(Protocol):
    @property
    def count(self) -> int: ...
    @property
    def correct(self) -> int: ...
    @property
    def accuracy(self) -> float: ...


# By validation set.
Scoreboard = Mapping[str, Score]


class Course(ABC):
    kind: ClassVar[Kind]
    # What a Score counts, and what its accuracy is called.
    unit: ClassVar[str]
    measure_name: ClassVar[str]
    feed: Iterable[tuple[Any, Skipped]]

    @abstractmethod
    def __init__(self, run: Run, data: Data, seed: str, *, sifted: bool) -> None: ...

    @staticmethod
    @abstractmethod
    def open(path: Path, image_root: Path | None) -> Dataset: ...

    @staticmethod
    @abstractmethod
    def new_network(recipe: Recipe, data: Data) -> tuple[Any, str]:
        """Also the characters that its alphabet gained."""

    @abstractmethod
    def objective(self) -> Objective: ...

    @abstractmethod
    def load_validation(self) -> None: ...

    @abstractmethod
    def measure(self, network: Any, precision: torch.dtype | None) -> Scoreboard: ...

    @abstractmethod
    def measure_folder(self, folder: Path) -> Scoreboard: ...

    @abstractmethod
    def merit(self, scores: Any) -> tuple[float, ...]:
        """Greater for the better of two models, on the user's own validation sets."""

    @abstractmethod
    def export(self, folder: Path, original: Path | None) -> None:
        """Adds the other files to a folder that has the config and the rounded weights."""

    @abstractmethod
    def card(self, name: str, folder: Path, scores: Any, kept_original: bool) -> str: ...

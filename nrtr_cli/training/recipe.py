"""The settings of a training run, as a TOML file gives them."""

import os
import tomllib
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import replace

from nrtr_cli.config import DETECTOR_PRESET, PRESETS, Architecture
from nrtr_cli.errors import UsageError
from nrtr_cli.evaluation.protocols import Protocol
from nrtr_cli.store.registry import registered_models
from nrtr_cli.synthesis.synthesizer import Materials
from nrtr_cli.textfiles import read_lines

Positive = Annotated[float, Meta(gt=0)]
Count = Annotated[int, Meta(gt=0)]
Share = Annotated[float, Meta(ge=0, le=1)]


class LabelledData(Struct, frozen=True, forbid_unknown_fields=True):
    path: str
    weight: Positive = 1.0
    image_root: str | None = None
    # For labels that may lack punctuation or have the wrong case.
    loose_labels: bool = False
    spaceless_labels: bool = False


class ValidationData(Struct, frozen=True, forbid_unknown_fields=True):
    path: str
    image_root: str | None = None
    protocol: Protocol = Protocol.EXACT


class Recipe(Struct, frozen=True, forbid_unknown_fields=True):
    preset: str | None = None
    start_from: str | None = field(default=None, name="from")
    # Fields of the preset's or the starting model's Architecture to change.
    architecture: dict[str, Any] = {}
    # What the alphabet gains; by default, whatever the labels and the words need.
    characters: str | None = None
    minutes: Positive | None = None
    steps: Count | None = None

    data: tuple[LabelledData, ...] = ()
    validation: tuple[ValidationData, ...] = ()
    synthetic_weight: Annotated[float, Meta(ge=0)] = 1.0
    synthesis: Materials = Materials()
    # Whether the words to draw also become the model's known words, which are published with it.
    ship_words: bool = False
    # A model that reads each crop first, so that most of the easy ones can be passed over.
    sieve: str | None = field(default=None, name="screen")

    optimizer: Literal["muon", "adam"] = "muon"
    learning_rate: Positive = 2e-3
    weight_decay: Annotated[float, Meta(ge=0)] = 0.05
    warmup_steps: Count = 100
    # The last part of the run, over which the rate falls to zero.
    decay_share: Share = 0.6
    # Crops of three times the input height in width, for each process; wider ones count more.
    batch_size: Count = 128
    label_smoothing: Share = 0.05
    ctc_weight: Annotated[float, Meta(ge=0)] = 0.5
    checkpoint_minutes: Positive = 5.0
    seed: int = 0
    # Processes that draw crops; by default none for a CPU, and all other cores for a GPU.
    workers: Annotated[int, Meta(ge=0)] | None = None

    def shaped(self, base: Architecture) -> Architecture:
        fields = asdict(base)
        if unknown := self.architecture.keys() - fields.keys():
            raise UsageError(f"An architecture has no {unknown.pop()!r}, only {', '.join(fields)}")
        try:
            shape = msgspec.convert(fields | self.architecture, Architecture)
        except msgspec.ValidationError as error:
            raise UsageError(f"Wrong architecture: {error}") from error
        sizes = shape.d_model, shape.heads, shape.d_ff, *chain(*shape.convolutions)
        if min(sizes) < 1 or shape.d_model % shape.heads or shape.d_model % 2:
            raise UsageError(
                "Wrong architecture: sizes are positive, and d_model is even and divides by heads"
            )
        if not shape.has_decoder and shape.ctc_frames < 1:
            raise UsageError("Wrong architecture: it needs decoder_blocks or ctc_frames")
        return shape


Settings = dict[str, Any]

# The Transformer's schedule, which peaks at (512 * 4000) ** -0.5.
_PAPER: Settings = {
    "optimizer": "adam",
    "learning_rate": 7e-4,
    "warmup_steps": 4000,
    "decay_share": 0.0,
    "label_smoothing": 0.1,
    "characters": "",
}
_PRESET_SETTINGS = {"paper-base": _PAPER, "paper-big": _PAPER}
# A GPU takes as long over a small batch as over a large one.
_ON_GPU: Settings = {"batch_size": 1024}
_FINE_TUNING_ON_GPU: Settings = {"batch_size": 128}
_FINE_TUNING: Settings = {
    "learning_rate": 5e-4,
    "warmup_steps": 10,
    "decay_share": 0.7,
    "batch_size": 32,
    "synthetic_weight": 0.3,
    "checkpoint_minutes": 1.0,
}


_DETECTOR: Settings = {"batch_size": 12, "learning_rate": 4e-3}
_DETECTOR_FINE_TUNING: Settings = {"learning_rate": 1e-3}


def read_settings(path: Path) -> Settings:
    try:
        settings = tomllib.loads("\n".join(read_lines(path)))
        msgspec.convert(settings, Recipe)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise UsageError(f"{path}: {error}") from error
    return settings


def make_recipe(*layers: Settings, on_gpu: bool = False, for_detector: bool = False) -> Recipe:
    """Later layers override earlier ones; what none sets suits the kind of run."""
    settings: Settings = {}
    for layer in layers:
        for rivals in ({"minutes", "steps"}, {"preset", "from"}):
            if rivals & layer.keys():
                settings = {key: value for key, value in settings.items() if key not in rivals}
        synthesis = settings.get("synthesis", {}) | layer.get("synthesis", {})
        settings |= layer | {"synthesis": synthesis}
    if for_detector:
        settings = (
            _DETECTOR
            | (_DETECTOR_FINE_TUNING if settings.get("from") else {})
            | ({"batch_size": 64} if on_gpu else {})
            | settings
        )
    if settings.get("from"):
        settings = _FINE_TUNING | (_FINE_TUNING_ON_GPU if on_gpu else {}) | settings
    else:
        preset = _PRESET_SETTINGS.get(str(settings.get("preset")), {})
        settings = preset | (_ON_GPU if on_gpu else {}) | settings
    try:
        recipe = msgspec.convert(settings, Recipe)
    except msgspec.ValidationError as error:
        raise UsageError(f"Wrong training setting: {error}") from error
    if recipe.preset and recipe.start_from:
        raise UsageError("Give --preset or --from, not both")
    if recipe.preset not in (None, *PRESETS, DETECTOR_PRESET):
        raise UsageError(
            f"No preset {recipe.preset!r}; choose from {', '.join(PRESETS)}, {DETECTOR_PRESET}"
        )
    if not recipe.minutes and not recipe.steps:
        raise UsageError("Say how long to train, with --minutes or --steps")
    if not recipe.data and not recipe.synthetic_weight:
        raise UsageError("Nothing to train on: give --data or a synthetic weight above 0")
    return _with_absolute_paths(recipe)


def _with_absolute_paths(recipe: Recipe) -> Recipe:
    """So that a run resumes from any working directory."""

    def absolute(path: str | None) -> str | None:
        return path and os.path.abspath(path)

    def model(name: str | None) -> str | None:
        return (
            absolute(name)
            if name not in registered_models() and os.path.isdir(name or "")
            else name
        )

    def anchored(sets: tuple[LabelledData | ValidationData, ...]) -> tuple[Struct, ...]:
        return tuple(
            replace(one, path=absolute(one.path), image_root=absolute(one.image_root))
            for one in sets
        )

    materials = recipe.synthesis
    weighted = {
        name: {os.path.abspath(path): share for path, share in getattr(materials, name).items()}
        for name in ("fonts", "print_fonts", "text")
    }
    return replace(
        recipe,
        data=anchored(recipe.data),
        validation=anchored(recipe.validation),
        sieve=model(recipe.sieve),
        synthesis=replace(
            materials,
            words=absolute(materials.words),
            backgrounds=absolute(materials.backgrounds),
            **weighted,
        ),
    )

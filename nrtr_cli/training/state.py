"""The resumable state of a run: one safetensors file, replaced in a single step."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import safetensors.torch
import torch
from msgspec import Struct, field
from safetensors import SafetensorError, safe_open

from nrtr_cli.errors import UsageError
from nrtr_cli.store.folder import KINDS, RECOGNIZER, kind_of
from nrtr_cli.training.recipe import Recipe

FORMAT_VERSION = 1
STATE_FILE = "state.safetensors"


class Progress(Struct):
    step: int = 0
    crops: int = 0
    seconds: float = 0.0
    # Why each sample could not be used, by its name.
    skipped: dict[str, str] = field(default_factory=dict)


class Run(Struct):
    recipe: Recipe
    config: Any  # a ModelConfig or a DetectorConfig
    added_characters: str = ""
    progress: Progress = field(default_factory=Progress)
    held_names: dict[str, list[str]] = field(default_factory=dict)

    @property
    def share_done(self) -> float:
        by_steps = self.progress.step / self.recipe.steps if self.recipe.steps else 0
        by_time = self.progress.seconds / 60 / self.recipe.minutes if self.recipe.minutes else 0
        return max(by_steps, by_time)


def save_state(
    path: Path, run: Run, network: torch.nn.Module, optimizers: Sequence[torch.optim.Optimizer]
) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for name, parameter in network.named_parameters():
        for optimizer in optimizers:
            for key, value in optimizer.state.get(parameter, {}).items():
                tensors[f"optimizer/{name}/{key}"] = value
    # msgspec's JSON refuses file names that are not UTF-8.
    metadata = {"format_version": str(FORMAT_VERSION), "run": json.dumps(msgspec.to_builtins(run))}
    metadata["model_type"] = kind_of(run.config).model_type
    content = safetensors.torch.save({k: v.contiguous() for k, v in tensors.items()}, metadata)
    partial = path.with_suffix(".partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_run(path: Path) -> Run:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        if (version := metadata.get("format_version")) != str(FORMAT_VERSION):
            raise UsageError(f"{path} has format version {version}; upgrade nrtr to open it")
        run = msgspec.convert(json.loads(metadata["run"]), Run)
        kind = KINDS[metadata.get("model_type", RECOGNIZER.model_type)]
        run.config = msgspec.convert(run.config, kind.config)
        return run
    except (
        OSError,
        KeyError,
        SafetensorError,
        json.JSONDecodeError,
        msgspec.ValidationError,
    ) as error:
        raise UsageError(f"Cannot resume from {path}: {error}") from error


def restore_state(
    path: Path, network: torch.nn.Module, optimizers: Sequence[torch.optim.Optimizer]
) -> None:
    parameters = dict(network.named_parameters())
    states = {p: o.state[p] for o in optimizers for g in o.param_groups for p in g["params"]}
    weights = {}
    for key, value in safetensors.torch.load_file(path).items():
        part, name, *entry = key.split("/")
        if part == "network":
            weights[name] = value
        elif (parameter := parameters[name]) in states:
            # Fused Adam needs its moments laid out in memory as the parameter is.
            like = parameter if value.ndim else parameter.new_empty(())
            states[parameter][entry[0]] = torch.empty_like(like).copy_(value)
    network.load_state_dict(weights)

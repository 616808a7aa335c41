"""The network's weights in a model folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError
from torch import nn

from nrtr_cli.alphabet import Alphabet, plain_form
from nrtr_cli.config import DetectorConfig, ModelConfig
from nrtr_cli.errors import UsageError
from nrtr_cli.networks.detector import Detector
from nrtr_cli.networks.network import Nrtr
from nrtr_cli.store.folder import CONFIG_FILE, DETECTOR, RECOGNIZER, WEIGHTS_FILE, Kind, read_config

_TWIN_HANDICAP = 3.0


def save_weights(network: nn.Module, folder: Path) -> None:
    tensors = {
        name: (value.half() if value.is_floating_point() else value).contiguous()
        for name, value in network.state_dict().items()
    }
    (folder / WEIGHTS_FILE).write_bytes(safetensors.torch.save(tensors))


def build_network(config: ModelConfig | DetectorConfig) -> Nrtr | Detector:
    return Nrtr(config) if isinstance(config, ModelConfig) else Detector(config)


def _load(folder: Path, kind: Kind) -> Any:
    network = build_network(read_config(folder, kind, (CONFIG_FILE, WEIGHTS_FILE)))
    try:
        network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS_FILE))
    except (SafetensorError, RuntimeError) as error:
        raise UsageError(f"Cannot load {folder / WEIGHTS_FILE}: {error}") from error
    return network.eval()


def load_network(folder: Path) -> Nrtr:
    network: Nrtr = _load(folder, RECOGNIZER)
    return network


def load_detector(folder: Path) -> Detector:
    network: Detector = _load(folder, DETECTOR)
    return network


def grown(network: Nrtr, config: ModelConfig) -> Nrtr:
    """A copy with classes added after the learned ones, and blocks that start as the identity."""
    old, new = network.config.architecture, config.architecture
    deeper = replace(
        old,
        encoder_blocks=new.encoder_blocks,
        decoder_blocks=new.decoder_blocks,
        dropout=new.dropout,
    )
    if (
        new != deeper
        or new.encoder_blocks < old.encoder_blocks
        or new.decoder_blocks < old.decoder_blocks
    ):
        raise UsageError("A model can only grow by more encoder_blocks or decoder_blocks")
    larger, known = Nrtr(config), Alphabet(network.config.alphabet)
    weights = larger.state_dict()
    for name, learned in network.state_dict().items():
        if weights[name].shape == learned.shape:
            weights[name].copy_(learned)
            continue
        # Classes are the slowest index of every such tensor, so the new rows come last.
        rows = weights[name].unflatten(0, (len(config.alphabet) + 1, -1))
        rows[: known.classes] = learned.unflatten(0, (known.classes, -1))
        for token, character in enumerate(config.alphabet[known.classes - 1 :], known.classes):
            # A letter with a new accent starts as a less likely twin of its plain form.
            twin = known.token_of.get(plain_form(character))
            if name.endswith("bias"):
                rows[token] = rows[twin] - _TWIN_HANDICAP if twin else learned.min()
            elif twin:
                rows[token] = rows[twin]
    return larger

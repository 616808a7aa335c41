"""The network's weights in a model folder."""

from dataclasses import replace
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError

from nrtr_cli.checkpoints.folder import CONFIG_FILE, WEIGHTS_FILE, read_config
from nrtr_cli.errors import UsageError
from nrtr_cli.model.network import Nrtr


def save_weights(network: Nrtr, folder: Path) -> None:
    tensors = {
        name: (value.half() if value.is_floating_point() else value).contiguous()
        for name, value in network.state_dict().items()
    }
    (folder / WEIGHTS_FILE).write_bytes(safetensors.torch.save(tensors))


def load_network(folder: Path) -> Nrtr:
    network = Nrtr(read_config(folder, (CONFIG_FILE, WEIGHTS_FILE)))
    try:
        network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS_FILE))
    except (SafetensorError, RuntimeError) as error:
        raise UsageError(f"Cannot load {folder / WEIGHTS_FILE}: {error}") from error
    return network.eval()


def with_more_characters(network: Nrtr, characters: str) -> Nrtr:
    """A copy with classes added after the learned ones, which keep their weights."""
    larger = Nrtr(replace(network.config, alphabet=network.config.alphabet + characters))
    weights = larger.state_dict()
    for name, learned in network.state_dict().items():
        if weights[name].shape == learned.shape:
            weights[name].copy_(learned)
            continue
        # Classes are the slowest index of every such tensor, so the new rows come last.
        weights[name][: len(learned)] = learned
        if name.endswith("bias"):
            weights[name][len(learned) :] = learned.min()
    return larger

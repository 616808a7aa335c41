"""The torch module as an engine, and the choice of device and precision."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

from nrtr_cli.arrays import Floats, Integers, Levels, Pixels
from nrtr_cli.errors import UsageError
from nrtr_cli.networks.detector import Detector
from nrtr_cli.networks.network import Nrtr
from nrtr_cli.networks.weights import load_detector, load_network
from nrtr_cli.runtime.engine import Encoding


def torch_device(name: str) -> torch.device:
    available = torch.cuda.is_available()
    if name == "cuda" and not available:
        build = "sees no CUDA GPU" if torch.version.cuda else "is a build without CUDA"
        raise UsageError(f"Cannot use CUDA: torch {torch.__version__} {build}. Use --device cpu.")
    return torch.device("cuda" if available and name != "cpu" else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bf16; emulating it is slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


class TorchEngine:
    def __init__(self, network: Nrtr, precision: torch.dtype | None = None) -> None:
        """`network` must be in eval mode; `precision` turns on autocast."""
        self._network = network
        self._device = next(network.parameters()).device
        self._precision = precision

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self._device.type, self._precision, self._precision is not None)

    def encode(self, crops: Levels) -> Encoding:
        with torch.inference_mode(), self._autocast():
            memory, *heads = self._network.encode(torch.from_numpy(crops).to(self._device))
        return Encoding(memory, *(None if head is None else head.cpu().numpy() for head in heads))

    def decode(self, memory: Tensor, tokens: Integers) -> Floats:
        with torch.inference_mode(), self._autocast():
            scores = self._network.decode(memory, torch.from_numpy(tokens).to(self._device))
        return scores.cpu().numpy()


def open_cuda_engine(folder: Path) -> TorchEngine:
    device = torch_device("cuda")
    return TorchEngine(load_network(folder).to(device), torch.float16)


def torch_detector(network: Detector, precision: torch.dtype | None) -> Callable[[Pixels], Levels]:
    device = next(network.parameters()).device

    def run(pixels: Pixels) -> Levels:
        with torch.inference_mode(), torch.autocast(device.type, precision, precision is not None):
            maps: Tensor = network(torch.tensor(pixels, device=device))
        return maps.cpu().numpy()

    return run


def open_cuda_detector(folder: Path) -> Callable[[Pixels], Levels]:
    device = torch_device("cuda")
    return torch_detector(load_detector(folder).to(device), torch.float16)

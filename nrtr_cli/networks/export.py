"""Exports the network as two ONNX graphs, and quantizes them to int8."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from nrtr_cli.arrays import Integers, Levels, Pixels
from nrtr_cli.networks.detector import Detector
from nrtr_cli.networks.network import Nrtr
from nrtr_cli.networks.packing import PackedDetector, with_packed_input
from nrtr_cli.networks.quantization import quantize
from nrtr_cli.store.folder import DECODER_FILE, DETECTOR_FILE, ENCODER_FILE


class _Encoder(nn.Module):
    def __init__(self, network: Nrtr) -> None:
        super().__init__()
        self.network = network

    def forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        return tuple(part for part in self.network.encode(crops) if part is not None)


class _Decoder(nn.Module):
    def __init__(self, network: Nrtr) -> None:
        super().__init__()
        self.network = network

    def forward(self, memory: Tensor, tokens: Tensor) -> Tensor:
        return self.network.decode(memory, tokens)


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporters log advice that is meant for their own developers."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)


def _trace(
    module: nn.Module, inputs: dict[str, Tensor], axes: list[dict[int, str]], outputs: list[str]
) -> onnx.ModelProto:
    program: Any = torch.onnx.export(
        module.eval(),
        tuple(inputs.values()),
        input_names=list(inputs),
        output_names=outputs,
        dynamic_shapes=axes,
        opset_version=21,
        verbose=False,
    )
    graph: onnx.ModelProto = program.model_proto
    # The exporter notes each node's source lines, with the paths of the user's machine.
    body: Any = graph.graph
    for part in (graph, body, *body.node, *body.value_info, *body.input, *body.output):
        part.ClearField("metadata_props")
    return graph


def export_graphs(network: Nrtr, batches: Sequence[tuple[Levels, Integers]], folder: Path) -> None:
    """Writes the int8 graphs; `batches` of crops and their tokens set the activations' ranges."""
    settings = network.config.preprocessing
    crops = torch.zeros(3, settings.height, max(settings.widths))
    with torch.no_grad():
        encoded = network.eval().encode(crops)
        memories = [network.encode(torch.from_numpy(batch)).memory.numpy() for batch, _ in batches]
    heads = [name for name, part in encoded._asdict().items() if part is not None]
    # Tracing holds the GIL and calibrating does not, so the two overlap.
    with _quietly(), ThreadPoolExecutor(1) as background:
        encoder = _trace(
            _Encoder(with_packed_input(network)),
            {"crops": crops},
            [{0: "batch", 2: "width"}],
            heads,
        )
        feeds = [{"crops": batch} for batch, _ in batches]
        quantizing = background.submit(quantize, encoder, feeds, folder / ENCODER_FILE)
        decoder = _trace(
            _Decoder(network),
            {"memory": encoded.memory, "tokens": torch.zeros(3, 7, dtype=torch.int64)},
            [{0: "batch", 1: "columns"}, {0: "batch", 1: "length"}],
            ["scores"],
        )
        feeds = [{"memory": m, "tokens": t} for m, (_, t) in zip(memories, batches, strict=True)]
        quantizing.result()
        quantize(decoder, feeds, folder / DECODER_FILE)


def export_detector(network: Detector, batches: Sequence[Pixels], folder: Path) -> None:
    """Writes the int8 graph; `batches` of tiles set the activations' ranges."""
    with _quietly():
        pixels = torch.zeros(2, 96, 128, 3, dtype=torch.uint8)
        sides: Any = {
            side: 32 * torch.export.Dim(name, min=1) for side, name in ((1, "rows"), (2, "columns"))
        }
        graph = _trace(
            PackedDetector(network), {"pixels": pixels}, [{0: "batch"} | sides], ["maps"]
        )
        quantize(graph, [{"pixels": batch} for batch in batches], folder / DETECTOR_FILE, sums=True)

"""Static int8 quantization: with fixed scales, a reading cannot depend on its batch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
from onnxruntime import quantization

Feed = dict[str, Any]


class _Feeds(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, feeds: Sequence[Feed]) -> None:
        self._feeds = iter(feeds)

    def get_next(self) -> Feed | None:
        return next(self._feeds, None)


def quantize(
    graph: onnx.ModelProto, feeds: Sequence[Feed], path: Path, *, sums: bool = False
) -> None:
    """With `sums`, those of feature maps are in int8 too."""
    weights = {tensor.name for tensor in graph.graph.initializer}
    # Attention multiplies two activations; those products stay in float.
    nodes = [
        node.name
        for node in graph.graph.node
        if node.op_type in ("Conv", "Relu", *["Add", "Resize"] * sums)
        or (node.op_type == "MatMul" and node.input[1] in weights)
    ]
    quantization.quantize_static(
        graph,
        path,
        _Feeds(feeds),
        nodes_to_quantize=nodes,
        per_channel=True,
        # Seven-bit weights do not saturate on CPUs without VNNI.
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
        extra_options={"OpTypesToExcludeOutputQuantization": ["MatMul"], "DedicatedQDQPair": True},
    )

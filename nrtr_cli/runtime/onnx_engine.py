"""The int8 graphs as an engine."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from nrtr_cli.arrays import Floats, Integers, Levels, Pixels
from nrtr_cli.errors import UsageError
from nrtr_cli.runtime.engine import Encoding
from nrtr_cli.store.folder import DECODER_FILE, DETECTOR_FILE, ENCODER_FILE

# So few that the feature maps stay in the core's cache.
_COLUMNS_PER_CALL = 4000


def _session(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    # Callers run a batch on each core, which beats splitting one batch over the cores.
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Shapes change from call to call, so a memory plan for each would seldom be used again.
    options.enable_mem_pattern = False
    # Each session's arena would keep its own peak; malloc shares one among them.
    options.enable_cpu_mem_arena = False
    try:
        # That fused kernel takes ten times as long as the addition and the norm apart.
        return onnxruntime.InferenceSession(
            path, options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )
    except Exception as error:  # ONNX Runtime's errors share no other base class
        raise UsageError(f"Cannot load {path}: {error}") from error


class OnnxEngine:
    def __init__(self, folder: Path) -> None:
        self._encoder = _session(folder / ENCODER_FILE)
        self._decoder = _session(folder / DECODER_FILE)
        self._outputs = [output.name for output in self._encoder.get_outputs()]

    def encode(self, crops: Levels) -> Encoding:
        step = max(1, _COLUMNS_PER_CALL // crops.shape[2])
        pieces = [
            self._encoder.run(None, {"crops": crops[start : start + step]})
            for start in range(0, len(crops), step)
        ]
        parts = dict(
            zip(self._outputs, map(np.concatenate, zip(*pieces, strict=True)), strict=True)
        )
        return Encoding(parts["memory"], parts.get("ctc"), parts.get("layout"))

    def decode(self, memory: Floats, tokens: Integers) -> Floats:
        scores: Floats = self._decoder.run(None, {"memory": memory, "tokens": tokens})[0]
        return scores


def open_onnx_detector(folder: Path) -> Callable[[Pixels], Levels]:
    session = _session(folder / DETECTOR_FILE)
    return lambda pixels: session.run(None, {"pixels": pixels})[0]

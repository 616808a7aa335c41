"""Opens a model on a device."""

import os
from pathlib import Path

from nrtr_cli import DEFAULT_MODEL
from nrtr_cli.alphabet import Alphabet
from nrtr_cli.errors import UsageError
from nrtr_cli.extras import needing_extra
from nrtr_cli.pages.detection import Network
from nrtr_cli.recognition.glance import QuickStage
from nrtr_cli.runtime.engine import Engine
from nrtr_cli.runtime.onnx_engine import OnnxEngine, open_onnx_detector
from nrtr_cli.store.folder import DETECTOR, read_config
from nrtr_cli.store.registry import locate_model

Model = str | os.PathLike[str]
BATCH_SIZES = {"cpu": 128, "cuda": 512}
_QUICK_MODEL = "nrtr-quick"


def check_device(device: str) -> None:
    if device not in BATCH_SIZES:
        raise UsageError(f"The device must be cpu or cuda, not {device!r}")


def portable(model: Model, folder: Path) -> Model:
    """For pickling: a folder by its place, and a name as it is, for other machines."""
    return folder.absolute() if folder.absolute() == Path(model).absolute() else model


def open_engine(folder: Path, device: str) -> Engine:
    if device == "cpu":
        return OnnxEngine(folder)
    with needing_extra("cuda", "Reading on a GPU"):
        from nrtr_cli.runtime.torch_engine import open_cuda_engine

    return open_cuda_engine(folder)


def open_quick_stage(folder: Path, characters: str, device: str) -> QuickStage | None:
    """It would overrule what a model of one's own has learned, and a GPU has no need of it."""
    if device != "cpu" or folder.resolve() != locate_model(DEFAULT_MODEL).resolve():
        return None
    quick = locate_model(_QUICK_MODEL)
    return QuickStage(OnnxEngine(quick), read_config(quick).alphabet, Alphabet(characters))


def open_detector(folder: Path, device: str) -> Network:
    read_config(folder, DETECTOR)
    if device == "cpu":
        return open_onnx_detector(folder)
    with needing_extra("cuda", "Reading on a GPU"):
        from nrtr_cli.runtime.torch_engine import open_cuda_detector

    return open_cuda_detector(folder)

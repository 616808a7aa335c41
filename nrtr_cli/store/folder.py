"""The model folder: its files and its config.json."""

from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from nrtr_cli.config import DetectorConfig, ModelConfig
from nrtr_cli.errors import UsageError

FORMAT_VERSION = 1

CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"
ENCODER_FILE = "encoder.onnx"
DECODER_FILE = "decoder.onnx"
WORDS_FILE = "words.json"
CARD_FILE = "README.md"
DETECTOR_FILE = "detector.onnx"


class Kind(NamedTuple):
    model_type: str
    noun: str
    config: type
    files: tuple[str, ...]


RECOGNIZER = Kind(
    "nrtr",
    "recognizer",
    ModelConfig,
    (CONFIG_FILE, WEIGHTS_FILE, ENCODER_FILE, DECODER_FILE, WORDS_FILE),
)
DETECTOR = Kind(
    "nrtr-detector", "detector", DetectorConfig, (CONFIG_FILE, WEIGHTS_FILE, DETECTOR_FILE)
)
KINDS = {kind.model_type: kind for kind in (RECOGNIZER, DETECTOR)}


def kind_of(config: object) -> Kind:
    return next(kind for kind in KINDS.values() if isinstance(config, kind.config))


class _Header(msgspec.Struct):
    model_type: object = None
    format_version: object = None


def parse_config(content: bytes, origin: object) -> Any:
    try:
        header = msgspec.json.decode(content, type=_Header)
        if (kind := KINDS.get(str(header.model_type))) is None:
            raise UsageError(
                f"{origin} holds no NRTR model: its model_type is {header.model_type!r}"
            )
        if header.format_version != FORMAT_VERSION:
            raise UsageError(
                f"{origin} has format version {header.format_version!r}, and this nrtr reads"
                f" version {FORMAT_VERSION}; upgrade nrtr"
            )
        return msgspec.json.decode(content, type=kind.config)
    except msgspec.DecodeError as error:
        raise UsageError(f"{origin} has a damaged {CONFIG_FILE}: {error}") from error


def read_config(folder: Path, kind: Kind | None = RECOGNIZER, needed: tuple[str, ...] = ()) -> Any:
    """Of a model of this kind, or of any; with the `needed` files, or by default all."""
    file = folder / CONFIG_FILE
    config = parse_config(file.read_bytes(), folder) if file.is_file() else None
    found = kind_of(config) if config else kind or RECOGNIZER
    if kind and found != kind:
        raise UsageError(f"{folder} holds a {found.noun}, where a {kind.noun} is needed")
    if missing := [name for name in needed or found.files if not (folder / name).is_file()]:
        raise UsageError(f"{folder} is not a model folder: it lacks {', '.join(missing)}")
    return config


def write_config(folder: Path, config: ModelConfig | DetectorConfig) -> None:
    header = {"model_type": kind_of(config).model_type, "format_version": FORMAT_VERSION}
    content = msgspec.json.encode(header | msgspec.to_builtins(config))
    (folder / CONFIG_FILE).write_bytes(msgspec.json.format(content) + b"\n")

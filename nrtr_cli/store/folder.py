"""The model folder: its files and its config.json."""

from pathlib import Path

import msgspec

from nrtr_cli.config import ModelConfig
from nrtr_cli.errors import UsageError

FORMAT_VERSION = 1
MODEL_TYPE = "nrtr"

CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"
ENCODER_FILE = "encoder.onnx"
DECODER_FILE = "decoder.onnx"
WORDS_FILE = "words.json"
CARD_FILE = "README.md"
REQUIRED_FILES = (CONFIG_FILE, WEIGHTS_FILE, ENCODER_FILE, DECODER_FILE, WORDS_FILE)


class _Header(msgspec.Struct):
    model_type: object = None
    format_version: object = None


def parse_config(content: bytes, origin: object) -> ModelConfig:
    try:
        header = msgspec.json.decode(content, type=_Header)
        if header.model_type != MODEL_TYPE:
            kind = f"its model_type is {header.model_type!r}"
            raise UsageError(f"{origin} holds no NRTR model: {kind}")
        if header.format_version != FORMAT_VERSION:
            raise UsageError(
                f"{origin} has format version {header.format_version!r}, and this nrtr reads"
                f" version {FORMAT_VERSION}; upgrade nrtr"
            )
        return msgspec.json.decode(content, type=ModelConfig)
    except msgspec.DecodeError as error:
        raise UsageError(f"{origin} has a damaged {CONFIG_FILE}: {error}") from error


def read_config(folder: Path, needed: tuple[str, ...] = REQUIRED_FILES) -> ModelConfig:
    if missing := [name for name in needed if not (folder / name).is_file()]:
        raise UsageError(f"{folder} is not a model folder: it lacks {', '.join(missing)}")
    return parse_config((folder / CONFIG_FILE).read_bytes(), folder)


def write_config(folder: Path, config: ModelConfig) -> None:
    header = {"model_type": MODEL_TYPE, "format_version": FORMAT_VERSION}
    content = msgspec.json.encode(header | msgspec.to_builtins(config))
    (folder / CONFIG_FILE).write_bytes(msgspec.json.format(content) + b"\n")

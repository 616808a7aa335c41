"""`nrtr export`."""

import shutil
from pathlib import Path
from typing import Annotated

from typer import Option

from nrtr_cli import DEFAULT_MODEL
from nrtr_cli.cli import options
from nrtr_cli.formats.terminal import tell


def export(
    out: Annotated[Path, Option(metavar="FOLDER", help="A new or empty folder.")],
    model: options.ModelOption = DEFAULT_MODEL,
) -> None:
    """Write a model's int8 ONNX graphs and config.json, for use without nrtr."""
    from nrtr_cli.store.folder import CONFIG_FILE, DECODER_FILE, ENCODER_FILE, read_config
    from nrtr_cli.store.registry import locate_model

    options.require_empty(out)
    folder = locate_model(model)
    read_config(folder)
    out.mkdir(parents=True, exist_ok=True)
    names = CONFIG_FILE, ENCODER_FILE, DECODER_FILE
    for name in names:
        shutil.copyfile(folder / name, out / name)
    tell(f"Wrote {', '.join(names)} to {out}")

"""`nrtr train`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from nrtr_cli.cli import options
from nrtr_cli.cli.process import INTERRUPTED, keep_freed_memory, quiet_pillow
from nrtr_cli.extras import needing_extra
from nrtr_cli.formats.terminal import tell


def train(
    out: Annotated[
        Path,
        Option(metavar="FOLDER", help="The model folder to write. The run is kept in OUT.run."),
    ],
    recipe: Annotated[
        Path | None, Option(metavar="FILE", help="A TOML file; the options override it.")
    ] = None,
    preset: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Start from random weights: small, tiny, paper-base, paper-big or detector.",
        ),
    ] = None,
    start_from: Annotated[
        str | None, Option("--from", metavar="MODEL", help="Start from this model's weights.")
    ] = None,
    data: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Labelled crops; may be repeated.")
    ] = None,
    val: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Validation crops; by default 15% of --data is held out."),
    ] = None,
    image_root: options.ImageRootOption = None,
    minutes: Annotated[
        float | None, Option(metavar="N", help="The run's whole length in minutes.")
    ] = None,
    steps: Annotated[
        int | None, Option(metavar="N", help="The run's whole length in steps.")
    ] = None,
    synthetic_weight: Annotated[
        float | None,
        Option(metavar="WEIGHT", help="Weight of synthetic crops; each --data weighs 1."),
    ] = None,
    fonts: options.FontsOption = None,
    words: options.WordsOption = None,
    ship_words: Annotated[
        bool,
        Option("--ship-words", help="Put --words in the model folder, to settle doubtful letters."),
    ] = False,
    backgrounds: options.BackgroundsOption = None,
    batch_size: Annotated[
        int | None, Option(metavar="N", help="Crops per step and process.")
    ] = None,
    learning_rate: Annotated[
        float | None, Option(metavar="RATE", help="The peak learning rate.")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Seeds the weights and the crops.")
    ] = None,
    device: Annotated[
        options.Device, Option(metavar="auto|cpu|cuda", help="auto takes a GPU if there is one.")
    ] = options.Device.AUTO,
    resume: Annotated[bool, Option("--resume", help="Go on from the last checkpoint.")] = False,
    overwrite: Annotated[
        bool,
        Option("--overwrite", help="Replace an existing model; without --resume, its run too."),
    ] = False,
) -> None:
    """Train a model, or fine-tune one on your own crops."""
    keep_freed_memory()
    quiet_pillow()
    with needing_extra("train", "Training"):
        from nrtr_cli.cli.training_display import TrainingDisplay, print_result
        from nrtr_cli.training import session
        from nrtr_cli.training.processes import join_processes
        from nrtr_cli.training.recipe import read_settings

    def sets(paths: list[Path] | None) -> list[dict[str, str]] | None:
        return [options.given({"path": p, "image_root": image_root}) for p in paths or []] or None

    flags = {
        "preset": preset,
        "from": start_from,
        "data": sets(data),
        "validation": sets(val),
        "minutes": minutes,
        "steps": steps,
        "synthetic_weight": synthetic_weight,
        "synthesis": options.materials(fonts, words, backgrounds),
        "ship_words": ship_words or None,
        "batch_size": batch_size,
        "learning_rate": learning_rate,
        "seed": seed,
    }
    layers = [read_settings(recipe) if recipe else {}, options.given(flags)]
    with join_processes(device) as process, TrainingDisplay(process.leads) as display:
        result = session.train(
            layers, out, process, display.show, resume=resume, overwrite=overwrite
        )
    if not process.leads:
        # It has nothing to write, and gloo's threads can abort an interpreter that shuts down.
        os._exit(0 if result.finished else INTERRUPTED)
    print_result(result, out)
    if not result.finished:
        tell(f"Saved. Go on with: nrtr train --resume --out {out}")
        raise Exit(INTERRUPTED)

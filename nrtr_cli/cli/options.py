"""Options that several subcommands share."""

import shutil
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from nrtr_cli.errors import UsageError
from nrtr_cli.formats.terminal import tell
from nrtr_cli.runtime.cores import usable_cores

# Starting torch and CUDA takes seconds, in which a core reads about this many crops.
_CROPS_PER_CORE_FOR_GPU = 20_000


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


ModelOption = Annotated[
    str,
    Option("--model", "-m", help="A registered name, a model folder, or OWNER/REPO on the Hub."),
]
DeviceOption = Annotated[Device, Option(help="auto takes a GPU only for a very large job.")]
BatchSizeOption = Annotated[
    int | None, Option(min=1, max=4096, help="Crops per batch: 128 on a CPU and 512 on a GPU.")
]
SpellingOption = Annotated[bool, Option(help="Let known words settle a doubtful letter.")]
JsonOption = Annotated[bool, Option("--json", help="Write JSON Lines, also to a terminal.")]
DataDirOption = Annotated[
    Path | None,
    Option(envvar="NRTR_DATA_DIR", help="The benchmarks' folder; by default the user's cache."),
]
ImageRootOption = Annotated[
    Path | None, Option(help="Where image names start; by default the label file's folder.")
]
FontsOption = Annotated[
    list[Path] | None, Option(help="A folder of fonts to draw with; may be repeated.")
]
WordsOption = Annotated[Path | None, Option(help="A list of words to draw, one a line.")]
BackgroundsOption = Annotated[Path | None, Option(help="A folder of photos without text.")]


def reading_device(device: Device, count_crops: Callable[[], int]) -> str:
    if device is not Device.AUTO:
        return device.value
    if (
        shutil.which("nvidia-smi")
        and (count := count_crops()) >= _CROPS_PER_CORE_FOR_GPU * usable_cores()
    ):
        import torch

        if torch.cuda.is_available():
            tell(f"Using the GPU for {count:,} crops; --device cpu avoids it.")
            return "cuda"
    return "cpu"


def require_empty(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UsageError(f"{out} is not an empty folder; choose another --out")


def given(settings: dict[str, Any]) -> dict[str, Any]:
    """The options that the user set, with paths as text."""
    return {k: str(v) if isinstance(v, Path) else v for k, v in settings.items() if v is not None}


def materials(
    fonts: list[Path] | None, words: Path | None, backgrounds: Path | None
) -> dict[str, Any]:
    shares = dict.fromkeys(map(str, fonts), 1.0) if fonts else None
    return given({"fonts": shares, "words": words, "backgrounds": backgrounds})

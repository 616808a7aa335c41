"""Options that several subcommands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from nrtr_cli.errors import UsageError


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


ModelOption = Annotated[
    str,
    Option(
        "--model",
        "-m",
        metavar="MODEL",
        help="A registered name, a model folder, or OWNER/REPO on the Hub.",
    ),
]
DetectorOption = Annotated[
    str, Option(metavar="MODEL", help="The model that finds the text, named as for --model.")
]
NullOption = Annotated[bool, Option("--null", "-0", help="The list is separated by NUL.")]
DeviceOption = Annotated[Device, Option(metavar="auto|cpu|cuda", help="auto reads on the CPU.")]
BatchSizeOption = Annotated[
    int | None,
    Option(min=1, max=4096, metavar="N", help="Crops per batch: 128 on a CPU and 512 on a GPU."),
]
SpellingOption = Annotated[bool, Option(help="Let known words settle a doubtful letter.")]
JsonOption = Annotated[bool, Option("--json", help="Write JSON Lines, also to a terminal.")]
DataDirOption = Annotated[
    Path | None,
    Option(
        envvar="NRTR_DATA_DIR",
        metavar="FOLDER",
        help="The benchmarks' folder; by default the user's cache.",
    ),
]
ImageRootOption = Annotated[
    Path | None,
    Option(metavar="FOLDER", help="Where image names start; by default the label file's folder."),
]
FontsOption = Annotated[
    list[Path] | None,
    Option(metavar="FOLDER", help="A folder of fonts to draw with; may be repeated."),
]
WordsOption = Annotated[
    Path | None, Option(metavar="FILE", help="A list of words to draw, one a line.")
]
BackgroundsOption = Annotated[
    Path | None, Option(metavar="FOLDER", help="A folder of photos without text.")
]


def check_inputs(paths: list[str] | None, files_from: str | None) -> None:
    if not paths and files_from is None:
        raise UsageError("Name files or folders to read, or give --files-from")
    if [*(paths or []), files_from].count("-") > 1:
        raise UsageError("Standard input can be named only once")


def reading_device(device: Device) -> str:
    """No GPU has yet been measured to read faster than the CPU."""
    return "cuda" if device is Device.CUDA else "cpu"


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

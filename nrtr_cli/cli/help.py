"""Help as it is written for people."""

import os
import shlex
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup

from nrtr_cli.formats.terminal import printable

EXAMPLES = {
    "read": (
        "nrtr read screenshot.png",
        "nrtr read scan.pdf --pages 1-3,7 --json",
        "nrtr read scans/ --pdf searchable.pdf",
    ),
    "recognize": (
        "nrtr recognize crops/*.png",
        r"nrtr recognize plates/ --pattern '[A-Z]{2}\d{3}' --format csv",
    ),
    "eval": ("nrtr eval --dataset svt --lexicon 50", "nrtr eval -d gt.txt --report errors.html"),
    "train": (
        "nrtr train --from nrtr-en --data gt.txt --minutes 2 --out my-model",
        "nrtr train --resume --out my-model",
    ),
    "download": ("nrtr download OWNER/REPO", "nrtr download svt --from svt.zip"),
    "synth": ("nrtr synth --count 600 --out crops",),
    "export": ("nrtr export --out onnx",),
}


def examples_of(command: str) -> str:
    # Typer joins the lines of a paragraph.
    return "\n\n".join(["Examples:", *EXAMPLES[command]])


def _without_types(parameters: list[Any]) -> list[Any]:
    """Typer would write <bool> after each flag, its own included, and <list[str]> after paths."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
        elif isinstance(parameter, TyperArgument):
            parameter.__dict__["display_type"] = lambda *_, **__: ""
    return parameters


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))


class Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if (
            args[0] not in self.commands
            and (os.path.exists(args[0]) or "." in args[0])
            and not ctx.resilient_parsing
        ):
            name = printable(shlex.quote(args[0]))
            ctx.fail(
                f"Name a command: nrtr read {name}, or for one word or line, nrtr recognize {name}"
            )
        return super().resolve_command(ctx, args)

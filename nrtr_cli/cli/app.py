"""The `nrtr` command. Subcommands import their libraries when they run, so that it starts fast."""

import functools
import os
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from nrtr_cli import __version__
from nrtr_cli.cli.download import download
from nrtr_cli.cli.evaluate import evaluate
from nrtr_cli.cli.export import export
from nrtr_cli.cli.help import Command, Group, examples_of
from nrtr_cli.cli.process import second_interrupt_kills
from nrtr_cli.cli.read import read
from nrtr_cli.cli.recognize import recognize
from nrtr_cli.cli.synth import synth
from nrtr_cli.cli.train import train
from nrtr_cli.errors import NrtrError, UsageError, is_out_of_memory
from nrtr_cli.formats.terminal import tell

_CLOSED_PIPE = 141

app = typer.Typer(cls=Group, no_args_is_help=True, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"nrtr {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Read the text in photos, screenshots, scans and PDFs, or in crops of words and lines."""


def _with_plain_errors(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(**options: Any) -> None:
        try:
            if sys.stdout is None:
                raise UsageError("Standard output is closed; to discard it, redirect it")
            with second_interrupt_kills():
                command(**options)
            sys.stdout.flush()
        except BrokenPipeError:
            # Python flushes once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(_CLOSED_PIPE) from None
        except (NrtrError, OSError) as error:
            tell(f"Error: {error}")
            raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None
        except Exception as error:
            if not is_out_of_memory(error):
                raise
            tell("Error: not enough memory; free some, or lower --batch-size")
            raise typer.Exit(1) from None

    return run


_COMMANDS: dict[str, Callable[..., None]] = {
    "read": read,
    "recognize": recognize,
    "eval": evaluate,
    "train": train,
    "download": download,
    "synth": synth,
    "export": export,
}
for _name, _command in _COMMANDS.items():
    app.command(_name, cls=Command, epilog=examples_of(_name))(_with_plain_errors(_command))

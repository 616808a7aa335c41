"""`nrtr recognize`."""

import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from nrtr_cli import DEFAULT_MODEL, MOST_ALTERNATIVES
from nrtr_cli.cli import options
from nrtr_cli.cli.process import tune_process
from nrtr_cli.errors import UsageError
from nrtr_cli.formats.terminal import progress_bar, tell_left_out
from nrtr_cli.formats.writers import Format, Row, open_writer

if TYPE_CHECKING:
    from nrtr_cli.api.recognizer import Recognizer
    from nrtr_cli.cli.inputs import Item

_LONG_JOB = 500
_OUTPUT, _LIMITS = "Output", "Permitted text"


def recognize(
    paths: Annotated[
        list[str] | None,
        Argument(metavar="PATH", help="Images, folders of images, or - for standard input."),
    ] = None,
    files_from: Annotated[
        str | None,
        Option(metavar="FILE|-", help="A list of paths, or of JSON rows with a box or a quad."),
    ] = None,
    null: options.NullOption = False,
    model: options.ModelOption = DEFAULT_MODEL,
    device: options.DeviceOption = options.Device.AUTO,
    batch_size: options.BatchSizeOption = None,
    spelling: options.SpellingOption = True,
    rotate: Annotated[bool, Option(help="Also try the turns that a crop calls for.")] = True,
    output_format: Annotated[
        Format | None,
        Option(
            "--format",
            "-f",
            metavar="FORMAT",
            help="table (on a terminal), jsonl (in a pipe), text, json, csv or tsv.",
            rich_help_panel=_OUTPUT,
        ),
    ] = None,
    json: Annotated[
        bool, Option("--json", help="Short for --format jsonl.", rich_help_panel=_OUTPUT)
    ] = False,
    min_confidence: Annotated[
        float | None,
        Option(
            min=0,
            max=1,
            metavar="CHANCE",
            help="Mark rows below this as doubtful.",
            rich_help_panel=_OUTPUT,
        ),
    ] = None,
    details: Annotated[
        bool,
        Option(
            "--details", help="Add each character's confidence and span.", rich_help_panel=_OUTPUT
        ),
    ] = False,
    top_k: Annotated[
        int,
        Option(
            min=1,
            max=MOST_ALTERNATIVES,
            metavar="N",
            help="List this many likeliest texts.",
            rich_help_panel=_OUTPUT,
        ),
    ] = 1,
    allow: Annotated[
        str | None,
        Option(
            metavar="CHARACTERS",
            help="Characters and ranges, such as 0-9A-F.",
            rich_help_panel=_LIMITS,
        ),
    ] = None,
    pattern: Annotated[
        str | None,
        Option(
            metavar="REGEX",
            help="A regular expression for the whole text.",
            rich_help_panel=_LIMITS,
        ),
    ] = None,
    lexicon: Annotated[
        Path | None,
        Option(metavar="FILE", help="A file of texts, one a line.", rich_help_panel=_LIMITS),
    ] = None,
) -> None:
    """Read the text in crops of one word or line."""
    options.check_inputs(paths, files_from)
    if json and output_format not in (None, Format.JSONL):
        raise UsageError("Give --json or --format, not both")
    tune_process()
    from nrtr_cli.api.recognizer import Recognizer
    from nrtr_cli.cli import inputs

    recognizer = Recognizer(
        model,
        device=options.reading_device(device),
        batch_size=batch_size,
        fork=True,
        allow=allow,
        pattern=pattern,
        lexicon=lexicon,
        spelling=spelling,
        rotate=rotate,
        top_k=top_k,
        details=details,
    )
    tell_left_out(recognizer.entries_outside_alphabet)
    blocks = inputs.blocks(paths or [], files_from, null)
    usual = Format.TABLE if sys.stdout.isatty() and not json else Format.JSONL
    writer, failed = open_writer(output_format or usual), False
    is_counted = sys.stderr.isatty() and files_from is None
    total = sum(1 for _ in inputs.files_of(paths or [])) if is_counted else None
    is_long = files_from not in (None, inputs.STDIN) or (total or 0) >= _LONG_JOB
    with progress_bar("Reading", total, is_long) as advance:
        for block in blocks:
            for row in _rows(recognizer, block, min_confidence):
                failed |= "error" in row
                writer.write(row)
                advance()
            writer.flush()
    writer.close()
    if failed:
        raise Exit(1)


def _rows(
    recognizer: "Recognizer", items: "Iterable[Item]", min_confidence: float | None
) -> Iterator[Row]:
    """A row for each item in order, or one for each of its pages."""
    from nrtr_cli.cli.inputs import with_outcomes
    from nrtr_cli.formats.rows import row_of
    from nrtr_cli.recognition.pipeline import Outcome

    run = partial(recognizer.run, every_page=True)
    for fields, one in with_outcomes(items, run, lambda error: Outcome(error, None, True)):
        yield row_of(
            fields | {"page": one.page} if one.page else fields, one.result, min_confidence
        )

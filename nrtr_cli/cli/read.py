"""`nrtr read`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from nrtr_cli import DEFAULT_DETECTOR, DEFAULT_MODEL
from nrtr_cli.cli import options
from nrtr_cli.cli.process import tune_process
from nrtr_cli.errors import ImageError, UsageError
from nrtr_cli.formats.terminal import progress_bar
from nrtr_cli.formats.writers import use_utf8

if TYPE_CHECKING:
    from nrtr_cli.cli.inputs import Item
    from nrtr_cli.formats.pages import PageWriter

_OUTPUT = "Output"


class PageFormat(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    HOCR = "hocr"
    TSV = "tsv"


def read(
    paths: Annotated[
        list[str] | None,
        Argument(metavar="PATH", help="Images, PDFs, folders of them, or - for standard input."),
    ] = None,
    files_from: Annotated[
        str | None, Option(metavar="FILE|-", help="A list of paths, or of JSON rows with a file.")
    ] = None,
    null: options.NullOption = False,
    pages: Annotated[
        str | None, Option(metavar="1-3,7", help="Only these pages of each file.")
    ] = None,
    output_format: Annotated[
        PageFormat | None,
        Option(
            "--format",
            "-f",
            metavar="FORMAT",
            help="text (the default), jsonl, or Tesseract's hocr or tsv.",
            rich_help_panel=_OUTPUT,
        ),
    ] = None,
    json: Annotated[
        bool,
        Option(
            "--json",
            help="Short for --format jsonl: each page's places and confidences.",
            rich_help_panel=_OUTPUT,
        ),
    ] = False,
    pdf: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also write one searchable PDF.", rich_help_panel=_OUTPUT),
    ] = None,
    draw: Annotated[
        Path | None,
        Option(
            metavar="FOLDER",
            help="Also write each page with its lines outlined and numbered.",
            rich_help_panel=_OUTPUT,
        ),
    ] = None,
    overwrite: Annotated[
        bool,
        Option(
            "--overwrite",
            help="Let --pdf and --draw replace files other than the inputs.",
            rich_help_panel=_OUTPUT,
        ),
    ] = False,
    model: options.ModelOption = DEFAULT_MODEL,
    detector: options.DetectorOption = DEFAULT_DETECTOR,
    device: options.DeviceOption = options.Device.AUTO,
    spelling: options.SpellingOption = True,
) -> None:
    """Read all the text of photos, screenshots, scans and PDFs."""
    options.check_inputs(paths, files_from)
    if json and output_format not in (None, PageFormat.JSONL):
        raise UsageError("Give --json or --format, not both")
    tune_process()
    from nrtr_cli.api.page_reader import PageOutcome, PageReader
    from nrtr_cli.cli import inputs
    from nrtr_cli.cli.page_files import Drawings, Guard, PdfFile
    from nrtr_cli.images.documents import PageRanges

    if pages is not None:
        PageRanges(pages)  # a wrong one is named before anything is read
    reader = PageReader(
        model,
        detector=detector,
        device=options.reading_device(device),
        spelling=spelling,
        fork=True,
    )
    paths, guard = paths or [], Guard(overwrite)
    blocks = inputs.blocks(paths, files_from, null, draw)
    guard.protect(inputs.files_of([*paths, *filter(None, [files_from])], draw))
    keepers: list[Drawings | PdfFile] = [Drawings(draw, guard)] if draw else []
    keepers += [PdfFile(pdf, guard, reader.alphabet)] if pdf else []
    is_counted = (sys.stdout.isatty() or sys.stderr.isatty()) and files_from is None
    files = sum(1 for _ in inputs.files_of(paths, draw)) if is_counted else None
    writer = _writer(
        PageFormat.JSONL if json else output_format, sys.stdout.isatty() and files != 1
    )
    run, failed = lambda regions: reader.run((one.image for one in regions), pages), False
    with progress_bar("Reading", files, files_from != inputs.STDIN) as advance:
        for block in blocks:
            items = map(_whole, guard.protecting(block))
            for fields, outcome in inputs.with_outcomes(items, run, PageOutcome):
                for keeper in keepers:
                    keeper.add(fields["file"], outcome)
                if isinstance(outcome.result, ImageError):
                    failed = True
                    writer.write_error(fields, outcome.result, outcome.page)
                else:
                    writer.write(fields, outcome.result)
                sys.stdout.flush()
                advance(more=(outcome.page_count - 1) * (outcome.place == 1))
    writer.close()
    for keeper in keepers:
        keeper.finish()
    if failed or any(keeper.failed for keeper in keepers):
        raise Exit(1)


def _writer(kind: PageFormat | None, headings: bool) -> "PageWriter":
    from nrtr_cli.formats.pages import JsonWriter, TextWriter

    use_utf8()
    if kind in (PageFormat.HOCR, PageFormat.TSV):
        from nrtr_cli.formats.layout import HocrWriter, TsvWriter

        return HocrWriter() if kind is PageFormat.HOCR else TsvWriter()
    return JsonWriter() if kind is PageFormat.JSONL else TextWriter(headings)


def _whole(item: "Item") -> "Item":
    """A row that asks for what only `recognize` does must not get a whole page in silence."""
    from nrtr_cli.cli.inputs import REGION_FIELDS

    if named := [name for name in REGION_FIELDS if item.fields.get(name) is not None]:
        problem = f"read takes whole files, and this row has {named[0]}; use recognize, or --pages"
        return item._replace(image=ImageError(problem))
    return item

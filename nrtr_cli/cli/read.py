"""`nrtr read`."""

import sys
from collections.abc import Iterable, Iterator
from itertools import tee
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from nrtr_cli import DEFAULT_DETECTOR, DEFAULT_MODEL
from nrtr_cli.cli import options
from nrtr_cli.cli.process import tune_process
from nrtr_cli.errors import ImageError
from nrtr_cli.formats.terminal import progress_bar
from nrtr_cli.formats.writers import Row

if TYPE_CHECKING:
    from nrtr_cli.api.page_reader import PageOutcome, PageReader
    from nrtr_cli.cli.inputs import Item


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
    json: Annotated[
        bool, Option("--json", help="A line of JSON for each page, with places and confidences.")
    ] = False,
    model: options.ModelOption = DEFAULT_MODEL,
    detector: options.DetectorOption = DEFAULT_DETECTOR,
    device: options.DeviceOption = options.Device.AUTO,
    spelling: options.SpellingOption = True,
) -> None:
    """Read all the text of photos, screenshots, scans and PDFs."""
    options.check_inputs(paths, files_from)
    tune_process()
    from nrtr_cli.api.page_reader import PageReader
    from nrtr_cli.cli import inputs
    from nrtr_cli.formats.pages import open_page_writer, page_row
    from nrtr_cli.images.documents import PageRanges

    if pages is not None:
        PageRanges(pages)  # a wrong one is named before anything is read
    reader = PageReader(
        model, detector=detector, device=options.reading_device(device), spelling=spelling
    )
    blocks = inputs.blocks(paths or [], files_from, null)
    on_terminal = sys.stdout.isatty() or sys.stderr.isatty()
    files = inputs.count_paths(paths or []) if on_terminal and files_from is None else None
    writer, failed = open_page_writer(json, headings=sys.stdout.isatty() and files != 1), False
    with progress_bar("Reading", files, files_from != inputs.STDIN) as advance:
        for block in blocks:
            for fields, outcome in _outcomes(reader, block, pages):
                failed |= isinstance(outcome.result, ImageError)
                writer.write(page_row(fields, outcome.result, outcome.page))
                writer.flush()
                advance(more=(outcome.page_count - 1) * (outcome.place == 1))
    if failed:
        raise Exit(1)


def _outcomes(
    reader: "PageReader", items: "Iterable[Item]", pages: str | None
) -> "Iterator[tuple[Row, PageOutcome]]":
    from nrtr_cli.api.page_reader import PageOutcome

    items, ahead = tee(map(_whole, items))
    outcomes = reader.run(
        (one.image.image for one in ahead if not isinstance(one.image, ImageError)), pages
    )
    for fields, image in items:
        if isinstance(image, ImageError):
            yield fields, PageOutcome(image, None, 1, 1)
            continue
        for outcome in outcomes:
            yield fields, outcome
            if outcome.place == outcome.page_count:
                break


def _whole(item: "Item") -> "Item":
    """A row that asks for what only `recognize` does must not get a whole page in silence."""
    from nrtr_cli.cli.inputs import REGION_FIELDS

    if named := [name for name in REGION_FIELDS if item.fields.get(name) is not None]:
        problem = f"read takes whole files, and this row has {named[0]}; use recognize, or --pages"
        return item._replace(image=ImageError(problem))
    return item

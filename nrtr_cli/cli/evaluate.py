"""`nrtr eval`."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from nrtr_cli import DEFAULT_DETECTOR, DEFAULT_MODEL
from nrtr_cli.cli import options
from nrtr_cli.cli.process import tune_process
from nrtr_cli.errors import UsageError
from nrtr_cli.evaluation.protocols import Protocol
from nrtr_cli.formats.writers import to_json

_OWN_START = re.compile(
    rb'\{"dataset": .*, "file": .*, "label": .*, "text": '
    rb"|\s*<!doctype html>[\s\S]*<title>nrtr eval: "
)


def evaluate(
    dataset: Annotated[
        list[str],
        Option(
            "--dataset",
            "-d",
            metavar="NAME|PATH",
            help="iiit5k, svt, ic03, ic13, ic15, svtp, cute80, all, six (all but ic03),"
            " or labelled crops or pages; may be repeated.",
        ),
    ],
    lexicon: Annotated[
        str | None, Option(metavar="50|1k|full|FILE", help="Answer with an entry of this lexicon.")
    ] = None,
    protocol: Annotated[
        Protocol | None,
        Option(
            metavar="NAME", help="standard (for benchmarks), exact (for other data) or caseless."
        ),
    ] = None,
    model: options.ModelOption = DEFAULT_MODEL,
    detector: options.DetectorOption = DEFAULT_DETECTOR,
    pages: Annotated[
        bool, Option("--pages", help="The images are whole pages, though no row has regions.")
    ] = False,
    data_dir: options.DataDirOption = None,
    image_root: options.ImageRootOption = None,
    device: options.DeviceOption = options.Device.AUTO,
    batch_size: options.BatchSizeOption = None,
    spelling: options.SpellingOption = True,
    json: options.JsonOption = False,
    predictions: Annotated[
        Path | None,
        Option(dir_okay=False, metavar="FILE", help="Write every image's result as JSON Lines."),
    ] = None,
    report: Annotated[
        Path | None,
        Option(dir_okay=False, metavar="FILE", help="Write an HTML page of the errors."),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Let those two replace a file that eval did not write.")
    ] = False,
) -> None:
    """Measure a model on benchmarks, or on your own labelled crops or pages."""
    tune_process()
    from nrtr_cli.datasets.benchmarks import GROUPS, SUBSETS
    from nrtr_cli.datasets.pages import holds_pages, open_pages

    outputs, where = [one for one in (predictions, report) if one], options.reading_device(device)
    of_pages = {
        pages or (name not in SUBSETS | GROUPS and holds_pages(Path(name))) for name in dataset
    }
    evaluations: Sequence[Any]
    if of_pages == {False}:
        from nrtr_cli.api.recognizer import Recognizer
        from nrtr_cli.cli.evaluate_crops import choose_sets, evaluate_crops

        chosen = choose_sets(dataset, lexicon, data_dir, image_root)
        _check_outputs(
            outputs, [*(one.samples.origin for one, _ in chosen), Path(lexicon or "")], overwrite
        )
        settings: dict[str, Any] = {"device": where, "batch_size": batch_size, "detector": detector}
        opener = partial(
            Recognizer, model, fork=True, spelling=spelling and not lexicon, **settings
        )
        evaluations = evaluate_crops(chosen, opener, model, protocol, lexicon, json)
    elif of_pages == {True} and not (lexicon or protocol):
        from nrtr_cli.api.page_reader import PageReader
        from nrtr_cli.cli.evaluate_pages import evaluate_pages

        sets = [(name, open_pages(Path(name), image_root)) for name in dataset]
        _check_outputs(outputs, [samples.origin for _, samples in sets], overwrite)
        reader = PageReader(model, detector=detector, device=where, fork=True, spelling=spelling)
        evaluations = evaluate_pages(sets, reader, model, json)
    else:
        raise UsageError("Pages are scored apart from crops, and without --lexicon or --protocol")
    if predictions:
        with predictions.open("w", encoding="utf-8") as file:
            for evaluation in evaluations:
                for one in evaluation.predictions:
                    print(to_json({"dataset": evaluation.name} | asdict(one)), file=file)
    if report:
        from nrtr_cli.evaluation.page_report import render_page_report
        from nrtr_cli.evaluation.report import render_report

        render: Any = render_page_report if True in of_pages else render_report
        report.write_text(render(model, evaluations), "utf-8", errors="replace")
    if any(len(one.unreadable) == len(one.predictions) for one in evaluations):
        raise Exit(1)


def _check_outputs(outputs: Sequence[Path], inputs: Sequence[Path], overwrite: bool) -> None:
    from nrtr_cli.images.kinds import IMAGE_SUFFIXES

    if len({output.resolve() for output in outputs}) < len(outputs):
        raise UsageError("--predictions and --report name the same file")
    for output in outputs:
        is_crop = output.suffix.lower() in IMAGE_SUFFIXES and output.exists()
        if is_crop or output.resolve() in map(Path.resolve, inputs):
            raise UsageError(f"Writing {output} would overwrite an input")
        if not overwrite and output.is_file() and not _is_own(output):
            raise UsageError(
                f"eval did not write {output}; choose another name, or add --overwrite"
            )
        if not output.parent.is_dir():
            raise UsageError(f"Cannot write {output}: no folder {output.parent}")


def _is_own(output: Path) -> bool:
    """Whether it is empty or an earlier run's output, so that a command can be run again."""
    with output.open("rb") as file:
        start = file.read(4096)
    return not start or bool(_OWN_START.match(start))

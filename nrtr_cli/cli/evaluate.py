"""`nrtr eval`."""

import re
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from nrtr_cli import DEFAULT_MODEL
from nrtr_cli.cli import options
from nrtr_cli.cli.download import install_benchmark
from nrtr_cli.cli.process import tune_process
from nrtr_cli.errors import UsageError
from nrtr_cli.evaluation.metrics import Protocol, Scores, score
from nrtr_cli.formats.terminal import console, progress_bar, table, tell, tell_left_out
from nrtr_cli.formats.writers import to_json, use_utf8

if TYPE_CHECKING:
    from nrtr_cli.evaluation.evaluate import Evaluation
    from nrtr_cli.evaluation.selection import LexiconSource, TestSet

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
            " or labelled crops; may be repeated.",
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
    data_dir: options.DataDirOption = None,
    image_root: options.ImageRootOption = None,
    device: options.DeviceOption = options.Device.AUTO,
    batch_size: options.BatchSizeOption = None,
    spelling: options.SpellingOption = True,
    json: options.JsonOption = False,
    predictions: Annotated[
        Path | None,
        Option(dir_okay=False, metavar="FILE", help="Write every crop's result as JSON Lines."),
    ] = None,
    report: Annotated[
        Path | None,
        Option(dir_okay=False, metavar="FILE", help="Write an HTML page of the errors."),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Let those two replace a file that eval did not write.")
    ] = False,
) -> None:
    """Measure a model on benchmarks or on your own labelled crops."""
    tune_process()
    from nrtr_cli.evaluation.evaluate import Evaluation, predict, scored_entries
    from nrtr_cli.recognition.recognizer import Recognizer

    chosen = _choose(dataset, lexicon, data_dir, image_root)
    inputs = [test_set.samples.origin for test_set, _ in chosen] + [Path(lexicon or "")]
    _check_outputs([output for output in (predictions, report) if output], inputs, overwrite)
    where = options.reading_device(device)
    evaluations = []
    use_utf8()
    as_json = json or not sys.stdout.isatty()
    for test_set, source in chosen:
        evaluation = Evaluation(test_set, protocol or test_set.usual_protocol, lexicon, [])
        field = source if isinstance(source, str) else None
        entries = scored_entries(source, evaluation.protocol) if isinstance(source, list) else None
        recognizer = Recognizer(
            model,
            device=where,
            batch_size=batch_size,
            fork=True,
            lexicon=entries,
            spelling=spelling and not lexicon,
        )
        tell_left_out(recognizer.entries_outside_alphabet)
        with progress_bar(test_set.name, len(test_set.samples), shown=True) as advance:
            for prediction in predict(recognizer, test_set, evaluation.protocol, field):
                evaluation.predictions.append(prediction)
                advance()
        if unreadable := evaluation.unreadable:
            tell(
                f"{test_set.name}: {len(unreadable):,} unreadable crops count as wrong,"
                f" such as {unreadable[0].file}: {unreadable[0].error}"
                + "; relative paths start at the label file's folder, or at --image-root"
                * (len(unreadable) == len(test_set.samples))
            )
        if as_json:
            print(to_json(_summary(evaluation, model)), flush=True)
        evaluations.append(evaluation)
    if not as_json:
        _print_table(evaluations)
    if predictions:
        with predictions.open("w", encoding="utf-8") as file:
            for evaluation in evaluations:
                for one in evaluation.predictions:
                    print(to_json({"dataset": evaluation.test_set.name} | asdict(one)), file=file)
    if report:
        from nrtr_cli.evaluation.report import render_report

        report.write_text(render_report(model, evaluations), "utf-8", errors="replace")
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


def _choose(
    names: Sequence[str], lexicon: str | None, data_dir: Path | None, image_root: Path | None
) -> "list[tuple[TestSet, LexiconSource | None]]":
    from nrtr_cli.datasets.benchmarks import SUBSETS, is_present
    from nrtr_cli.evaluation import selection

    chosen = []
    for name, in_group in selection.expand_names(names):
        if name in SUBSETS and not is_present(SUBSETS[name][0], data_dir):
            install_benchmark(SUBSETS[name][0], data_dir, [])
        test_set = selection.open_test_set(name, data_dir, image_root)
        try:
            chosen.append(
                (test_set, selection.find_lexicon(test_set, lexicon) if lexicon else None)
            )
        except selection.NoSuchLexiconError as error:
            if not in_group:
                raise
            tell(f"{error}, and is left out.")
    if not chosen:
        raise UsageError(f"None of these data sets has the lexicon {lexicon!r}")
    return chosen


def _summary(evaluation: "Evaluation", model: str) -> dict[str, Any]:
    scores = evaluation.scores
    figures = {k: round(v, 2) for k, v in asdict(scores).items() if k != "interval"}
    return {
        "dataset": evaluation.test_set.name,
        **figures,
        "interval": [round(end, 2) for end in scores.interval],
        "unreadable": len(evaluation.unreadable),
        "protocol": evaluation.protocol,
        "lexicon": evaluation.lexicon,
        "model": model,
    }


def _print_table(evaluations: "Sequence[Evaluation]") -> None:
    def row(name: str, scores: Scores, protocol: Protocol) -> list[str]:
        rates = scores.character_error_rate, scores.normalized_edit_distance
        accuracy = f"{scores.accuracy:.1f}%", "{:.1f}-{:.1f}".format(*scores.interval)
        return [name, f"{scores.count:,}", *accuracy, *(f"{r:.1f}%" for r in rates), protocol]

    rows = [row(one.test_set.name, one.scores, one.protocol) for one in evaluations]
    protocols = list(dict.fromkeys(one.protocol for one in evaluations))
    if len(rows) > 1 and len(protocols) == 1:
        pairs = ((p.label, p.text) for one in evaluations for p in one.predictions)
        rows.append(row("together", score(pairs, protocols[0]), protocols[0]))
    headings = "Data set", "Crops", "Accuracy", "95% interval", "CER", "NED", "Protocol"
    console().print(table(headings, rows, range(1, 6)))
    for protocol in protocols:
        tell(f"{protocol}: {protocol.description}")
    if lexicon := evaluations[0].lexicon:
        tell(f"lexicon: {lexicon}")

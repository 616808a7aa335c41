"""`nrtr eval` on benchmarks and labelled crops."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from nrtr_cli.api.recognizer import Recognizer
from nrtr_cli.cli.download import install_benchmark
from nrtr_cli.datasets.benchmarks import SUBSETS, is_present
from nrtr_cli.errors import UsageError
from nrtr_cli.evaluation import selection
from nrtr_cli.evaluation.evaluate import Evaluation, predict, scored_entries
from nrtr_cli.evaluation.metrics import Scores, score
from nrtr_cli.evaluation.protocols import Protocol
from nrtr_cli.evaluation.selection import LexiconSource, TestSet
from nrtr_cli.formats.terminal import console, progress_bar, table, tell, tell_left_out
from nrtr_cli.formats.writers import to_json, use_utf8

Chosen = list[tuple[TestSet, LexiconSource | None]]


def evaluate_crops(
    chosen: Chosen,
    open_recognizer: Callable[..., Recognizer],
    model: str,
    protocol: Protocol | None,
    lexicon: str | None,
    json: bool,
) -> list[Evaluation]:
    evaluations = []
    use_utf8()
    as_json = json or not sys.stdout.isatty()
    for test_set, source in chosen:
        evaluation = Evaluation(test_set, protocol or test_set.usual_protocol, lexicon, [])
        field = source if isinstance(source, str) else None
        entries = scored_entries(source, evaluation.protocol) if isinstance(source, list) else None
        recognizer = open_recognizer(lexicon=entries)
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
    return evaluations


def choose_sets(
    names: Sequence[str], lexicon: str | None, data_dir: Path | None, image_root: Path | None
) -> Chosen:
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


def _summary(evaluation: Evaluation, model: str) -> dict[str, Any]:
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


def _print_table(evaluations: Sequence[Evaluation]) -> None:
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

"""`nrtr eval` on folders of whole pages."""

import sys
from collections.abc import Sequence
from dataclasses import asdict

from nrtr_cli.api.page_reader import PageReader
from nrtr_cli.datasets.dataset import Dataset
from nrtr_cli.evaluation.pages import PageEvaluation, judge_page, score_pages
from nrtr_cli.formats.terminal import console, progress_bar, table, tell
from nrtr_cli.formats.writers import to_json, use_utf8


def evaluate_pages(
    sets: Sequence[tuple[str, Dataset]], reader: PageReader, model: str, as_json: bool
) -> list[PageEvaluation]:
    use_utf8()
    evaluations, rows = [], []
    for name, samples in sets:
        evaluation = PageEvaluation(name, samples, [], [])
        with progress_bar(name, len(samples), shown=True) as advance:
            results = reader.read_many((sample.image for sample in samples), [1])
            for sample, result in zip(samples, results, strict=True):
                evaluation.predictions.append(judge_page(sample, result))
                evaluation.pages.append(None if isinstance(result, Exception) else result)
                advance()
        scores, unreadable = score_pages(evaluation.predictions), evaluation.unreadable
        if unreadable:
            example = f"{unreadable[0].file}: {unreadable[0].error}"
            tell(f"{name}: {len(unreadable):,} unreadable pages count as empty, such as {example}")
        if as_json or not sys.stdout.isatty():
            figures = {key: round(value, 2) for key, value in asdict(scores).items()}
            summary = {"dataset": name, **figures, "unreadable": len(unreadable), "model": model}
            print(to_json(summary), flush=True)
        else:
            rates = (f"{rate:.1f}%" for rate in (scores.word_f1, scores.precision, scores.recall))
            rows.append([name, f"{scores.count:,}", f"{scores.words:,}", *rates])
        evaluations.append(evaluation)
    if rows:
        headings = "Data set", "Pages", "Words", "Word F1", "Precision", "Recall"
        console().print(table(headings, rows, range(1, 6)))
    return evaluations

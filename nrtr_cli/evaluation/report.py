"""One self-contained HTML page on where a model fails."""

import base64
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from rapidfuzz.distance import Levenshtein

from nrtr_cli.datasets.dataset import Sample
from nrtr_cli.evaluation.evaluate import Evaluation, Prediction
from nrtr_cli.evaluation.protocols import Protocol
from nrtr_cli.images.files import encode_png, load_image
from nrtr_cli.images.scaling import thumbnail

MOST_PICTURES = 300
_PICTURE_SIZE = 480, 48
_LONGEST_LENGTH = 16

Marked = list[tuple[str, bool]]


def _picture(sample: Sample) -> str:
    small = thumbnail(load_image(sample.image), *_PICTURE_SIZE)
    return "data:image/png;base64," + base64.b64encode(encode_png(small)).decode()


def _differences(prediction: Prediction, protocol: Protocol) -> tuple[Marked, Marked]:
    """The label and the reading, as the protocol sees them, in pieces that agree or differ."""
    label, text = protocol.normalize(prediction.label), protocol.normalize(prediction.text or "")
    steps = list(Levenshtein.opcodes(label, text))
    return (
        [(label[step.src_start : step.src_end], step.tag != "equal") for step in steps],
        [(text[step.dest_start : step.dest_end], step.tag != "equal") for step in steps],
    )


def _confusions(
    wrong: Sequence[Prediction], protocol: Protocol
) -> list[tuple[tuple[str, str], int]]:
    counts: Counter[tuple[str, str]] = Counter()
    for prediction in wrong:
        if prediction.text is not None:
            label, text = protocol.normalize(prediction.label), protocol.normalize(prediction.text)
            for step in Levenshtein.editops(label, text):
                expected = "" if step.tag == "insert" else label[step.src_pos]
                counts[expected, "" if step.tag == "delete" else text[step.dest_pos]] += 1
    return counts.most_common(12)


def _by_length(evaluation: Evaluation) -> list[tuple[str, int, float]]:
    groups = defaultdict(list)
    for one in evaluation.predictions:
        length = len(evaluation.protocol.normalize(one.label))
        groups[min(length, _LONGEST_LENGTH)].append(one.correct)
    return [
        (f"{length}{'+' * (length == _LONGEST_LENGTH)}", len(marks), 100 * sum(marks) / len(marks))
        for length, marks in sorted(groups.items())
    ]


def _by_confidence(predictions: Sequence[Prediction]) -> list[tuple[float, float, float]]:
    """For each threshold: the per cent of crops kept, and the accuracy among them."""
    confidence = np.array([one.confidence for one in predictions])
    correct = np.array([one.correct for one in predictions])
    kept = [(least, confidence >= least) for least in (0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)]
    return [(least, 100 * k.mean(), 100 * correct[k].mean()) for least, k in kept if k.any()]


def _section(evaluation: Evaluation) -> dict[str, Any]:
    wrong = {i: one for i, one in enumerate(evaluation.predictions) if not one.correct}
    shown = sorted(wrong, key=lambda index: -wrong[index].confidence)[:MOST_PICTURES]
    return {
        "evaluation": evaluation,
        "scores": evaluation.scores,
        "confusions": _confusions(list(wrong.values()), evaluation.protocol),
        "by_length": _by_length(evaluation),
        "by_confidence": _by_confidence(evaluation.predictions),
        "errors": [
            (
                wrong[index],
                None if wrong[index].error else _picture(evaluation.test_set.samples[index]),
                *_differences(wrong[index], evaluation.protocol),
            )
            for index in shown
        ],
    }


def render(template: str, model: str, sections: list[dict[str, Any]]) -> str:
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    return templates.get_template(template).render(model=model, sections=sections)


def render_report(model: str, evaluations: Sequence[Evaluation]) -> str:
    return render("report.html", model, list(map(_section, evaluations)))

"""One self-contained HTML page of the missed and the invented words, on their images."""

import base64
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import cv2

from nrtr_cli.datasets.dataset import Sample
from nrtr_cli.evaluation.pages import Located, PageEvaluation, PagePrediction, score_pages, words_of
from nrtr_cli.evaluation.report import render
from nrtr_cli.images.documents import sheets_of
from nrtr_cli.images.scaling import thumbnail
from nrtr_cli.pages.page import Page

MOST_PICTURES = 40
_PICTURE_SIDE = 1400


def _picture(sample: Sample) -> str:
    pixels, _ = next(sheets_of(sample.image, None)).load()
    small = thumbnail(pixels, _PICTURE_SIDE, _PICTURE_SIDE)
    content = cv2.imencode(
        ".jpg", small if small.ndim == 2 else small[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 75)
    )[1]
    return "data:image/jpeg;base64," + base64.b64encode(content.tobytes()).decode()


def _outlines(located: Iterable[Located], words: list[str]) -> Iterator[tuple[str, str]]:
    """The text and the SVG points of whatever holds one of these words."""
    wanted = Counter(words)
    for text, points in located:
        if held := wanted & Counter(words_of(text)):
            wanted -= held
            yield text, " ".join(f"{x},{y}" for x, y in points)


def _figure(sample: Sample, prediction: PagePrediction, page: Page | None) -> dict[str, Any]:
    if page is None:
        return {"prediction": prediction}
    words = sorted((word for line in page.lines for word in line.words), key=lambda w: w.confidence)
    regions = [(text or "", points) for points, text in sample.extras["regions"] or ()]
    return {
        "prediction": prediction,
        "page": page,
        "picture": _picture(sample),
        "missed": list(_outlines(regions, prediction.missed)),
        "invented": list(_outlines(((w.text, w.quad) for w in words), prediction.invented)),
    }


def _section(evaluation: PageEvaluation) -> dict[str, Any]:
    errors = [len(one.missed) + len(one.invented) for one in evaluation.predictions]
    worst = sorted(range(len(errors)), key=lambda index: -errors[index])[:MOST_PICTURES]
    figures = [
        _figure(evaluation.samples[index], evaluation.predictions[index], evaluation.pages[index])
        for index in worst
        if errors[index]
    ]
    return {
        "name": evaluation.name,
        "scores": score_pages(evaluation.predictions),
        "figures": figures,
    }


def render_page_report(model: str, evaluations: Sequence[PageEvaluation]) -> str:
    return render("page_report.html", model, list(map(_section, evaluations)))

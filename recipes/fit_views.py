"""Fits the WEIGHTS of nrtr_cli/pages/views.py, for the bundled models or another detector.

    python recipes/fit_views.py data/pages/train/{total-text,ic15,born-digital,no-text}

A view counts as right by the share of its words that the page's label has.
"""

import argparse
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from nrtr_cli import DEFAULT_DETECTOR, PageReader
from nrtr_cli.datasets.dataset import Sample
from nrtr_cli.datasets.pages import open_pages
from nrtr_cli.evaluation.pages import judge_lines
from nrtr_cli.images.files import load_image
from nrtr_cli.pages.detection import find_views
from nrtr_cli.pages.phrases import PhraseReader
from nrtr_cli.pages.pipeline import PagePipeline
from nrtr_cli.pages.rereading import further_views
from nrtr_cli.pages.strips import page_direction
from nrtr_cli.pages.views import WEIGHTS, facts_of
from nrtr_cli.recognition.confidence import fit_calibration


def judged_views(pipeline: PagePipeline, page: Sample) -> Iterator[tuple]:
    pixels, detector = load_image(page.image), pipeline.detector
    pieces = further_views(detector, pixels, find_views(detector, pixels), [])
    read = PhraseReader(pipeline.crops, pixels, 1).read_pieces(pieces, page_direction(pieces))
    if not (views := [one for one in read if one.words]):
        return
    for view, facts in zip(views, facts_of(views, pipeline.crops.speller), strict=True):
        verdict = judge_lines(page, ((word.text, word.quad) for word in view.words))
        if counted := verdict.matched + len(verdict.invented):
            yield facts, verdict.matched / counted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--detector", default=DEFAULT_DETECTOR)
    parser.add_argument("--pages", type=int, default=120, help="the most from each folder")
    options = parser.parse_args()
    pipeline = PageReader(detector=options.detector).pipeline
    pages = chain(*(islice(open_pages(folder), options.pages) for folder in options.folders))
    rows, shares = zip(*chain(*(judged_views(pipeline, page) for page in pages)), strict=True)
    weights = fit_calibration(np.array(rows), shares, WEIGHTS)
    print(f"{len(rows):,} views: WEIGHTS = {tuple(round(weight, 2) for weight in weights)}")


if __name__ == "__main__":
    main()

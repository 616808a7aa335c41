"""The model card that training writes."""

from pathlib import Path

from nrtr_cli.evaluation.metrics import Scores
from nrtr_cli.store.folder import WORDS_FILE, read_config
from nrtr_cli.store.words import read_word_list
from nrtr_cli.training.course import Scoreboard
from nrtr_cli.training.state import Run

_CARD = """\
---
library_name: nrtr
pipeline_tag: image-to-text
tags: [ocr, scene-text-recognition, onnx]
---

# {name}

An [NRTR](https://arxiv.org/abs/1806.00926) text recognizer for crops of one word or line.

    nrtr recognize --model {name} crops/*.png

## Training

{origin}

## Validation

| Set | Crops | Word accuracy | Character error rate |
|---|---|---|---|
{rows}

## Alphabet

    {alphabet}

## Known words

{words}
"""


_DETECTOR_CARD = """\
---
library_name: nrtr
pipeline_tag: object-detection
tags: [ocr, text-detection, onnx]
---

# {name}

A text detector for `nrtr`.

    nrtr read --detector {name} pages/*.png

## Training

{origin}

## Validation

| Set | Regions | F1 of finding |
|---|---|---|
{rows}
"""


def _origin(run: Run, kept_original: bool) -> str:
    """Names files without their folders, since the card is meant to be published."""
    recipe, progress = run.recipe, run.progress
    start = Path(recipe.start_from).name if recipe.start_from else None
    data = [f"`{Path(one.path).name}`" for one in recipe.data]
    data += ["synthetic crops"] * bool(recipe.synthetic_weight)
    origin = (
        f"Trained from {f'`{start}`' if start else 'random weights'} for {progress.step:,} steps"
        f" ({progress.crops:,} crops, {progress.seconds / 60:.1f} minutes) on {', '.join(data)}."
    )
    if kept_original:
        origin = f"These are the weights of `{start}`: further training did not improve on them."
    return origin


def detector_card(name: str, run: Run, scores: Scoreboard, kept_original: bool) -> str:
    rows = "\n".join(f"| {key} | {s.count:,} | {s.accuracy:.1f}% |" for key, s in scores.items())
    return _DETECTOR_CARD.format(name=name, origin=_origin(run, kept_original), rows=rows)


def model_card(
    name: str, folder: Path, run: Run, scores: dict[str, Scores], kept_original: bool
) -> str:
    origin = _origin(run, kept_original)
    rows = "\n".join(
        f"| {set_name} | {s.count:,} | {s.accuracy:.1f}% | {s.character_error_rate:.1f}% |"
        for set_name, s in scores.items()
    )
    listed = read_word_list(folder / WORDS_FILE)
    words = f"`{WORDS_FILE}` lists {len(listed.words):,} words. {listed.credit}".strip()
    alphabet = read_config(folder).alphabet
    return _CARD.format(name=name, origin=origin, rows=rows, alphabet=alphabet, words=words)

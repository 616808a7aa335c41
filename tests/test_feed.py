from itertools import islice
from random import Random

import numpy as np
import pytest
from support import SENTENCE, draw, write_crops

from nrtr_cli.config import PRESETS, Orientation
from nrtr_cli.errors import UsageError
from nrtr_cli.recognition.preprocessing import resize
from nrtr_cli.recognition.windows import central_frames
from nrtr_cli.training.batches import Example
from nrtr_cli.training.data import open_data
from nrtr_cli.training.feed import Feed
from nrtr_cli.training.recipe import make_recipe
from nrtr_cli.training.sieve import Sieve


def test_labelled_crops_teach_every_orientation(word):
    with open("gt.txt", "w") as labels:
        labels.write(f"{word}\tHarbour\n" * 2)
    recipe = make_recipe({"steps": 1, "synthetic_weight": 0, "data": [{"path": "gt.txt"}]})
    feed = Feed(recipe, PRESETS["tiny"], open_data(recipe).sources, "")
    orientations = np.concatenate([batch.orientations for batch, _ in islice(feed, 40)])
    assert set(orientations) == set(Orientation)
    assert np.mean(orientations == Orientation.UPRIGHT) > 0.9


def test_the_sieve_passes_over_easy_crops_whatever_their_label():
    clear = draw("Harbour 42", mode="L")
    examples = [
        Example([resize(np.asarray(image), 144, 48)], (label,))
        for label, image in enumerate([clear, clear, clear.resize((24, 6))])
    ]
    sieve = Sieve("nrtr-en", PRESETS["small"].preprocessing)
    kept = [example.tokens[0] for example in sieve.sift(Random(0), iter(examples * 100))]
    easy, relabelled, hard = np.bincount(kept)
    assert min(easy, relabelled) > 0
    assert max(easy, relabelled) < 30 < hard


def test_a_sieve_of_another_input_size_is_refused():
    with pytest.raises(UsageError, match="input size"):
        Sieve("nrtr-en", PRESETS["tiny"].preprocessing)


def test_a_long_line_is_learned_through_the_windows_that_read_it():
    write_crops("own", [SENTENCE] * 3)
    recipe = make_recipe(
        {"steps": 1, "synthetic_weight": 0, "data": [{"path": "own"}], "batch_size": 16}
    )
    batches = list(islice(Feed(recipe, PRESETS["tiny"], open_data(recipe).sources, ""), 5))
    assert not any(skipped for _, skipped in batches)
    assert {length for batch, _ in batches for length in batch.lines.lengths} == {len(SENTENCE)}
    for batch, _ in batches:
        assert len(batch.pixels) == len(batch.crops.tokens) + sum(batch.window_counts)


def test_the_central_frames_cover_each_line_once():
    first, second = central_frames([1, 3], 24)
    assert first.tolist() == list(range(24))
    # Windows start 21 frames apart.
    assert [21 * (frame // 24 - 1) + frame % 24 for frame in second] == list(range(66))

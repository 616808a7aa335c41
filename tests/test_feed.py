from itertools import islice
from random import Random

import numpy as np
import pytest
from support import draw

from nrtr_cli.config import PRESETS, Orientation
from nrtr_cli.errors import UsageError
from nrtr_cli.recognition.preprocessing import resize
from nrtr_cli.training.batches import Example
from nrtr_cli.training.data import open_data
from nrtr_cli.training.feed import Feed
from nrtr_cli.training.recipe import make_recipe
from nrtr_cli.training.sieve import Sieve


def test_labelled_crops_teach_every_layout(word):
    with open("gt.txt", "w") as labels:
        labels.write(f"{word}\tHarbour\n" * 2)
    recipe = make_recipe({"steps": 1, "synthetic_weight": 0, "data": [{"path": "gt.txt"}]})
    feed = Feed(recipe, PRESETS["tiny"], open_data(recipe).sources, "")
    layouts = np.concatenate([batch.layouts for batch, _ in islice(feed, 40)])
    assert set(layouts) == set(Orientation)
    assert np.mean(layouts == Orientation.UPRIGHT) > 0.9


def test_the_screen_passes_over_easy_crops_whatever_their_label():
    clear = draw("Harbour 42", mode="L")
    examples = [
        Example(resize(np.asarray(image), 144, 48), (label,))
        for label, image in enumerate([clear, clear, clear.resize((34, 8))])
    ]
    screen = Sieve("nrtr-en", PRESETS["small"].preprocessing)
    kept = [example.tokens[0] for example in screen.sift(Random(0), iter(examples * 100))]
    easy, relabelled, hard = np.bincount(kept)
    assert min(easy, relabelled) > 0
    assert max(easy, relabelled) < 30 < hard


def test_a_screen_of_another_input_size_is_refused():
    with pytest.raises(UsageError, match="input size"):
        Sieve("nrtr-en", PRESETS["tiny"].preprocessing)

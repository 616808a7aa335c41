"""How much of CPU training is matrix products and convolutions, on one core.

python benchmarks/training.py [RECIPE] [--steps 30]
"""

import argparse
import time
from itertools import islice
from pathlib import Path

import torch
from torch.profiler import profile

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.cli.process import keep_freed_memory
from nrtr_cli.config import PRESETS
from nrtr_cli.networks.network import Nrtr
from nrtr_cli.training.data import open_data
from nrtr_cli.training.feed import Feed
from nrtr_cli.training.learner import Learner
from nrtr_cli.training.loss import Loss
from nrtr_cli.training.recipe import make_recipe, read_settings

PRODUCTS = {
    f"aten::{name}"
    for name in ("mm", "addmm", "bmm", "baddbmm", "convolution", "convolution_backward")
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", type=Path, nargs="?")
    parser.add_argument("--steps", type=int, default=30)
    options = parser.parse_args()
    keep_freed_memory()
    torch.set_num_threads(1)
    settings = read_settings(options.recipe) if options.recipe else {}
    recipe = make_recipe(settings, {"steps": options.steps})
    config = PRESETS[recipe.preset or "small"]
    learner = Learner(
        Nrtr(config),
        Loss(Alphabet(config.alphabet), recipe.label_smoothing, recipe.ctc_weight),
        recipe,
        torch.device("cpu"),
    )
    feed = iter(Feed(recipe, config, open_data(recipe).sources, "benchmark"))

    def timed_steps(batches: list) -> float:
        started = time.perf_counter()
        for batch, _ in batches:
            learner.step(batch, 1e-4, settled=False)
        return time.perf_counter() - started

    # The first steps fill the caches of glyphs and of kernels.
    timed_steps(list(islice(feed, options.steps)))
    started = time.perf_counter()
    batches = list(islice(feed, options.steps))
    drawing = time.perf_counter() - started
    learning = timed_steps(batches)
    # A second pass gives the products, since the profiler slows everything else.
    with profile() as profiler:
        timed_steps(batches)
    events = profiler.key_averages()
    products = sum(event.cpu_time_total for event in events if event.key in PRODUCTS) / 1e6
    crops = sum(batch.size for batch, _ in batches)
    print(f"{crops / (drawing + learning):.0f} crops a second")
    print(f"Steps: {learning / products:.2f} times their products and convolutions")
    print(f"With drawing the crops: {(drawing + learning) / products:.2f} times")


if __name__ == "__main__":
    main()

"""The paper's ablations at small scale, each variant trained for the same time on one core.

python benchmarks/ablations.py VALIDATION [--minutes 9] [--recipe recipes/nrtr-en.toml]

Every variant has the paper's 38 classes, no CTC head, a d_model of 128 and synthetic crops only.
With Adam, as in the paper, minutes on a CPU teach too little to compare; so Muon is the default.
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean

import torch
from torch import Tensor, nn

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.cli.process import keep_freed_memory
from nrtr_cli.config import PRESETS
from nrtr_cli.datasets.formats import open_dataset
from nrtr_cli.evaluation.protocols import Protocol
from nrtr_cli.networks.network import Nrtr
from nrtr_cli.recognition.pipeline import Options, Pipeline
from nrtr_cli.runtime.cores import usable_cores
from nrtr_cli.runtime.torch_engine import TorchEngine
from nrtr_cli.synthesis.synthesizer import Materials
from nrtr_cli.training.feed import Feed
from nrtr_cli.training.learner import Learner
from nrtr_cli.training.loss import Loss
from nrtr_cli.training.optimizers import learning_rate
from nrtr_cli.training.recipe import Recipe, make_recipe, read_settings
from nrtr_cli.training.validation import ValidationSet

SIZE = 128
TWO = (16, 2, 2), (32, 2, 2)
THREE = (*TWO, (64, 2, 1))
# CRNN's seven layers at a quarter of their channels, with strides in place of pooling.
SEVEN = (*TWO, (64, 1, 1), (64, 2, 1), (128, 1, 1), (128, 2, 1), (128, 2, 1))


def transformer(**changes: object) -> Nrtr:
    paper = PRESETS["paper-base"]
    small = {"convolutions": TWO, "d_model": SIZE, "heads": 4, "d_ff": 2 * SIZE, "dropout": 0.0}
    shape = replace(
        paper.architecture, **small | {"encoder_blocks": 2, "decoder_blocks": 2} | changes
    )
    return Nrtr(replace(paper, architecture=shape, max_length=24))


class BidirectionalLstm(nn.Module):
    def __init__(self, layers: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(SIZE, SIZE // 2, layers, batch_first=True, bidirectional=True)

    def forward(self, sequence: Tensor) -> Tensor:
        return self.lstm(sequence)[0]


class RecurrentAttention(nn.Module):
    """An LSTM that attends to the memory before each character, as in ASTER."""

    def __init__(self) -> None:
        super().__init__()
        self.keys, self.query = nn.Linear(SIZE, SIZE), nn.Linear(SIZE, SIZE)
        self.score = nn.Linear(SIZE, 1, bias=False)
        self.cell = nn.LSTMCell(2 * SIZE, SIZE)

    def forward(self, sequence: Tensor, memory: Tensor) -> Tensor:
        keys, outputs = self.keys(memory), []
        state = (torch.zeros_like(sequence[:, 0]),) * 2
        for previous in sequence.unbind(1):
            weights = self.score(torch.tanh(keys + self.query(state[0])[:, None])).softmax(1)
            state = self.cell(torch.cat([previous, (weights * memory).sum(1)], dim=1), state)
            outputs.append(state[0])
        return torch.stack(outputs, dim=1)


def cnn_lstm() -> Nrtr:
    network = transformer()
    network.transform.projection = nn.Sequential(network.transform.projection, BidirectionalLstm(1))
    return network


def recurrent() -> Nrtr:
    network = transformer(convolutions=SEVEN)
    network.encoder, network.decoder = BidirectionalLstm(2), nn.ModuleList([RecurrentAttention()])
    return network


VARIANTS = {
    "2 + 2 blocks, 2 convolutions": transformer,
    "3 + 1 blocks": lambda: transformer(encoder_blocks=3, decoder_blocks=1),
    "1 + 3 blocks": lambda: transformer(encoder_blocks=1, decoder_blocks=3),
    "d_ff four times as wide": lambda: transformer(d_ff=8 * SIZE),
    "3 convolutions": lambda: transformer(convolutions=THREE),
    "7 convolutions": lambda: transformer(convolutions=SEVEN),
    "CNN-LSTM transform": cnn_lstm,
    "7 convolutions, recurrent encoder and decoder": recurrent,
}


def train(network: Nrtr, recipe: Recipe) -> tuple[int, list[float]]:
    """Returns the crops seen and each step's loss. Drawing crops does not count as training."""
    loss = Loss(Alphabet(network.config.alphabet), recipe.label_smoothing, recipe.ctc_weight)
    learner = Learner(network, loss, recipe, torch.device("cpu"))
    feed = Feed(recipe, replace(network.config, max_length=64), [], "ablations")
    seconds, crops, losses = 0.0, 0, []
    for step, (batch, _) in enumerate(feed, start=1):
        if (done := seconds / 60 / recipe.minutes) >= 1:
            break
        started = time.process_time()
        rate = learning_rate(recipe, step, done)
        losses.append(learner.step(batch, rate, settled=done > 0.9).item())
        seconds, crops = seconds + time.process_time() - started, crops + batch.size
    return crops, losses


def table_row(recipe: Recipe, validation_path: Path, variant: str) -> str:
    keep_freed_memory()
    torch.set_num_threads(1)
    torch.manual_seed(recipe.seed)
    validation = ValidationSet.load("", Protocol.STANDARD, open_dataset(validation_path), {})
    network = VARIANTS[variant]()
    crops, losses = train(network, recipe)
    scores = validation.measure(Pipeline(TorchEngine(network.eval()), network.config, Options(64)))
    return (
        f"| {variant} | {sum(p.numel() for p in network.parameters()) / 1e6:.2f}M"
        f" | {crops / 60 / recipe.minutes:,.0f} | {mean(losses[-200:]):.2f}"
        f" | {scores.accuracy:.1f}% | {scores.character_error_rate:.1f}% |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("validation", type=Path)
    parser.add_argument("--minutes", type=float, default=9)
    parser.add_argument("--recipe", type=Path, help="take its fonts and backgrounds")
    parser.add_argument("--optimizer", choices=["muon", "adam"], default="muon")
    options = parser.parse_args()
    materials = (
        make_recipe(read_settings(options.recipe)).synthesis if options.recipe else Materials()
    )
    recipe = Recipe(
        minutes=options.minutes, batch_size=64, optimizer=options.optimizer, synthesis=materials
    )
    print("| Variant | Parameters | Crops/s | Final loss | Word accuracy | Character error rate |")
    with ProcessPoolExecutor(usable_cores(), max_tasks_per_child=1) as pool:
        for row in pool.map(partial(table_row, recipe, options.validation), VARIANTS):
            print(row, flush=True)


if __name__ == "__main__":
    main()

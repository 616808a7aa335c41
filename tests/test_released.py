"""A model folder and a run that commit 869906f wrote, in format version 1, open whole."""

import shutil
from pathlib import Path

import pytest
import safetensors.torch
import torch
from support import ROOT, draw, nrtr, write_crops

from nrtr_cli import Recognizer
from nrtr_cli.networks.network import Nrtr
from nrtr_cli.training.learner import Learner
from nrtr_cli.training.loss import Objective
from nrtr_cli.training.state import read_run, restore_state, save_state

NUMBERS = [str(number) for number in range(101, 1000, 37)]


@pytest.fixture(autouse=True)
def released(isolated):
    shutil.copytree(ROOT / "tests/released", ".", dirs_exist_ok=True)


def test_the_model_reads_what_it_learned():
    readings = list(Recognizer("model").read_many(map(draw, NUMBERS)))
    assert [one.text for one in readings] == NUMBERS
    assert min(one.confidence for one in readings) > 0.5


def test_every_tensor_of_the_run_is_restored():
    state = Path("model.run/state.safetensors")
    run = read_run(state)
    learner = Learner(Nrtr(run.config), Objective(), run.recipe, torch.device("cpu"))
    restore_state(state, learner.network, learner.optimizers)
    save_state(Path("again"), run, learner.network, learner.optimizers)
    before, after = map(safetensors.torch.load_file, (state, "again"))
    assert before.keys() == after.keys()
    assert all(torch.equal(before[name], after[name]) for name in before)


def test_the_run_resumes_and_keeps_its_skill():
    write_crops("own", NUMBERS)
    options = "--data", "own", "--val", "own", "--steps", 305
    (summary,) = nrtr("train", "--resume", "--out", "model", *options).rows
    assert (summary["steps"], summary["after"]["own"]["accuracy"]) == (305, 100)

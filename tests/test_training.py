import errno
import itertools
import json
import multiprocessing
import os
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from support import COMMAND, ROOT, draw, nrtr, write_crops

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.errors import NrtrError, UsageError
from nrtr_cli.networks.network import Encoded
from nrtr_cli.store.registry import locate_model
from nrtr_cli.training.batches import Batch, Example
from nrtr_cli.training.data import open_data
from nrtr_cli.training.loss import Loss
from nrtr_cli.training.optimizers import orthogonalize
from nrtr_cli.training.recipe import make_recipe, read_settings
from nrtr_cli.training.state import read_run
from nrtr_cli.training.workers import drawn_by_workers, with_repeats

TINY = "--preset", "tiny", "--batch-size", "4", "--out", "model"
STATE = Path("model.run/state.safetensors")


def test_a_tiny_model_learns(digits_model):
    folder, summary = digits_model
    write_crops("unseen", [str(number) for number in range(101, 1000, 21)])
    assert summary["steps"] == 300
    assert nrtr("eval", "--dataset", "unseen", "--model", folder).rows[0]["accuracy"] >= 90


def test_a_run_leaves_a_model_folder_a_log_and_curves(digits_model):
    folder, _ = digits_model
    names = {"config.json", "model.safetensors", "encoder.onnx", "decoder.onnx", "README.md"}
    assert {path.name for path in folder.iterdir()} == {*names, "words.json"}
    for path in folder.iterdir():
        for private in (folder.parent, ROOT, Path(torch.__file__).parent):
            assert os.fsencode(private) not in path.read_bytes()
    run = folder.with_name("model.run")
    losses = [
        json.loads(line).get("loss") for line in (run / "metrics.jsonl").read_text().splitlines()
    ]
    assert losses[0] > 3 * min(filter(None, losses))
    assert (run / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_fine_tuning_learns_new_letters_and_reports_what_it_skipped():
    rng = Random(0)
    texts = ["".join(rng.choices("0123456789λЖΩ", k=rng.randint(3, 5))) for _ in range(350)]
    write_crops("own", texts[:300])
    write_crops("unseen", texts[300:])
    with Path("own/gt.txt").open("a") as labels:
        labels.write(f"missing.png\t12\n0.png\t{'1' * 300}\n")
    result = nrtr("train", "--from", "nrtr-en", "--data", "own", "--steps", 70, "--out", "model")
    (summary,) = result.rows
    assert "ΩλЖ" in result.err
    assert sum(summary["skipped"].values()) == 2
    assert summary["before"]["own, held out"]["accuracy"] < 60
    assert nrtr("eval", "--dataset", "unseen", "--model", "model").rows[0]["accuracy"] >= 90
    draw("Harbour").save("word.png")
    assert nrtr("recognize", "word.png", "--model", "model").texts == ["Harbour"]


def test_a_model_that_got_worse_is_not_shipped(digits_model):
    texts = [str(number) for number in range(200, 240)]
    write_crops("right", texts)
    write_crops("wrong", texts, ["x"] * 40)
    options = "--data", "wrong", "--val", "right", "--learning-rate", 0.02, "--synthetic-weight", 0
    result = nrtr("train", "--from", digits_model[0], *options, "--steps", 30, "--out", "model")
    assert result.rows[0]["kept_original"]
    assert (
        Path("model/encoder.onnx").read_bytes() == (digits_model[0] / "encoder.onnx").read_bytes()
    )


def test_ctrl_c_saves_and_a_killed_run_resumes():
    Path("recipe.toml").write_text("checkpoint_minutes = 1e-6\n")
    write_crops("own", ["12", "34", "56"])
    Path("model").mkdir()
    Path("model/README.md").write_text("An older model")
    first = *TINY, "--data", "own", "--synthetic-weight", "0", "--steps", "100000"
    again = "--out", "model", "--resume", "--recipe", "recipe.toml"
    steps = []
    for options, stop in (((*first, "--overwrite"), signal.SIGINT), (again, signal.SIGKILL)):
        with subprocess.Popen([*COMMAND, "train", *options], stderr=subprocess.PIPE) as process:
            assert process.stderr.readline().startswith(b"step")
            process.send_signal(stop)
            assert b"leaked" not in process.stderr.read()
            assert process.wait() == (130 if stop == signal.SIGINT else -stop)
        steps.append(read_run(STATE).progress.step)
    assert 0 < steps[0] < steps[1]
    Path("model").rename("older")
    assert "--resume" in nrtr("train", *first).err
    assert nrtr("train", *again, "--steps", steps[1] + 2).rows[0]["steps"] == steps[1] + 2
    Path("model/README.md").write_text("My own card")
    assert "README.md" in nrtr("train", *again).err
    assert Path("model/README.md").read_text() == "My own card"


def test_a_resumed_run_holds_out_the_same_crops_after_the_labels_were_edited():
    write_crops("own", [str(number) for number in range(40)])
    nrtr("train", *TINY, "--data", "own", "--synthetic-weight", 0, "--steps", 1)
    (held,) = read_run(STATE).held_names.values()
    rows = Path("own/gt.txt").read_text().splitlines(keepends=True)
    kept = [row for row in reversed(rows) if row.split()[0] not in held[:2]]
    Path("own/gt.txt").write_text("".join(kept))
    (summary,) = nrtr("train", "--out", "model", "--resume", "--steps", 2).rows
    assert (len(held), summary["after"]["own, held out"]["count"]) == (6, 4)
    run = read_run(STATE)
    (source,) = open_data(run.recipe, run.held_names).sources
    assert {sample.name for sample in source.samples}.isdisjoint(held)


def test_label_files_of_one_name_are_validated_apart():
    for name in "ab":
        write_crops(name, ["12", "34"])
    data = open_data(
        make_recipe({"steps": 1, "data": [{"path": "a/gt.txt"}, {"path": "b/gt.txt"}]})
    )
    assert len({name for name, _, _ in data.held_out}) == 2


def test_two_processes_train_together():
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    local = [
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    ]
    command = [
        *torchrun,
        *local,
        "-m",
        "nrtr_cli",
        "train",
        *TINY,
        "--steps",
        "6",
        "--device",
        "cpu",
    ]
    (summary,) = map(json.loads, subprocess.check_output(command).splitlines())
    assert summary["steps"] == 6
    assert Path("model/encoder.onnx").exists()


def test_the_papers_model_trains_saves_and_recognizes(word):
    write_crops("own", ["Gate", "Café", "12"])
    options = "--data", "own", "--val", "own", "--synthetic-weight", 0, "--batch-size", 2
    result = nrtr("train", "--preset", "paper-base", *options, "--steps", 2, "--out", "model")
    assert result.rows[0]["skipped"] == {"character outside the alphabet": 1}
    assert read_run(STATE).recipe.optimizer == "adam"
    Path("words.txt").write_text("Gate\nDock\n")
    row = nrtr("recognize", word, "--model", "model", "--lexicon", "words.txt", "--details").rows[0]
    assert row["text"] in ("Gate", "Dock")


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_good_weights():
    result = nrtr("train", *TINY, "--steps", 50, "--learning-rate", 1e30)
    assert (result.code, Path("model").exists()) == (1, False)
    assert "finite" in result.err
    assert read_run(STATE).progress.step == 0


def test_a_full_disk_stops_the_run_and_keeps_the_last_checkpoint(monkeypatch):
    def fsync(_):
        if STATE.exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    result = nrtr("train", *TINY, "--steps", 2)
    assert result.code == 1
    assert "No space left" in result.err
    assert read_run(STATE).progress.step == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--out", "model"), "--minutes or --steps"),
        (("--out", "model", "--steps", 1, "--preset", "huge"), "paper-base"),
        (("--out", "model", "--steps", 0), "steps"),
        (("--out", "model", "--resume"), "No run to resume"),
        (("--out", "model", "--recipe", "typo.toml"), "minuets"),
        (("--out", "model", "--recipe", "shape.toml", "--steps", 1), "divides by heads"),
        (("--out", "model", "--recipe", "mute.toml", "--steps", 1), "decoder_blocks or ctc_frames"),
        (("--out", "model", "--recipe", "kinds.toml", "--steps", 1), "no kind 'pages'"),
        (("--out", locate_model("nrtr-en"), "--steps", 1), "--overwrite"),
    ],
)
def test_wrong_usage(options, message):
    Path("typo.toml").write_text("minuets = 3")
    Path("shape.toml").write_text("architecture = { heads = 7 }")
    Path("mute.toml").write_text("architecture = { decoder_blocks = 0, ctc_frames = 0 }")
    Path("kinds.toml").write_text("synthesis.kinds = { pages = 7 }")
    result = nrtr("train", *options)
    assert result.code == 2
    assert message in result.err


def test_flags_override_the_bundled_models_recipe():
    recipe = make_recipe(
        read_settings(ROOT / "recipes/nrtr-en.toml"), {"steps": 9, "preset": "tiny"}
    )
    assert (recipe.steps, recipe.minutes, recipe.start_from) == (9, None, None)
    assert (recipe.batch_size, recipe.learning_rate) == (160, 1.2e-3)


def loss_of(frames, label, **kind):
    """When both heads see `frames`, in which - is the blank or the end."""
    alphabet = Alphabet("aA.b ")
    tokens = [alphabet.token_of.get(character, 0) for character in frames.ljust(4, "-")]
    scores = (20.0 * torch.eye(6)[tokens])[None].log_softmax(-1)
    batch = Batch.of([Example([np.zeros((4, 4), np.uint8)], alphabet.encode(label), **kind)])
    return Loss(alphabet, 0, 1)((Encoded(torch.zeros(1), scores, None), scores), batch).item()


def test_loose_labels_do_not_punish_case_or_punctuation():
    assert loss_of("A", "a", loose=True) < 0.01 < loss_of(".", "a", loose=True) < 1
    assert min(loss_of("A", "a"), loss_of(".", "a"), loss_of("b", "a", loose=True)) > 5


def test_spaceless_labels_do_not_punish_spaces():
    assert loss_of("a b", "ab", spaceless=True) < 0.01
    assert min(loss_of("a b", "ab"), loss_of("a a", "ab", spaceless=True)) > 5


def test_muon_orthogonalizes_each_matrix_of_a_stack_on_its_own():
    torch.manual_seed(0)
    matrices = torch.randn(3, 40, 16) * torch.tensor([1e-3, 1, 1e3])[:, None, None]
    assert (torch.linalg.svdvals(orthogonalize(matrices)) - 1).abs().max() < 0.35


def test_a_recipe_states_an_architecture_and_grows_a_model(digits_model):
    Path("deeper.toml").write_text("[architecture]\nencoder_blocks = 2\n")
    write_crops("own", [str(number) for number in range(200, 240)])
    options = "--data", "own", "--synthetic-weight", 0, "--steps", 1, "--out", "model"
    (summary,) = nrtr("train", "--from", digits_model[0], "--recipe", "deeper.toml", *options).rows
    assert read_run(STATE).config.architecture.encoder_blocks == 2
    assert summary["after"]["own, held out"]["accuracy"] > 80


@pytest.mark.parametrize("shipped", [False, True])
def test_a_users_words_are_shipped_only_when_asked(shipped):
    write_crops("own", ["Zebulon"] * 4)
    Path("customers.txt").write_text("Zebulonia\nZebulon\n")
    options = "--data", "own", "--words", "customers.txt", *["--ship-words"] * shipped
    assert nrtr("train", *TINY, *options, "--synthetic-weight", 0, "--steps", 1).code == 0
    assert any(b"zebulonia" in f.read_bytes().lower() for f in Path("model").iterdir()) == shipped


def test_workers_feed_a_run_that_is_alone_in_its_folder_and_saved_when_its_group_is_stopped():
    """The way in which a GPU is fed."""
    Path("recipe.toml").write_text("workers = 2\n")
    command = [*COMMAND, "train", *TINY, "--recipe", "recipe.toml", "--steps", "100000"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        assert process.stderr.readline().startswith(b"step")
        rival = nrtr("train", *TINY, "--steps", 1, "--overwrite")
        os.killpg(process.pid, signal.SIGTERM)
        _, err = process.communicate()
    assert (rival.code, "Another run" in rival.err) == (2, True)
    assert (process.returncode, b"Traceback" in err) == (130, False)
    assert read_run(STATE).progress.step > 0


def test_a_killed_worker_ends_the_run():
    with drawn_by_workers(2, itertools.repeat, "seed") as batches:
        assert "seed/0" in batches
        assert "seed/1" in batches
        multiprocessing.active_children()[0].kill()
        with pytest.raises(NrtrError, match="was killed"):
            list(batches)


def test_a_trainer_that_outruns_its_workers_repeats_each_batch_at_most_three_times():
    class Lagging:
        """Never has a batch ready before it is waited for."""

        numbers = itertools.count()

        def empty(self):
            return True

        def get(self):
            return next(self.numbers), Mock()

    uses = Counter(itertools.islice(with_repeats(Lagging(), Random(0)), 1000))
    assert (max(uses.values()), sorted(uses)) == (4, list(range(len(uses))))
    assert len(uses) < 300


def test_a_workers_error_is_a_plain_message():
    Path("recipe.toml").write_text("workers = 1\n")
    write_crops("good", ["12"])
    Path("gt.txt").write_text("missing.png\t12\n")
    options = "--data", "gt.txt", "--val", "good", "--synthetic-weight", 0, "--steps", 5
    result = nrtr("train", *TINY, "--recipe", "recipe.toml", *options)
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert "no usable sample" in result.err


def test_nothing_is_staged_inside_the_model_folder(monkeypatch):
    def export(*_):
        raise UsageError(f"inside: {os.listdir('model')}")

    Path("model").mkdir()
    monkeypatch.setattr("nrtr_cli.training.recognizer_course.export_graphs", export)
    assert "inside: []" in nrtr("train", *TINY, "--steps", 1).err

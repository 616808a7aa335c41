import os

import pytest
from support import draw, nrtr

from nrtr_cli import PageReader, Recognizer


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the user's files or settings, and a stray download meets a closed port."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NRTR_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("HF_ENDPOINT", "http://127.0.0.1:9")
    for name, value in (
        ("http", "http://127.0.0.1:9"),
        ("https", "http://127.0.0.1:9"),
        ("no", "127.0.0.1"),
    ):
        monkeypatch.setenv(f"{name}_proxy", value)
    hub_settings = [name for name in os.environ if name.startswith("HF_HUB_")]
    for name in ("NRTR_DATA_DIR", "HF_TOKEN", *hub_settings):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def recognizer():
    return Recognizer()


@pytest.fixture(scope="session")
def page_reader():
    return PageReader()


@pytest.fixture
def word(tmp_path):
    draw("Harbour").save(tmp_path / "word.png")
    return "word.png"


@pytest.fixture(scope="session")
def digits_model(tmp_path_factory):
    """A tiny model trained from nothing on numbers, and what `train` said of it."""
    folder = tmp_path_factory.mktemp("digits")
    lines = []
    for number in range(100, 1000, 3):
        draw(str(number)).save(folder / f"{number}.png")
        lines.append(f"{number}.png\t{number}\n")
    (folder / "gt.txt").write_text("".join(lines))
    (folder / "recipe.toml").write_text(
        'preset = "tiny"\nsteps = 5\nbatch_size = 24\nwarmup_steps = 10\nlearning_rate = 6e-3\n'
        "synthetic_weight = 0\n"
    )
    options = "--recipe", folder / "recipe.toml", "--data", folder / "gt.txt"
    result = nrtr("train", *options, "--steps", 300, "--out", folder / "model")
    assert result.code == 0, result.err
    return folder / "model", result.rows[0]

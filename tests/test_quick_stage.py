"""The small model that reads a page's plain print before the full one."""

import json
import shutil
import textwrap
from pathlib import Path
from random import Random

import pytest
from PIL import ImageFilter
from support import SENTENCE, draw, nrtr, page_of, photographed, write_crops

from nrtr_cli import PageReader
from nrtr_cli.alphabet import LATIN_CHARACTERS, Alphabet
from nrtr_cli.runtime.onnx_engine import OnnxEngine
from nrtr_cli.store.registry import locate_model
from nrtr_cli.synthesis.synthesizer import Materials, Synthesizer

LINES = [*textwrap.wrap(SENTENCE, 60), "Gate 42", "Tickets"]
PAGE, _ = page_of((760, 260), [(30, 30 + 30 * n, 20, line) for n, line in enumerate(LINES)])


def read_counting(model, image):
    """The text, and the columns of pixels that the full encoder saw."""
    reader, encode, columns = PageReader(model, workers=1), OnnxEngine.encode, []

    def counting(engine, crops):
        encoding = encode(engine, crops)
        columns.append(len(crops) * crops.shape[2] * (encoding.memory.shape[2] == 256))
        return encoding

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(OnnxEngine, "encode", counting)
        return reader.read(image).text, sum(columns)


@pytest.fixture
def own_model():
    return shutil.copytree(locate_model("nrtr-en"), "own")


def test_plain_print_mostly_spares_the_bundled_model_but_not_ones_own(own_model):
    (text, columns), (own_text, own_columns) = (
        read_counting(m, PAGE) for m in ("nrtr-en", own_model)
    )
    assert text == own_text == "\n".join(LINES)
    assert columns < own_columns / 2


def test_a_hard_word_is_left_to_the_full_model(own_model):
    word = draw("Harbour", margin=60, font="DejaVuSerif-Italic").filter(
        ImageFilter.GaussianBlur(3.4)
    )
    text, columns = read_counting("nrtr-en", photographed(word))
    assert text == read_counting(own_model, photographed(word))[0] == "Harbour"
    assert columns > 0


def test_a_model_without_a_decoder_learns_and_reads():
    write_crops("digits", [str(number) for number in range(100, 1000, 3)])
    write_crops("unseen", [str(number) for number in range(101, 1000, 21)])
    Path("recipe.toml").write_text(
        'preset = "tiny"\nsteps = 200\nbatch_size = 24\nwarmup_steps = 10\nlearning_rate = 6e-3\n'
        "synthetic_weight = 0\narchitecture = { decoder_blocks = 0 }\n"
    )
    assert nrtr("train", "--recipe", "recipe.toml", "--data", "digits", "--out", "model").code == 0
    assert json.loads(Path("model/config.json").read_text())["architecture"]["decoder_blocks"] == 0
    assert nrtr("eval", "--dataset", "unseen", "--model", "model").rows[0]["accuracy"] >= 90


def test_a_recipe_changes_the_mix_of_kinds():
    materials, rng = Materials(kinds={"blank": 900}), Random(0)
    synthesizer = Synthesizer(Alphabet(LATIN_CHARACTERS), materials)
    assert 80 < sum(not synthesizer.draw(rng).text for _ in range(100)) < 100

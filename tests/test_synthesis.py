import shutil
from pathlib import Path
from random import Random

import cv2
import numpy as np
import pytest
from support import FONTS, nrtr

from nrtr_cli.alphabet import LATIN_CHARACTERS, PAPER_CHARACTERS, Alphabet
from nrtr_cli.datasets.formats import open_dataset
from nrtr_cli.synthesis.fonts import FontSet
from nrtr_cli.synthesis.signs import SignSynthesizer
from nrtr_cli.synthesis.synthesizer import KINDS, Materials, Synthesizer
from nrtr_cli.synthesis.text import Medium, TextSource
from nrtr_cli.synthesis.textures import Textures


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_the_seed_decides_the_crops_and_they_show_their_labels():
    for out, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert nrtr("synth", "--count", 100, "--out", out, "--seed", seed).code == 0
    assert contents("a") == contents("b") != contents("c")
    (row,) = nrtr("eval", "--dataset", "a").rows
    assert row["count"] == 100
    assert row["accuracy"] > 60


def test_own_fonts_and_words_in_another_script():
    Path("fonts").mkdir()
    shutil.copy(FONTS / "DejaVuSerif.ttf", "fonts")
    Path("words.txt").write_text("λογος\n", "utf-8")
    assert (
        nrtr("synth", "--count", 40, "--out", "a", "--fonts", "fonts", "--words", "words.txt").code
        == 0
    )
    assert sum("λογο" in sample.text.lower() for sample in open_dataset(Path("a"))) > 10


def test_refusals_name_the_cause_and_lose_nothing():
    Path("full").mkdir()
    Path("full/keep.txt").write_text("mine")
    assert "not an empty folder" in nrtr("synth", "--count", 1, "--out", "full").err
    assert "No font" in nrtr("synth", "--count", 1, "--out", "a", "--fonts", "full").err
    assert contents("full") == {"keep.txt": b"mine"}


def test_the_text_covers_the_alphabet_and_long_lines():
    source, rng = TextSource(Alphabet(LATIN_CHARACTERS), None), Random(0)
    lines = [source.page_line(rng) for _ in range(3000)]
    items = [source.item(rng, Medium.PAGE) for _ in range(40_000)]
    assert set(source.label("".join(lines + items))) == set(LATIN_CHARACTERS)
    assert max(map(len, lines)) > 100
    assert all(line == " ".join(line.split()) for line in lines)


def test_labels_mark_what_the_alphabet_lacks_and_nothing_else():
    source = TextSource(Alphabet(LATIN_CHARACTERS), None)
    assert source.label("−5 μg банк μας") == "-5 µg ���� ���"
    # Its shape is that of a known character.
    assert not source.can_teach("\u2010")


def test_running_text_comes_from_the_given_files():
    Path("text.txt").write_text("Zqx one; two\u2010three. " * 20, "utf-8")
    source, rng = TextSource(Alphabet(LATIN_CHARACTERS), None, {"text.txt": 1}), Random(0)
    assert sum("one; twothree." in source.page_line(rng) for _ in range(100)) > 25


@pytest.mark.parametrize("kind", sorted(KINDS.keys() - {"blank"}))
def test_every_kind_shows_something(kind):
    synthesizer, rng = Synthesizer(Alphabet(LATIN_CHARACTERS), Materials()), Random(0)
    drawings = [synthesizer.draw(rng, kind) for _ in range(100)]
    assert all(one.text and one.pixels.dtype == "uint8" for one in drawings)
    assert sum(one.pixels.std() > 3 for one in drawings) > 85


def test_labels_keep_to_the_alphabet_and_some_crops_are_blank():
    synthesizer, rng = Synthesizer(Alphabet(PAPER_CHARACTERS), Materials()), Random(0)
    drawings = [synthesizer.draw(rng) for _ in range(2000)]
    assert set("".join(drawing.text for drawing in drawings)) == set(PAPER_CHARACTERS)
    assert any(not one.text for one in drawings)


def test_a_signs_polygons_lie_on_its_words(page_reader):
    source, rng = TextSource(Alphabet(LATIN_CHARACTERS), None), Random(0)
    signs, held = SignSynthesizer(FontSet({}), source, Textures(None)), []
    for _ in range(12):
        photo, polygons = signs.draw(rng)
        for word in (w for line in page_reader.read(photo).lines for w in line.words):
            middle = np.mean(word.quad, 0).tolist()
            held.append(any(cv2.pointPolygonTest(one, middle, False) > 0 for one in polygons))
    assert len(held) > 30
    assert np.mean(held) > 0.85

"""What the bundled model reads with default settings."""

import json
from random import Random

import numpy as np
import pytest
from PIL import Image
from rapidfuzz.distance import Levenshtein
from support import EXAMPLES, draw, nrtr, read

from nrtr_cli.recognition.confidence import confidences, fit_calibration
from nrtr_cli.synthesis.textures import Textures

SENTENCE = (
    "The harbour master counted 1200 crates before noon, then sent the blue ferry north with"
    " timber, coffee and letters for the seven small towns that stand along the far shore"
    " of the bay until March 2031."
)


def test_examples_read_as_labelled():
    labels = [
        json.loads(line) for line in (EXAMPLES / "metadata.jsonl").read_text("utf-8").splitlines()
    ]
    result = nrtr("recognize", *(EXAMPLES / label["file_name"] for label in labels))
    assert len(labels) == 12
    assert result.texts == [label["text"] for label in labels]


@pytest.mark.parametrize(
    "text",
    [
        "Bakery", "OPEN 24 HOURS", "€12.50", "£7.99", "¥3,400", "21°C", "2031-11-08", "12:00pm",
        "(415) 555-0137", "www.example.org/help", "000004023432", "SN-88K2-7741", "Straße", "crème",
        "ATRWAYS", "77777777",
    ],
)  # fmt: skip
def test_reads_as_written(text):
    assert read(draw(text))["text"] == text


@pytest.mark.parametrize("angle", [0, 90, 180, 270])
@pytest.mark.parametrize("text", ["Harbour", "EXIT 42", SENTENCE[:90]])
def test_turned_text_is_read_and_its_angle_reported(text, angle):
    row = read(draw(text).rotate(angle, expand=True))
    assert (row["text"], row["angle"]) == (text, angle)


@pytest.mark.parametrize("character", "1679ENZT")
def test_a_tall_single_character_stays_upright(character):
    image = draw(character, font="DejaVuSans-Bold")
    row = read(image.resize((image.width, 2 * image.width)))
    assert (row["text"], row["angle"]) == (character, 0)


@pytest.mark.parametrize("length", [45, 70, 121, 200])
def test_long_lines_are_read_whole(length):
    text = SENTENCE[:length].strip()
    assert read(draw(text))["text"] == text


def test_a_long_number_has_nothing_doubled_or_dropped():
    text = "".join(Random(1).choices("0123456789000", k=150))
    assert Levenshtein.distance(read(draw(text, font="DejaVuSansMono"))["text"], text) == 0


@pytest.mark.parametrize("gap", [6, 20, 70])
def test_a_wide_gap_is_one_space(gap):
    assert read(draw("TOTAL" + " " * gap + "42.60", font="DejaVuSansMono"))["text"] == "TOTAL 42.60"


def test_crops_without_text_are_empty(recognizer):
    rng, textures = Random(0), Textures(None)
    flat = [
        np.full((rng.randint(8, 300), rng.randint(8, 600)), v, np.uint8) for v in range(0, 256, 15)
    ]
    clouds = [textures.photo(rng, (40, rng.randint(30, 200))) for _ in range(100)]
    assert {reading.text for reading in recognizer.read_many(flat)} == {""}
    assert np.mean([reading.text == "" for reading in recognizer.read_many(clouds)]) >= 0.95


@pytest.mark.parametrize("lines", [2, 3, 6, 25])
def test_a_paragraph_is_not_confident_and_says_why(lines):
    row = read(draw("\n".join(SENTENCE[5 * i : 5 * i + 30].strip() for i in range(lines))))
    assert row["confidence"] < 0.3
    assert "detector" in row["warning"]


def test_a_whole_picture_is_not_confident_and_says_why():
    cloud = Textures(None).photo(Random(3), (600, 800))
    picture = Image.fromarray((128 + 40 * cloud).clip(0, 255).astype(np.uint8))
    for text, place in (("Harbour", (100, 80)), ("Gate 4", (600, 300)), ("Exit", (250, 500))):
        picture.paste(draw(text, size=14), place)
    row = read(picture)
    assert row["confidence"] < 0.3
    assert "detector" in row["warning"]


@pytest.mark.parametrize(("size", "place"), [((700, 500), (400, 30)), ((2400, 40), (90, 3))])
def test_wide_margins_do_not_matter(size, place):
    page = Image.new("RGB", size, "white")
    page.paste(draw("Harbour"), place)
    noisy = np.asarray(page) * np.linspace(0.7, 0.9, size[0])[:, None]
    noisy += np.random.default_rng(0).normal(0, 3, noisy.shape)
    for image in (page, Image.fromarray(noisy.clip(0, 255).astype(np.uint8))):
        row = read(image, "--details")
        assert row["text"] == "Harbour"
        assert abs(row["characters"][0]["span"][0] - place[0]) < 20


@pytest.mark.parametrize("angle", [0, 90, 180, 270])
def test_details_place_each_character(angle):
    image = draw("H4RBOUR", font="DejaVuSansMono", margin=2)
    characters = read(image.rotate(angle, expand=True), "--details")["characters"]
    assert "".join(one["character"] for one in characters) == "H4RBOUR"
    cells = range(7) if angle in (0, 270) else range(6, -1, -1)
    for cell, one in zip(cells, characters, strict=True):
        assert one["span"][0] < (cell + 0.5) * image.width / 7 < one["span"][1]
        assert 0.3 < one["confidence"] <= 1


def test_top_k_lists_distinct_texts_best_first():
    row = read(draw("Harbour"), "--top-k", 4)
    texts = [one["text"] for one in row["alternatives"]]
    chances = [one["probability"] for one in row["alternatives"]]
    assert (texts[0], row["text"], len(set(texts))) == ("Harbour", "Harbour", 4)
    assert chances == sorted(chances, reverse=True)


def test_min_confidence_marks_rows_and_drops_none(word):
    draw("Harbour").resize((22, 5)).save("smudge.png")
    rows = nrtr("recognize", word, "smudge.png", "--min-confidence", 0.8).rows
    assert [row["doubtful"] for row in rows] == [False, True]


def test_calibration_recovers_the_true_chances():
    generator = np.random.default_rng(0)
    rows = np.column_stack([np.ones(5000), generator.normal(0, 2, (5000, 3))])
    truth = confidences(rows, [-1, 0.3, 0.9, 0.2])
    weights = fit_calibration(rows, generator.random(5000) < truth, [0, 0.6, 0.4, 0])
    assert np.abs(confidences(rows, weights) - truth).mean() < 0.02

"""What a reading holds besides its text."""

import numpy as np
import pytest
from support import draw, nrtr, read

from nrtr_cli.recognition.confidence import confidences, fit_calibration


def test_no_rotate_reads_a_crop_as_it_lies():
    image = draw("Harbour").rotate(180)
    turned, fixed = read(image), read(image, "--no-rotate")
    assert (turned["angle"], fixed["angle"]) == (180, 0)
    assert fixed["confidence"] < 0.5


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


def test_several_lines_are_one_row_with_all_its_fields():
    row = read(draw("one line\nand another\nand a third"), "--details", "--top-k", 2)
    assert row["text"] == row["alternatives"][0]["text"] == "one line and another and a third"
    assert "".join(one["character"] for one in row["characters"]) == row["text"]


def test_under_a_constraint_several_lines_are_not_confident_and_say_why():
    row = read(draw("one line\nand another\nand a third"), "--allow", "a-z")
    assert (row["confidence"] < 0.3, "several lines" in row["warning"]) == (True, True)


@pytest.mark.parametrize("font", ["DejaVuSans", "DejaVuSans-Bold", "STIXGeneral"])
@pytest.mark.parametrize("text", ["Lot\n48", "No\n27", "Bay\n12"])
def test_two_short_lines_are_not_taken_for_a_sideways_one(text, font):
    assert read(draw(text, font=font))["text"] == text.replace("\n", " ")

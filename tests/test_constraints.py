import json
import re
import string
from pathlib import Path
from random import Random

import numpy as np
import pytest
import wordfreq
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import draw, nrtr, read, seeded

from nrtr_cli import ImageError, Recognizer, Region, UsageError
from nrtr_cli.alphabet import END, Alphabet
from nrtr_cli.decoding import lexicon
from nrtr_cli.decoding.amounts import changes_value
from nrtr_cli.decoding.automaton import Automaton
from nrtr_cli.decoding.constraints import Constraint, Limits
from nrtr_cli.decoding.heads import CtcHead

images = st.sampled_from(["Harbour", "AB-1234", "7", " ", "x" * 70]).map(draw)
patterns = st.recursive(
    st.sampled_from(["a", "B", "1", r"\d", "[a-c]", "[^a]", r"\.", ".", r"\w", " ", "(?i:b)"]),
    lambda parts: (
        st.tuples(parts, parts).map("".join)
        | st.tuples(parts, parts).map(lambda pair: "({}|{})".format(*pair))
        | st.tuples(parts, st.sampled_from(["*", "+", "?", "{2}", "{1,3}", "+?"])).map(
            lambda pair: "({}){}".format(*pair)
        )
    ),
    max_leaves=5,
)


@seeded(300)
@given(patterns, st.lists(st.text("abB1. é", max_size=4), min_size=20, max_size=20))
def test_the_automaton_agrees_with_re(pattern, texts):
    alphabet = Alphabet("abcB1. é")
    automaton = Automaton(alphabet, None, pattern)
    for text in texts:
        assert automaton.accepts(text) == bool(re.fullmatch(pattern, text))


@seeded(40)
@given(patterns, images)
def test_every_text_matches_the_pattern(pattern, image):
    row = read(image, "--pattern", pattern, "--top-k", 2)
    assert all(re.fullmatch(pattern, one["text"]) for one in [row, *row["alternatives"]])


@seeded(20)
@given(st.text(string.ascii_letters + string.digits + ". ", min_size=1, max_size=12), images)
def test_only_allowed_characters_come_back(allowed, image):
    assert set(read(image, "--allow", allowed)["text"]) <= set(allowed)


@seeded(20)
@given(st.lists(st.text("abcXYZ019'-é", min_size=1, max_size=40), min_size=1, max_size=5), images)
def test_the_text_is_always_an_entry(entries, image):
    Path("words.txt").write_text("\n".join(entries), "utf-8")
    row = read(image, "--lexicon", "words.txt", "--details")
    assert row["text"] in entries
    assert "".join(one["character"] for one in row["characters"]) == row["text"]


@pytest.mark.parametrize(
    ("drawn", "option", "value", "expected"),
    [
        ("2O5O", "--allow", "0-9", "2050"),
        ("12.50", "--allow", "0-9", "1250"),
        ("c0ffee", "--allow", "0-9A-F", "C0FFEE"),
        ("brûlée", "--allow", "a-z", "brulee"),
        ("4-2", "--allow", "0-9-", "4-2"),
        ("B0 1O5", "--pattern", r"^[A-Z]{2}\d{3}$", "BO105"),
    ],
)
def test_constraints_choose_the_nearest_reading(drawn, option, value, expected):
    assert read(draw(drawn), option, value)["text"] == expected


@pytest.mark.parametrize(
    "options", [("--allow", "0-9"), ("--pattern", r"\d{60}"), ("--lexicon", "words.txt")]
)
def test_confidence_is_low_when_nothing_permitted_fits(options):
    Path("words.txt").write_text("Airport\nStation\n")
    assert read(draw("Harbour"), *options)["confidence"] < 0.1


def test_a_skipped_currency_sign_costs_no_confidence():
    row = read(draw("€12.95"), "--pattern", r"\d+\.\d\d")
    assert (row["text"], row["confidence"]) == ("12.95", read(draw("€12.95"))["confidence"])


@pytest.mark.parametrize("options", [("--pattern", "-"), ("--lexicon", "words.txt")])
def test_a_blank_crop_is_no_confident_dash(options):
    Path("words.txt").write_text("Airport\n-\n")
    row = read(Image.new("L", (90, 30), 200), *options)
    assert row["text"] == "-"
    assert row["confidence"] < 0.1


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (("--allow", "α-ω"), "α-ω"),
        (("--allow", "9-0"), "9-0"),
        (("--pattern", "Ж+"), "Ж+"),
        (("--pattern", "[a-z]+", "--allow", "0-9"), "[a-z]+"),
        (("--allow", r"\d"), "0-9"),
        (("--pattern", ""), "empty"),
        (("--pattern", "[[:digit:]]+"), "not valid"),
        (("--pattern", "(a"), "not valid"),
        (("--pattern", r"(a)\1"), "back-reference"),
        (("--pattern", "a{999999}"), "more than"),
        (("--lexicon", "greek.txt"), "λόγος"),
        (("--lexicon", "blank.txt"), "no entries"),
        (("--lexicon", "absent.txt"), "absent.txt"),
        (("--lexicon", "wide.txt"), "UTF-8"),
        (("--lexicon", "two.csv"), "columns, split by ';'"),
        (("--lexicon", "two.txt"), "columns, split by ';'"),
        (("--lexicon", "tabs.txt"), "columns"),
    ],
)
def test_impossible_constraints_are_refused_by_name(word, options, named):
    Path("greek.txt").write_text("λόγος\n", "utf-8")
    Path("blank.txt").write_text("\n \n")
    Path("wide.txt").write_text("Harbour", "utf-16-le")
    Path("two.csv").write_text("Baker Street;12\nHarbour;7\n")
    Path("two.txt").write_text("Streets\nBaker Street;12\nHarbour;7\n")
    Path("tabs.txt").write_text("Baker Street\t12\n")
    result = nrtr("recognize", word, *options)
    assert (result.code, result.out) == (2, "")
    assert named in result.err


def test_a_lexicon_from_windows_keeps_its_spelling_and_reports_foreign_entries(word):
    Path("words.txt").write_bytes("\ufeff hArBoUr \r\n\r\nharvest\r\nλόγος\r\n".encode())
    result = nrtr("recognize", word, "--lexicon", "words.txt")
    assert result.texts == ["hArBoUr"]
    assert result.rows[0]["confidence"] > 0.8
    assert "Left out 1 " in result.err


@pytest.mark.parametrize(
    ("drawn", "name", "content", "expected"),
    [
        ("New York", "words.txt", "New  York\nNewark", "New  York"),
        ("Café", "words.txt", "Cafe\u0301\nBar", "Cafe\u0301"),
        ("Smith, John", "words.csv", '"Smith, John",\n"",\nJones,', "Smith, John"),
        ("Smith, John", "words.txt", '"Smith, John"\nJones', "Smith, John"),
        ("Harbour", "words.csv", "Harbour;;\nStation;;", "Harbour"),
        ("10 uF", "words.txt", "10 µF".upper(), "10 µF".upper()),
    ],
)
def test_entries_come_back_as_the_file_spells_them(drawn, name, content, expected):
    Path(name).write_text(content, "utf-8")
    assert read(draw(drawn), "--lexicon", name, "--details")["text"] == expected


def test_entries_that_differ_only_in_marks_are_told_apart():
    Path("words.txt").write_text("150\n1.50\n15.0\n")
    assert read(draw("1.50"), "--lexicon", "words.txt")["text"] == "1.50"


def test_a_lexicon_and_a_pattern_both_hold():
    Path("words.txt").write_text("Harbour\nHarbor\n")
    assert read(draw("Harbour"), "--lexicon", "words.txt", "--pattern", ".{6}")["text"] == "Harbor"


def test_the_trie_finds_what_scoring_every_entry_finds(monkeypatch):
    words = [word for word in wordfreq.top_n_list("en", 3000) if word.isascii()]
    blurred = [draw(word) for word in Random(0).sample(words, 100)]
    blurred = [image.resize((image.width // 5, image.height // 5)) for image in blurred]
    by_trie = [one.text for one in Recognizer(lexicon=words).read_many(blurred)]
    monkeypatch.setattr(lexicon, "SMALL", len(words))
    by_all = [one.text for one in Recognizer(lexicon=words).read_many(blurred)]
    assert sum(a == b for a, b in zip(by_trie, by_all, strict=True)) >= 99


@pytest.mark.parametrize(
    ("printed", "answer", "changed"),
    [
        ("1.5 mg", "15 mg", True), ("4890", "48.90", True), ("-18.58", "18.58", True),
        ("- 5.19", "5.19", True), (".535", "535", True), ("708.75-", "708.75", True),
        ("12,50", "12.50", True), ("1.234", "12.34", True), ("-$4.00", "4.00", True),
        ("Total - 5.19", "5.19", True), ("(2,300.00)", "2,300.00", True), ("1/2", "12", True),
        ("±0.5", "0.5", True), ("5", "+5", True), ("", "-", True), ("15%", "15", True),
        ("-R$ 18,58", "R 18,58", True), ("18.58 €-", "18.58", True), ("18.58 -A", "18.58 A", True),
        ("$(18.58)", "18.58", True), ("(18.58) EUR", "18.58 EUR", True), ("(12)", "12", True),
        ("USD-18.58", "USD18.58", True), ("1-5 mg", "15 mg", True), ("—18.58", "18.58", True),
        ("1·5", "15", True), ("12⁹⁹", "1299", True), ("<5", "5", True), ("6¼", "6", True),
        ("P<<12<3", "P123", False), ("well-known", "wellknown", False),
        ("2031-11-08", "20311108", False),
        ("€12.95", "12.95", False), ("-$4.00", "-4.00", False), ("AB-123-CD", "AB123CD", False),
        ("AB - 123", "AB123", False), ("4 512", "4512", False), ("555-0137", "5550137", False),
        ("(415) 555", "415555", False), ("Joe's", "JOES", False), ("AB123", "AB-123", False),
    ],
)  # fmt: skip
def test_which_marks_bear_a_value(printed, answer, changed):
    assert changes_value(printed, answer) == changed


@pytest.mark.parametrize(
    ("printed", "limits", "expected"),
    [
        ("1.5 mg", {"lexicon": ["15 mg", "25 mg"]}, "15 mg"),
        ("4890", {"pattern": r"\d+\.\d{2}"}, "48.90"),
        ("-18.58", {"allow": "0-9."}, "18.58"),
        ("12,50", {"pattern": r"\d+\.\d{2}"}, "12.50"),
    ],
)
def test_a_changed_value_is_never_confident(recognizer, printed, limits, expected):
    reading = recognizer.read(draw(printed), **limits)
    assert (reading.text, reading.confidence < 0.5) == (expected, True)


@pytest.mark.parametrize(
    ("printed", "limits", "expected"),
    [
        ("AB-123-CD", {"allow": "A-Z0-9"}, "AB123CD"),
        ("AB-123-CD", {"pattern": r"[A-Z]{2}\d{3}[A-Z]{2}"}, "AB123CD"),
        ("AB-123-CD", {"pattern": r"[A-Z]{2}-\d{3}[A-Z]{2}"}, "AB-123CD"),
        ("AB 123 CD", {"pattern": r"[A-Z]{2}-\d{3}-[A-Z]{2}"}, "AB-123-CD"),
        ("AB 123 CD", {"lexicon": ["AB123CD", "AB1123CD"]}, "AB123CD"),
        ("4/A|7", {"allow": "A-Z0-9"}, "4A7"),
    ],
)
def test_skipping_a_separator_costs_nothing_and_makes_no_character(
    recognizer, printed, limits, expected
):
    free, limited = recognizer.read(draw(printed)), recognizer.read(draw(printed), **limits)
    assert limited.text == expected
    assert limited.confidence >= free.confidence


def test_each_field_of_a_form_has_its_own_constraint(word):
    draw("2O5O").save("year.png")
    Path("words.txt").write_text("hARBOUR\n", "utf-16")
    rows = [
        {"file": "year.png", "allow": "0-9"},
        {"file": word, "pattern": "[a-z]+"},
        {"file": word, "lexicon": ["harBOUR", "Station", "日本"]},
        {"file": word, "lexicon": "words.txt"},
        {"file": word},
        {"file": word, "pattern": "(a"},
        {"file": word, "lexicon": [7]},
        {"file": word, "allow": True},
        {"file": word, "lexicon": "a\0b"},
    ]
    listed = "\n".join(map(json.dumps, rows))
    result = nrtr("recognize", "--files-from", "-", "--allow", "A-Z", stdin=listed)
    assert result.texts[:5] == ["2050", "harbour", "harBOUR", "hARBOUR", "HARBOUR"]
    assert "cannot spell" in result.rows[2]["warning"]
    for row, cause in zip(
        result.rows[5:], ["not valid", "list of texts", "text", "name"], strict=True
    ):
        assert cause in row["error"]


def test_a_wrong_constraint_is_raised_for_one_image_and_returned_for_many(recognizer, word):
    with pytest.raises(UsageError, match="not valid"):
        recognizer.read(word, pattern="(a")
    wrong, right = recognizer.read_many([Region(word, pattern="(a"), Region(word, allow="A-Z")])
    assert (type(wrong), right.text) == (ImageError, "HARBOUR")


def test_a_faint_word_is_not_taken_for_the_shortest_entry():
    alphabet = Alphabet("abcdefg")
    # Each letter shows faintly, and a `g` not at all.
    frames = np.full((1, 12, alphabet.classes), 0.02)
    frames[0, :, END] = 0.86
    frames[0, range(0, 12, 2), alphabet.encode("abcdef")] = 0.16
    heads = CtcHead(np.log(frames / frames.sum(2, keepdims=True)))
    assert Constraint(alphabet, Limits(lexicon=("g", "abcdef"))).answer(heads, 0, "", 0) == "abcdef"

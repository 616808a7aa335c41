"""Known words settle doubtful letters, and nothing else."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ImageFilter
from support import draw, nrtr, photographed

from nrtr_cli import Recognizer
from nrtr_cli.alphabet import Alphabet
from nrtr_cli.decoding.heads import CtcHead
from nrtr_cli.decoding.search import Beam, beam_search
from nrtr_cli.decoding.spelling import Speller
from nrtr_cli.decoding.trie import Trie
from nrtr_cli.store.registry import locate_model
from nrtr_cli.store.words import WordList
from nrtr_cli.training.word_list import make_word_list

ALPHABET = Alphabet("abcefloté1! ABCEFLOT")


def frames_of(*letters):
    """A frame and a blank for each letter, given as itself or as its chances."""
    rows = []
    for chances in letters:
        row = np.zeros(ALPHABET.classes)
        for letter, chance in ({chances: 1} if isinstance(chances, str) else chances).items():
            row[ALPHABET.token_of[letter]] = chance
        rows += [row, np.eye(ALPHABET.classes)[0]]
    return np.array(rows).clip(1e-9)


def respelled(frames, *words):
    head = CtcHead(np.log(frames[None]))
    (tokens,) = head.read()
    speller = Speller(WordList("", sorted(words), [4.0] * len(words)), ALPHABET)
    return ALPHABET.decode(speller.respell(head, [(0, tokens)]).get(0, tokens))


@pytest.mark.parametrize(
    ("space", "known", "expected"),
    [
        (0.05, ["cafe", "loft"], "cafe loft!"),
        (0.001, ["cafe", "loft"], "cafeloft!"),
        (0.05, ["cafe", "cafeloft", "loft"], "cafeloft!"),
        (0.05, ["cafe"], "cafeloft!"),
    ],
)
def test_a_faint_space_parts_an_unknown_word_into_known_ones(space, known, expected):
    frames = frames_of(*"cafeloft!")
    frames[7, [0, ALPHABET.token_of[" "]]] = 1 - space, space
    speller = Speller(WordList("", known, [4.0] * len(known)), ALPHABET)
    text, chance = speller.parted(CtcHead(np.log(frames[None])), 0, "cafeloft!")
    assert text == expected
    assert 0.5 < chance <= 1


@pytest.mark.parametrize(
    ("seen", "expected"), [("cafeloft cafeloft", "cafe loft cafe loft"), ("cafeLoft", "cafeLoft")]
)
def test_each_word_is_parted_but_no_name_in_camel_case(seen, expected):
    frames = frames_of(*seen)
    frames[7::18, [0, ALPHABET.token_of[" "]]] = 0.7, 0.3
    speller = Speller(WordList("", ["cafe", "loft"], [4.0, 4.0]), ALPHABET)
    text, chance = speller.parted(CtcHead(np.log(frames[None])), 0, seen)
    assert (text, chance > 0.9) == (expected, True)


def test_the_search_gives_each_words_ctc_likelihood():
    frames = frames_of("b", {"a": 0.5, "e": 0.3, "o": 0.2}, "l", {"l": 0.6, "t": 0.4})
    trie = Trie(["ball", "belt", "tool"])
    paths = beam_search(frames, ["", *ALPHABET.characters], trie, Beam(8, 0.01, 3e-3))
    found = {one.text: one.log_likelihood for one in paths}
    assert np.exp([found.pop("ball"), found.pop("belt")]) == pytest.approx([0.3, 0.12], abs=1e-3)
    assert not found


@pytest.mark.parametrize(
    ("letters", "expected"),
    [
        (["c", "a", {"t": 0.7, "f": 0.3}, "e"], "cafe"),
        (["C", "a", {"t": 0.7, "f": 0.3}, "e", "!"], "Cafe!"),
        (["C", "A", {"T": 0.7, "F": 0.3}, "E"], "CAFE"),
        (["c", "a", {"t": 0.95, "f": 0.05}, "e"], "cate"),
        (["C", "A", {"T": 0.6, "f": 0.4}, "E"], "CATE"),
        (["c", "a", {"1": 0.6, "f": 0.4}, "e"], "ca1e"),
        (["c", "a", "f", {"é": 0.6, "e": 0.4}], "café"),
    ],
)
def test_only_a_doubtful_letter_of_a_word_is_respelled(letters, expected):
    assert respelled(frames_of(*letters), "cafe") == expected


def test_each_word_of_a_line_is_judged_alone():
    doubtful = ["c", "a", {"t": 0.7, "f": 0.3}, "e"]
    frames = frames_of(*doubtful, *" cate 1", *doubtful, " ", *doubtful, "!")
    speller = Speller(WordList("", ["cafe"], [4.0]), ALPHABET)
    assert ALPHABET.decode(speller.respell_line(np.log(frames))) == "cafe cate 1cate cafe!"


def test_known_words_mend_the_lines_of_a_broken_scan(recognizer):
    line = "between the harbour and the northern villages"
    ink, rng = np.array(draw(line, size=40).convert("L")), np.random.default_rng(0)
    blots = [cv2.GaussianBlur(rng.normal(size=ink.shape), (0, 0), 2) for _ in range(40)]
    scans = [np.uint8(255) * ((ink > 128) | (blot > 0.09)) for blot in blots]
    mended, unspelled = (
        sum(one.text == line for one in reader.read_many(scans))
        for reader in (recognizer, Recognizer(spelling=False))
    )
    assert mended > unspelled


def test_look_alikes_on_a_screen_are_not_respelled(recognizer):
    words = "Offlce Famlly Onllne Servlce rnodern Tlme Pollce hcllo"
    images = [draw(text, size=size) for text in (words, *words.split()) for size in (12, 15, 20)]
    unspelled = Recognizer(spelling=False).read_many(images)
    assert [one.text for one in recognizer.read_many(images)] == [one.text for one in unspelled]


@pytest.mark.parametrize(
    ("options", "asked"), [((), True), (("--no-spelling",), False), (("--pattern", ".*"), False)]
)
def test_the_option_and_a_pattern_turn_it_off(monkeypatch, options, asked):
    calls = []
    monkeypatch.setattr(Speller, "respell", lambda *given: calls.append(given) or {})
    # Blurred, since a sure reading is never respelled.
    photographed(draw("Harbour").filter(ImageFilter.GaussianBlur(5))).save("photo.png")
    assert nrtr("recognize", "photo.png", *options).code == 0
    assert bool(calls) == asked


def test_a_model_for_codes_or_another_language_knows_no_english():
    assert (
        "harbour"
        in make_word_list(None, WordList(), ["Harbour Street", "EXIT!", "QXZ", "12"]).words
    )
    for labels in (["QXZVB", "KJHWP", "THE"], ["Bäckerei", "Ausfahrt", "Hotel"], ["12", "34"]):
        assert make_word_list(None, WordList(), labels) == WordList()
    Path("own.txt").write_text("Bäckerei\nAusfahrt\nab\n", "utf-8")
    assert (own := make_word_list("own.txt", WordList(), ["AUSFAHRT"])).words == [
        "ausfahrt",
        "bäckerei",
    ]
    assert make_word_list(None, own, ["Bäckerei 12"]) == own


@pytest.mark.parametrize("content", ["[", '{"words": ["cafe"]}'])
def test_a_damaged_word_list_is_named(word, content):
    shutil.copytree(locate_model("nrtr-en"), "model")
    Path("model/words.json").write_text(content)
    result = nrtr("recognize", word, "--model", "model")
    assert result.code == 2
    assert "words.json" in result.err

"""Known words settle doubtful letters, and nothing else."""

import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest
from nrtr_cli.decoding.greedy import check
from nrtr_cli.decoding.scoring import Folding
from PIL import Image, ImageFilter
from support import draw, nrtr, read

from nrtr_cli import Recognizer
from nrtr_cli.alphabet import Alphabet
from nrtr_cli.decoding import ctc
from nrtr_cli.decoding.spelling import Speller
from nrtr_cli.runtime.engine import Encoding
from nrtr_cli.store.registry import locate_model
from nrtr_cli.store.words import KnownWords, WordList
from nrtr_cli.training.word_list import make_word_list

ALPHABET = Alphabet("abcefloté1!ABCEFLOT")


def write_words(*words):
    file = Path("words.json")
    file.write_bytes(msgspec.json.encode(WordList("", sorted(words), [4.0] * len(words))))
    return file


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
    encoding = Encoding(None, np.log(frames[None]), None)
    texts = check(None, encoding, np.zeros(1, int), ctc.best_paths(encoding.ctc))
    likelihoods = ctc.log_likelihoods(encoding.frames, np.zeros(1, int), [texts[0].tokens])
    speller = Speller(write_words(*words), ALPHABET, Folding.to_letters_and_digits(ALPHABET))
    photo = np.arange(64, dtype=np.uint8).reshape(8, 8)
    text, _ = speller.respell(None, [photo], encoding, texts, likelihoods).get(0, (texts[0], 0))
    return ALPHABET.decode(text.tokens)


def test_the_search_gives_each_words_ctc_likelihood():
    frames = frames_of("b", {"a": 0.5, "e": 0.3, "o": 0.2}, "l", {"l": 0.6, "t": 0.4})
    found = dict(KnownWords(write_words("ball", "bal", "belt", "tool"), ALPHABET).search(frames))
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


def photographed(image, seed=0):
    """With grain, since an image without any is never respelled."""
    grain = np.random.default_rng(seed).normal(30, 4, (image.height, image.width, 1))
    return Image.fromarray((np.asarray(image) * 0.7 + grain).astype(np.uint8))


@pytest.mark.parametrize("font", ["DejaVuSerif", "DejaVuSans", "STIXGeneral"])
@pytest.mark.parametrize("text", ["RECIEVE", "Resturant", "seperate", "HOTEI", "QXZVBK", "Bürger"])
def test_clear_misspellings_are_read_as_written(text, font):
    assert read(draw(text, font=font))["text"] == text


@pytest.mark.parametrize("font", ["DejaVuSerif", "DejaVuSans", "STIXGeneral"])
@pytest.mark.parametrize("text", ["RECIEVE", "Resturant", "seperate", "QXZVBK", "Bürger"])
def test_sharp_photos_of_misspellings_are_read_as_written(text, font):
    assert read(photographed(draw(text, font=font)))["text"] == text


def test_look_alikes_on_a_screen_are_not_respelled(recognizer):
    words = "Offlce Famlly Onllne Servlce rnodern Tlme Pollce hcllo"
    images = [draw(word, size=size) for word in words.split() for size in (12, 15, 20)]
    unspelled = Recognizer(spelling=False).read_many(images)
    assert [one.text for one in recognizer.read_many(images)] == [one.text for one in unspelled]


def test_smudged_words_gain_and_the_option_turns_it_off():
    words = "apothecary haberdashery lantern upholstery patisserie locksmith veterinary chandelier"
    labels = []
    for word in words.split():
        image = draw(word)
        for shift in range(20, image.width - 30, 11):
            smudged = image.copy()
            box = shift, 0, shift + 20, image.height
            smudged.paste(image.filter(ImageFilter.GaussianBlur(5)).crop(box), box)
            photographed(smudged, shift).save(f"{len(labels)}.png")
            labels.append(f"{len(labels)}.png\t{word}\n")
    Path("gt.txt").write_text("".join(labels))
    on, off = (nrtr("eval", "-d", "gt.txt", *flag).rows[0] for flag in ([], ["--no-spelling"]))
    assert on["correct"] >= off["correct"] + 3
    assert (
        nrtr("recognize", ".", "--no-spelling").texts
        == nrtr("recognize", ".", "--pattern", ".*").texts
        != nrtr("recognize", ".").texts
    )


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

"""What the bundled weights read with default settings, as rates that any new ones must reach."""

import json
import textwrap
from itertools import product
from random import Random

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps
from rapidfuzz.distance import Levenshtein
from support import EXAMPLES, SENTENCE, draw, page_of, photographed

from nrtr_cli import PageReader, Recognizer
from nrtr_cli.alphabet import LATIN_CHARACTERS, UNKNOWN
from nrtr_cli.evaluation.pages import words_of
from nrtr_cli.synthesis.textures import Textures

FONTS = ("DejaVuSans", "DejaVuSerif", "DejaVuSansMono")
KINDS = {
    "words and codes": [
        "Bakery", "OPEN 24 HOURS", "21°C", "2031-11-08", "12:00pm", "(415) 555-0137", "Straße",
        "www.example.org/help", "000004023432", "SN-88K2-7741", "crème", "ATRWAYS", "77777777",
        "__main__", "MAX_LINE_LENGTH", "0x7fe3a2c4", "means (i) the", "if (a[2] != b) {", "a = b",
    ],
    "amounts": [
        "€12.50", "£7.99", "¥3,400", ".535", "- 5.19", "-18.58", "1.5 mg", "42.10-", "(1,200.00)",
        "4 512 870", "0.07%", "+3,25", "$19⁹⁵",
    ],
    "symbols": [
        "±0.05", "6¼", "2½", "≤ 40", "≥7.5", "12 × 8", "9 ÷ 3", "§ 14", "© 2031", "Harbour™",
        "Gate®", "• Exit", "40 m²", "₹250", "A → B", "«Bonjour»", "¿Dónde?",
    ],
    "languages": [
        "pociąg", "Łódź", "żółty", "příliš", "KŘIŽOVATKA", "değişik", "İZMİR", "București",
        "tűzoltó", "ąžuolas", "Rīgā", "đak",
    ],
}  # fmt: skip


def share(marks):
    return np.mean(list(marks))


def exact(recognizer, pairs):
    """Of (text, image) pairs, the share that is read as written."""
    texts, images = zip(*pairs, strict=True)
    return share(t == one.text for t, one in zip(texts, recognizer.read_many(images), strict=True))


def test_the_examples_read_as_labelled(recognizer):
    rows = list(map(json.loads, (EXAMPLES / "metadata.jsonl").read_text("utf-8").splitlines()))
    assert exact(recognizer, [(row["text"], EXAMPLES / row["file_name"]) for row in rows]) == 1


def test_the_alphabet_is_whole(recognizer):
    assert set(recognizer.config.alphabet) == set(LATIN_CHARACTERS)


@pytest.mark.parametrize("kind", KINDS)
def test_print_is_read_as_written_and_seldom_sure_when_wrong(recognizer, kind):
    cases = list(product(KINDS[kind], FONTS, (14, 32)))
    readings = list(recognizer.read_many(draw(t, font=f, size=s) for t, f, s in cases))
    pairs = [(text, one) for (text, _, _), one in zip(cases, readings, strict=True)]
    assert share(text == one.text for text, one in pairs) >= 0.9
    sure = [text.lower() == one.text.lower() for text, one in pairs if one.confidence >= 0.9]
    assert len(sure) >= 0.6 * len(pairs)
    assert share(sure) >= 0.97


@pytest.mark.parametrize(
    "text", [".535", "- 5.19", "±0.05", "6¼", "pociąg", "means (i) the", "1.5 mg", "-18.58"]
)
def test_marks_that_were_once_lost_with_confidence(recognizer, text):
    assert exact(recognizer, [(text, draw(text, font=font)) for font in FONTS]) == 1


def test_other_scripts_come_back_marked(recognizer):
    words = "банк Выход ЦЕНА улица Поезд είσοδος ΦΑΡΜΑΚΕΙΟ θάλασσα"
    readings = list(recognizer.read_many(draw(w, font=f) for w, f in product(words.split(), FONTS)))
    marked = [one for one in readings if UNKNOWN in one.text]
    assert len(marked) >= 0.9 * len(readings)
    assert all(one.confidence == 0 and "alphabet" in one.warning for one in marked)


def test_an_unlisted_name_is_not_doubted(recognizer):
    names = "Fennick Okonkwo Brzezinka Thandeka Vasquell Marrowby Quenby Hadvard"
    readings = recognizer.read_many(draw(n, font=f) for n, f in product(names.split(), FONTS))
    assert share(one.confidence >= 0.9 for one in readings) >= 0.85


def test_turned_text_is_read_and_its_angle_reported(recognizer):
    cases = list(product(["Harbour", "EXIT 42", "Departures", SENTENCE[:90]], (0, 90, 180, 270)))
    readings = recognizer.read_many(draw(t).rotate(angle, expand=True) for t, angle in cases)
    pairs = zip(cases, readings, strict=True)
    assert share(case == (one.text, one.angle) for case, one in pairs) >= 0.9


def test_a_tall_single_character_stays_upright(recognizer):
    images = {c: draw(c, font="DejaVuSans-Bold") for c in "1679ENZT"}
    assert (
        exact(recognizer, [(c, i.resize((i.width, 2 * i.width))) for c, i in images.items()]) > 0.85
    )


def test_stacked_letters(recognizer):
    words = ["HOTEL", "PARKING", "CINEMA", "BAKERY", "MUSEUM", "TRLU482913"]
    pairs = [
        (w, draw("\n".join(w), font=f))
        for w in words
        for f in ("DejaVuSansMono", "DejaVuSansMono-Bold")
    ]
    assert exact(recognizer, pairs) >= 0.8


def seven_segments(text):
    """Drawn otherwise than the synthesizer does."""
    lit = "abcdef bc abdeg abcdg bcfg acdfg acdefg abc abcdefg abcdfg"
    bars = {"a": (3, 0, 17, 3), "b": (17, 3, 20, 18), "c": (17, 21, 20, 36), "d": (3, 36, 17, 39)}
    bars |= {"e": (0, 21, 3, 36), "f": (0, 3, 3, 18), "g": (3, 18, 17, 21)}
    image, pen = Image.new("RGB", (30 * sum(map(str.isdigit, text)) + 10, 56), "black"), 10
    for character in text:
        boxes = (
            [(-7, 36, -4, 39)] if character == "." else map(bars.get, lit.split()[int(character)])
        )
        for left, top, right, bottom in boxes:
            ImageDraw.Draw(image).rectangle((pen + left, top + 8, pen + right, bottom + 8), "red")
        pen += 30 * character.isdigit()
    return image


def test_displays_keep_their_points_and_stay_upright(recognizer):
    values = ["3.3", "33.3", "7.7", "0.5", "12.45", "98.6", "4.20", "250", "6.9", "73.1"]
    assert exact(recognizer, [(value, seven_segments(value)) for value in values]) >= 0.9
    assert recognizer.read(seven_segments("3.3")).angle == 0


def test_lines_of_any_length_are_read_whole_and_with_confidence(recognizer):
    texts = [SENTENCE[:length].strip() for length in (30, 45, 55, 62, 70, 80, 121, 200)]
    pairs = [(text, draw(text, font=font)) for text, font in product(texts, FONTS)]
    assert exact(recognizer, pairs) >= 0.9
    assert share(one.confidence > 0.7 for one in recognizer.read_many(i for _, i in pairs)) >= 0.9


def test_long_runs_have_next_to_nothing_doubled_or_dropped(recognizer):
    number = "".join(Random(1).choices("0123456789000", k=150))
    for text in (number, "P<UTOSAMPLE<<ANNA<MARIA".ljust(44, "<")):
        read = recognizer.read(draw(text, font="DejaVuSansMono")).text
        assert Levenshtein.distance(read, text) <= 1


def test_a_wide_gap_is_one_space(recognizer):
    cases = product([("TOTAL", "42.60"), ("-", "5.19")], (6, 20, 70))
    pairs = [
        (" ".join(parts), draw((" " * gap).join(parts), font="DejaVuSansMono"))
        for parts, gap in cases
    ]
    assert exact(recognizer, pairs) >= 0.8


def test_small_text_in_a_large_photo(recognizer, tmp_path):
    page = Image.new("RGB", (4000, 3000), "white")
    page.paste(draw("Total -18.58", size=24), (900, 1200))
    page.save("photo.jpg")
    assert exact(recognizer, [("Total -18.58", image) for image in (page, "photo.jpg")]) == 1


def test_buttons_and_outlined_cells(recognizer):
    pairs = []
    for fill, (width, page) in product(["navy", "white"], [(130, 5), (300, 0), (300, 5)]):
        screen = Image.new("RGB", (width + 2 * page, 40 + 2 * page), "white")
        box = page, page, page + width - 1, page + 39
        ImageDraw.Draw(screen).rounded_rectangle(box, 7, fill, "navy")
        label = draw("Sign out", "navy" if fill == "white" else "white", fill, size=15, margin=1)
        screen.paste(label, ((screen.width - label.width) // 2, page + 13))
        pairs.append(("Sign out", screen))
    pairs += [(t, ImageOps.expand(draw(t, margin=40), 1, "black")) for t in (".7", "- 3.41", "12")]
    assert exact(recognizer, pairs) >= 0.85


def test_crops_without_text_are_empty(recognizer):
    rng, textures = Random(0), Textures(None)
    flat = [
        np.full((rng.randint(8, 300), rng.randint(8, 600)), v, np.uint8) for v in range(0, 256, 15)
    ]
    clouds = [textures.photo(rng, (40, rng.randint(30, 200))) for _ in range(100)]
    assert exact(recognizer, [("", image) for image in flat]) == 1
    assert exact(recognizer, [("", image) for image in clouds]) >= 0.95


def test_the_lines_of_a_sign_a_paragraph_or_a_picture_are_joined(recognizer):
    cloud = Textures(None).photo(Random(3), (600, 800))
    picture = Image.fromarray((128 + 40 * cloud).clip(0, 255).astype(np.uint8))
    for text, place in (("Harbour", (100, 80)), ("Gate 4", (600, 300)), ("Exit", (250, 500))):
        picture.paste(draw(text, size=14), place)
    lines = [SENTENCE[5 * i : 5 * i + 30].strip() for i in range(6)]
    blocks = [
        ["NO", "PARKING"],
        ["Gate", "12"],
        ["DO NOT", "ENTER"],
        ["Lot", "B4471"],
        *(lines[:n] for n in (2, 3, 6)),
    ]
    pairs = [
        (" ".join(b), draw("\n".join(b), font=font, margin=8)) for b, font in product(blocks, FONTS)
    ]
    assert exact(recognizer, [("Harbour Gate 4 Exit", picture), *pairs]) >= 0.85


def test_slanted_lines_are_straightened(recognizer):
    pairs = []
    for length, angle in product((25, 45, 80), (4, -8, 15, -30)):
        line = draw(text := SENTENCE[:length].strip(), size=18)
        slanted = line.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
        pairs += [(text, slanted), (text, photographed(slanted))]
    assert exact(recognizer, pairs) >= 0.8
    assert "slanted" in recognizer.read(pairs[-4][1].reduce(2), allow="a-z ").warning


def test_clear_misspellings_are_read_as_written(recognizer):
    texts = ["RECIEVE", "Resturant", "seperate", "QXZVBK", "Bürger"]
    fonts = ["DejaVuSerif", "DejaVuSans", "STIXGeneral"]
    pairs = [(text, draw(text, font=font)) for text, font in product(texts, fonts)]
    pairs += [(text, photographed(image)) for text, image in pairs]
    pairs += [("HOTEI", draw("HOTEI", font=font)) for font in fonts]
    assert exact(recognizer, pairs) >= 0.96


def test_known_words_mend_smudged_ones(recognizer):
    words = "apothecary haberdashery lantern upholstery patisserie locksmith veterinary chandelier"
    pairs = []
    for word in words.split():
        image = draw(word)
        for shift in range(20, image.width - 30, 11):
            smudged, box = image.copy(), (shift, 0, shift + 20, image.height)
            smudged.paste(image.filter(ImageFilter.GaussianBlur(5)).crop(box), box)
            pairs.append((word, photographed(smudged, shift)))
    assert exact(recognizer, pairs) > exact(Recognizer(spelling=False), pairs)


def page_errors(page_reader, pairs):
    """Of (text, image) pairs, the share of characters that is wrong on the worst page."""
    texts, images = zip(*pairs, strict=True)
    pages = zip(texts, page_reader.read_many(images), strict=True)
    return max(Levenshtein.distance(text, page.text) / len(text) for text, page in pages)


def two_columns():
    lines = textwrap.wrap(" ".join([SENTENCE] * 4), 42)[:18]
    heading = "News from the harbour and the northern towns"
    texts = [(40 + 480 * (n // 9), 110 + 27 * (n % 9), 19, line) for n, line in enumerate(lines)]
    text = "\n\n".join([heading, "\n".join(lines[:9]), "\n".join(lines[9:])])
    return text, page_of((1000, 420), [(120, 30, 30, heading), *texts], "DejaVuSerif")[0]


@pytest.mark.parametrize("angle", [0, 90, 180, 270, 3, -8, 93])
def test_columns_are_read_in_turn_under_their_heading_at_any_angle(page_reader, angle):
    text, page = two_columns()
    turned = page.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    assert page_errors(page_reader, [(text, turned)]) <= 0.01
    assert page_reader.read(turned).angle == 90 * round(angle / 90)


def test_a_tables_rows_stay_together_and_lone_digits_are_found(page_reader):
    rows = [("Item", "Count", "Price"), ("Green tea", "1", "4.50"), ("Almond cake", "7", "12.25")]
    rows += [("Lemonade", "3", "-0.75"), ("Walnut bread", "2", "103.00")]
    texts = [
        (x, 30 + 34 * n, 18, cell)
        for n, row in enumerate(rows)
        for x, cell in zip((30, 300, 480), row, strict=True)
    ]
    text = "\n".join(map(" ".join, rows))
    assert page_errors(page_reader, [(text, page_of((620, 240), texts)[0])]) <= 0.02


def test_signs_that_stand_apart_stay_with_their_amounts(page_reader):
    cells = ["-    5.19", "708.75   -", "-  12.00", "+     3.40", "41.80", "-      0.07"]
    texts = [
        (x, 30 + 36 * n, 18, part)
        for n, cell in enumerate(cells)
        for x, part in ((30, "Balance"), (260, cell))
    ]
    expected = [" ".join(["Balance", *cell.split()]) for cell in cells]
    pages = page_reader.read_many(page_of((480, 280), texts, font)[0] for font in FONTS)
    rows = [pair for page in pages for pair in zip(expected, page.lines, strict=True)]
    assert share(text == line.text for text, line in rows) >= 0.9


@pytest.mark.parametrize(
    ("size", "height", "text"),
    [
        ((1920, 1080), 10, "Open the settings of this window"),
        ((4960, 7016), 90, "Open the settings of this window"),
        ((1200, 800), 330, "STOP"),
        ((700, 9000), 14, "Open the settings of this window"),
        ((900, 150), 110, "Hello world"),
        ((230, 40), 14, "Save all changes"),
    ],
)
def test_one_setting_suits_any_size(page_reader, size, height, text):
    tops = range(size[1] // 5, size[1] - 2 * height, max(3 * height, size[1] // 4))[
        : 1 + 2 * (height < 99)
    ] or [8]
    page, _ = page_of(size, [(size[0] // 8, top, height, text) for top in tops])
    read = " ".join(page_reader.read(page).text.split())
    assert Levenshtein.normalized_distance(read, " ".join([text] * len(tops))) <= 0.03


def test_slanted_and_curved_lines(page_reader):
    flat = np.asarray(page_of((700, 400), [(90, 230, 44, "Northern Harbour Ferry")])[0])
    rows, columns = np.indices(flat.shape[:2], np.float32)
    arched = cv2.remap(
        flat,
        columns,
        rows + 90 - (columns - 350) ** 2 / 700,
        cv2.INTER_LINEAR,
        None,
        cv2.BORDER_REPLICATE,
    )
    slanted = Image.fromarray(flat).rotate(25, Image.Resampling.BICUBIC, fillcolor="white")
    assert (
        page_errors(page_reader, [("Northern Harbour Ferry", one) for one in (arched, slanted)])
        <= 0.05
    )


def test_dust_and_typed_rules_are_no_text(page_reader):
    rows = ["Corner Bakery", "=" * 30, "Rye bread 4.50", "-" * 48, "Total 4.50"]
    page = np.array(
        page_of((900, 1200), [(200, 300 + 40 * n, 20, r) for n, r in enumerate(rows)])[0]
    )
    for y, x, down, across in np.random.default_rng(0).integers(1, (1200, 900, 5, 4), (150, 4)):
        if not 280 < y < 510:
            page[y : y + down, x : x + across] = 40
    assert words_of(page_reader.read(page).text) == words_of(" ".join(rows))


def test_spelling_parts_no_name_in_code(page_reader):
    names = product(["getValue", "readLine", "addUser", "getvalue"], (11, 20, 44))
    images = [draw(name, size=size, margin=60, font="STIXGeneral") for name, size in names]
    spelled, seen = (
        [page.text for page in reader.read_many(images)]
        for reader in (page_reader, PageReader(spelling=False))
    )
    assert spelled == seen
    assert share(" " not in text for text in spelled) >= 0.9


def test_pictures_without_text_give_none(page_reader):
    rng, textures = Random(0), Textures(None)
    clouds = [(128 + 40 * textures.photo(rng, (400, 500))).clip(0, 255) for _ in range(20)]
    assert share(not page.text for page in page_reader.read_many(clouds)) >= 0.9

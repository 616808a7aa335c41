"""`nrtr read`, and pages in Python and in `eval`."""

import dataclasses
import json
import pickle
from itertools import count, islice
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pypdf
import pytest
from PIL import Image
from support import draw, nrtr, on_terminal, page_of, photographed, write_pages

from nrtr_cli import ImageError, Page, PageReader, Word
from nrtr_cli.evaluation.pages import words_of
from nrtr_cli.pages.detection import Piece, best_views, find_views
from nrtr_cli.pages.order import Box, blocks_of
from nrtr_cli.pages.phrases import Phrase
from nrtr_cli.pages.rereading import with_whole_words
from nrtr_cli.pages.strips import Strip
from nrtr_cli.pages.views import likeliest_views

NOTICE = [(30, 20, 24, "Harbour Street"), (30, 52, 24, "North Gate"), (30, 150, 24, "Exit 42")]
TEXT = "Harbour Street\nNorth Gate\n\nExit 42"


@pytest.fixture
def notice():
    page_of((320, 220), NOTICE)[0].save("notice.png")
    return "notice.png"


def write_document(name, texts):
    first, *rest = (page_of((300, 90), [(20, 25, 28, text)])[0] for text in texts)
    first.save(name, save_all=True, append_images=rest, resolution=150)
    return name


def test_plain_text_has_blank_lines_between_blocks_and_form_feeds_between_pages(notice):
    result = nrtr("read", notice, write_document("two.pdf", ["Gate", "Dock"]))
    assert result == (0, f"{TEXT}\n\fGate\n\fDock\n", "")


@pytest.mark.parametrize("angle", [0, 90, 180, 270])
def test_quads_go_clockwise_from_the_texts_top_left(angle):
    page, regions = page_of((320, 220), NOTICE)
    page.rotate(angle, expand=True).save("turned.png")
    (row,) = nrtr("read", "turned.png", "--json").rows
    assert list(row) == ["file", "page", "width", "height", "angle", "text", "lines"]
    assert (row["page"], row["angle"], row["text"]) == (1, angle, TEXT)
    assert [line["block"] for line in row["lines"]] == [0, 0, 1]
    for line, region in zip(row["lines"], regions, strict=True):
        corners, size = np.array(region["points"]), page.size
        for _ in range(angle // 90):
            corners, size = np.column_stack([corners[:, 1], size[0] - corners[:, 0]]), size[::-1]
        first, last = line["words"]
        assert f"{first['text']} {last['text']}" == line["text"]
        assert abs(line["quad"] - corners).max() < 12
        assert abs([first["quad"][0], last["quad"][2]] - corners[[0, 2]]).max() < 12
        assert first["confidence"] * last["confidence"] == pytest.approx(
            line["confidence"], abs=1e-3
        )
    assert (row["width"], row["height"]) == size


@pytest.mark.parametrize("name", ["many.pdf", "many.tiff"])
def test_pages_are_chosen_by_ranges(name):
    write_document(name, [f"Gate {number}" for number in range(11, 18)])
    rows = nrtr("read", name, "--pages", "6-,1-2,4", "--json").rows
    assert [(row["page"], row["text"]) for row in rows] == [
        (n, f"Gate 1{n}") for n in (1, 2, 4, 6, 7)
    ]
    assert rows[0].get("dpi") == (300 if name.endswith("pdf") else None)
    assert "the file has 7" in nrtr("read", name, "--pages", "9").err


@pytest.mark.parametrize("pages", ["0", "3-1", "a", "", "1,,2"])
def test_wrong_ranges_are_wrong_usage(notice, pages):
    assert nrtr("read", notice, "--pages", pages)[:2] == (2, "")


def test_folders_lists_and_standard_input(notice):
    Path("in").mkdir()
    content = Path(write_document("in/a.pdf", ["Gate"])).read_bytes()
    assert nrtr("read", "in").out == nrtr("read", "-", stdin=content).out == "Gate\n"
    rows = [{"file": notice, "id": 7, "text": "mine"}, {"file": notice, "box": [0, 0, 9, 9]}]
    kept, refused = nrtr(
        "read", "--json", "--files-from", "-", stdin="\n".join(map(json.dumps, rows))
    ).rows
    assert (kept["id"], kept["input_text"], kept["text"]) == (7, "mine", TEXT)
    assert "recognize" in refused["error"]


def test_bad_documents_get_error_rows_and_the_rest_go_on(notice):
    writer = pypdf.PdfWriter()
    writer.add_blank_page(14_000, 14_000)
    writer.append(write_document("sound.pdf", ["Gate"]))
    writer.write("vast.pdf")
    writer.encrypt("secret", algorithm="RC4-128")
    writer.write("locked.pdf")
    Path("cut.pdf").write_bytes(b"%PDF-1.7\n1 0 obj")
    result = nrtr("read", "locked.pdf", "cut.pdf", "missing.pdf", "vast.pdf", notice, "--json")
    assert (result.code, result.texts[4:]) == (1, ["Gate", TEXT])
    for row, cause in zip(
        result.rows, ["password", "damaged", "no such file", "too large"], strict=False
    ):
        assert cause in row["error"]
    plain = nrtr("read", "vast.pdf")
    assert (plain.out, plain.err.startswith("vast.pdf, page 1: ")) == ("\fGate\n", True)


def test_a_terminal_gets_a_heading_for_each_of_several_files_and_progress(notice):
    write_document("\x1b[31m.pdf", ["Gate"] * 3)
    shown = on_terminal("read", notice, "\x1b[31m.pdf")
    for part in ("==> notice.png <==", r"==> \x1b[31m.pdf <==", "/4"):
        assert part in shown
    assert "==>" not in on_terminal("read", notice)


def test_a_file_without_a_command_is_told_which_to_use(notice):
    result = nrtr(notice)
    assert (result.code, "nrtr read notice.png" in result.err) == (2, True)


def test_recognize_sends_a_pdf_to_read():
    assert "nrtr read" in nrtr("recognize", write_document("a.pdf", ["Gate"])).rows[0]["error"]


def test_python_gives_the_commands_result(page_reader, notice):
    (row,), image = nrtr("read", notice, "--json").rows, Image.open(notice)
    (page,) = set(
        page_reader.read_many([notice, Path(notice).read_bytes(), image, np.asarray(image)])
    )
    assert json.loads(json.dumps(dataclasses.asdict(page))) | {"file": notice} == row | {
        "dpi": None
    }
    assert pickle.loads(pickle.dumps(page_reader)).read(notice) == page


def test_an_opened_image_is_read_at_its_page_or_the_one_named(page_reader):
    image = Image.open(write_document("two.tiff", ["Gate", "Dock"]))
    assert [page_reader.read(image, page).text for page in (2, None)] == ["Dock", "Gate"]


def test_a_pdf_is_told_by_its_content():
    content = Path(write_document("a.pdf", ["Gate"])).read_bytes()
    assert (
        nrtr("read", "-", stdin=b"Content-Type: application/pdf\r\n\r\n" + content).out == "Gate\n"
    )
    Path("a.pdf").write_text("<html>Not found</html>")
    assert "not a PDF" in nrtr("read", "a.pdf").err


def test_python_reads_one_page_of_several_and_many_lazily(page_reader, notice):
    write_document("two.pdf", ["Gate", "Dock"])
    assert page_reader.read("two.pdf", page=2).text == "Dock"
    with pytest.raises(ImageError, match="several pages"):
        page_reader.read("two.pdf")
    results = page_reader.read_many(["missing.png", "two.pdf"], pages=[2])
    assert list(map(type, results)) == [ImageError, Page]
    taken = count()
    assert len(list(islice(PageReader(workers=2).read_many(notice for _ in taken), 2))) == 2
    assert next(taken) < 12


@pytest.mark.parametrize("shape", [(1, 1), (3, 5000), (5000, 3), (33, 47, 4)])
def test_an_image_of_any_shape_is_a_page(page_reader, shape):
    page = page_reader.read(np.random.default_rng(0).integers(0, 255, shape, np.uint8))
    assert (page.height, page.width) == shape[:2]


def test_a_recognizer_is_no_detector(notice):
    assert "holds a recognizer" in nrtr("read", notice, "--detector", "nrtr-en").err
    assert "holds a detector" in nrtr("read", notice, "--model", "nrtr-detector").err


def order_of(*spans):
    """Each span is (left, right, y) of a piece of text ten high."""
    boxes = [Box(n, left, right, y, y, 10) for n, (left, right, y) in enumerate(spans)]
    return [[[box.number for box in line] for line in block] for block in blocks_of(boxes)]


def test_three_columns_between_a_heading_and_a_footer():
    columns = [(x, x + 180, y) for x in (0, 200, 400) for y in (40, 53, 66, 79)]
    blocks = order_of(*columns, (100, 480, 10), (0, 580, 110))
    assert blocks == [[[12]], *([[n] for n in range(i, i + 4)] for i in (0, 4, 8)), [[13]]]


def test_long_items_keep_their_prices():
    spans = [span for y in range(0, 78, 13) for span in ((0, 180, y), (260, 300, y))]
    assert order_of(*spans) == [[[n, n + 1] for n in range(0, 12, 2)]]


def test_words_are_counted_as_the_metric_defines():
    assert words_of("Har-\n bour, A- B -- l'été 3.50") == ["harbour", "a", "b", "lt", "350"]


def test_eval_scores_pages_and_shows_their_errors():
    page, regions = page_of((320, 220), NOTICE)
    regions[1]["text"], regions[2]["text"] = "<b>South Gate", None
    write_pages("own", [(page, regions)])
    (row,) = nrtr("eval", "-d", "own", "--report", "report.html", "--predictions", "rows").rows
    assert row.items() >= {"count": 1, "words": 4, "word_f1": 75}.items()
    assert json.loads(Path("rows").read_text())["invented"] == ["north"]
    report = Path("report.html").read_text()
    for part in ("missed: &lt;b&gt;South Gate", "invented: North", "data:image/jpeg"):
        assert part in report
    assert nrtr("eval", "-d", "own", "--report", "report.html", "--predictions", "rows").code == 0
    assert nrtr("eval", "-d", "own", "--lexicon", "50").code == 2


def test_a_sure_photo_is_read_once(monkeypatch, page_reader):
    monkeypatch.setattr("nrtr_cli.pages.pipeline.likeliest_views", Mock(side_effect=AssertionError))
    assert page_reader.read(photographed(draw("Harbour", margin=60))).text == "Harbour"


def view(text, confidence, scale, right=200, y=50, score=0.7, is_clean=False):
    """Of a word 30 pixels high that starts at 20."""
    outline = np.array([(28, y - 6), (right - 8, y - 6), (right - 8, y + 6), (28, y + 6)], float)
    strip = Strip(np.array([(20, y), (right, y)], float), 30)
    words = [Word(word, confidence, ((0, 0),) * 4) for word in text.split()]
    return Phrase(Piece(outline, 30, score, scale), strip, confidence, words, True, is_clean, 1)


def kept_of(*views):
    return [one.text for one in likeliest_views(views, None, (200, 300)) if one.is_text]


def test_of_two_views_only_the_more_legible_stays():
    assert kept_of(view("arbou", 0.5, 1), view("Harbour", 0.95, 0.5)) == ["Harbour"]


def test_a_surer_part_of_a_word_loses_to_the_whole():
    assert kept_of(view("HARB", 0.97, 1, right=130), view("HARBOUR", 0.9, 0.5)) == ["HARBOUR"]


def test_two_views_that_agree_outvote_a_surer_one():
    views = view("Harbonr", 0.8, 1), view("Harbour", 0.7, 0.5), view("Harbour", 0.6, 1.6)
    assert kept_of(*views) == ["Harbour"]


def test_a_doubtful_scrap_stays_only_if_it_is_clean_or_surely_found():
    assert kept_of(view("l", 0.7, 1), view("", 0.9, 0.5), view("Pier", 0.99, 1, y=120)) == ["Pier"]
    assert kept_of(view("1", 0.7, 1, is_clean=True)) == ["1"]
    assert kept_of(view("Rarbnur", 0.01, 1, score=0.8)) == ["Rarbnur"]
    assert kept_of(view("", 0.9, 1)) == []


@pytest.mark.parametrize(("text", "parts"), [("HARBOUR", 2), ("HARBOUR", 3), ("OLD PIER", 2)])
def test_a_word_that_the_detector_breaks_is_read_whole(monkeypatch, page_reader, text, parts):
    def broken(network, pixels):
        (piece,) = best_views(find_views(network, pixels), pixels.shape)
        edges = np.linspace(piece.outline[:, 0].min(), piece.outline[:, 0].max(), parts + 1)
        return [
            piece._replace(outline=piece.outline[abs(piece.outline[:, 0] - middle) < reach])
            for middle, reach in zip(
                edges[:-1] + np.diff(edges) / 2, np.diff(edges) / 2 - 8, strict=True
            )
        ]

    monkeypatch.setattr("nrtr_cli.pages.pipeline.find_views", broken)
    monkeypatch.setattr("nrtr_cli.pages.rereading.find_other_views", lambda *_: [])
    assert page_reader.read(draw(text, size=60, margin=80)).text == text


@pytest.mark.parametrize(
    ("first", "second", "whole", "expected"),
    [
        (("ROUND", 0.99), ("TRIP", 0.98), ("ROUNDTRIP", 0.89), ["ROUND", "TRIP"]),
        (("WAI", 0.75), ("KER", 0.65), ("WALKER", 0.94), ["WALKER"]),
        (("S", 0.99), ("ANFORD", 0.99), ("SANFORD", 0.83), ["SANFORD"]),
    ],
)
def test_touching_words_stay_apart_if_they_are_surer_so(first, second, whole, expected):
    before, after = view(*first, 1, right=110), view(*second, 1)
    after = after._replace(strip=Strip(np.array([(105.0, 50), (200, 50)]), 30))
    reader = Mock(read_pieces=lambda *_: [view(*whole, 1)])
    phrases = with_whole_words(reader, [before, after], np.array([1.0, 0]))
    assert [phrase.text for phrase in phrases] == expected

"""hOCR, TSV and drawings, each checked by a reader that is not ours."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from lxml import etree
from PIL import Image
from pytesseract.pytesseract import file_to_dict
from support import EXAMPLES, nrtr, page_of

from nrtr_cli import Line, Page, Word
from nrtr_cli.formats.drawing import draw_lines
from nrtr_cli.formats.layout import TsvWriter

NOTICE = [(40, 20, 24, "Harbour Street"), (40, 52, 24, "Fish & <b>Chips"), (40, 150, 24, "Exit 42")]
WORDS = ["Harbour", "Street", "Fish", "&", "<b>Chips", "Exit", "42"]


@pytest.fixture
def notice():
    page_of((340, 220), NOTICE)[0].save("notice.png")
    return "notice.png"


def hocr_tool(name, document):
    Path("page.hocr").write_text(document, "utf-8")
    command = [sys.executable, Path(sys.executable).with_name(name), "page.hocr"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


def of_class(tree, name):
    return tree.findall(f".//*[@class='{name}']")


def boxes_in(row):
    quads = np.array([word["quad"] for line in row["lines"] for word in line["words"]])
    return np.hstack([quads.min(1), quads.max(1)]).tolist()


def test_hocr_passes_a_public_checker_and_holds_the_result(notice):
    result, (row,) = nrtr("read", notice, "-f", "hocr"), nrtr("read", notice, "--json").rows
    verdicts = hocr_tool("hocr-check", result.out)
    assert "ok 3" in verdicts and "not ok" not in verdicts
    assert hocr_tool("hocr-lines", result.out).splitlines() == [text for *_, text in NOTICE]
    tree = etree.fromstring(result.out.encode())
    assert tree.tag == "{http://www.w3.org/1999/xhtml}html"
    assert [len(of_class(area, "ocr_line")) for area in of_class(tree, "ocr_carea")] == [2, 1]
    confidences = [word["confidence"] for line in row["lines"] for word in line["words"]]
    assert [word.get("title") for word in of_class(tree, "ocrx_word")] == [
        "bbox {} {} {} {}; x_wconf {}".format(*box, round(100 * confidence))
        for box, confidence in zip(boxes_in(row), confidences, strict=True)
    ]


def test_the_lines_of_close_print_do_not_overlap():
    document = nrtr("read", EXAMPLES / "pages/scan.tiff", "--pages", "1", "-f", "hocr").out
    assert "not ok" not in hocr_tool("hocr-check", document)


def test_hocr_keeps_any_name_as_text_and_a_page_for_what_cannot_be_read(notice):
    name = os.fsdecode(b'"><script>; bbox 1 \x1b\xff.png')
    Image.open(notice).rotate(90, expand=True).save(name)
    result = nrtr("read", "missing.png", name, "--format", "hocr")
    assert (result.code, result.err.startswith("missing.png: no such file")) == (1, True)
    tree = etree.fromstring(result.out.encode())
    assert [page.get("title") for page in of_class(tree, "ocr_page")] == [
        'bbox 0 0 0 0; image "missing.png"; ppageno 0',
        'bbox 0 0 220 340; image "%22><script>%3B bbox 1 %1B%FF.png"; ppageno 1',
    ]
    angle = of_class(tree, "ocr_line")[0].get("title").partition("; textangle ")[2]
    assert abs(int(angle) - 90) < 3


def test_tsv_is_read_as_tesseracts_is(notice):
    result = nrtr("read", notice, "missing.png", notice, "--format", "tsv")
    table, (row,) = file_to_dict(result.out, "\t", -1), nrtr("read", notice, "--json").rows
    columns = "level page_num block_num par_num line_num word_num left top width height conf text"
    assert (result.code, list(table)) == (1, columns.split())
    rows = list(zip(*table.values(), strict=True))
    assert rows[0] == (1, 1, 0, 0, 0, 0, 0, 0, 340, 220, -1, "")
    assert [one[:6] for one in rows[1:5]] == [
        (2, 1, 1, 0, 0, 0),
        (3, 1, 1, 1, 0, 0),
        (4, 1, 1, 1, 1, 0),
        (5, 1, 1, 1, 1, 1),
    ]
    assert [one[1] for one in rows if one[0] == 1] == [1, 2, 3]
    words = [one for one in rows if one[:2] == (5, 3)]
    assert [one[-1] for one in words] == WORDS
    assert [[x, y, x + w, y + h] for *_, x, y, w, h, _, _ in words] == boxes_in(row)
    assert words[-1][2:6] == (2, 1, 1, 2) and 50 < words[-1][-2] <= 100


def test_tsv_holds_no_formula(capsys):
    quad = ((0, 0), (9, 0), (9, 9), (0, 9))
    words = tuple(Word(text, 1, quad) for text in ("=SUM(A1)", '"=cmd"', "-12.50", "="))
    TsvWriter().write({}, Page(1, 9, 9, 0, "", (Line("", 1, quad, 0, words),)))
    cells = file_to_dict(capsys.readouterr().out, "\t", -1)["text"]
    assert cells[4:] == ["'=SUM(A1)", '\'"=cmd"', "-12.50", "="]


def test_one_format_at_a_time(notice):
    assert nrtr("read", notice, "--json", "-f", "tsv").code == 2
    assert nrtr("read", notice, "-f", "jsonl") == nrtr("read", notice, "--json")


def test_lines_are_outlined_in_the_colour_of_their_confidence_and_numbered():
    quads = [((60, y), (200, y), (200, y + 20), (60, y + 20)) for y in (20, 60, 100)]
    lines = tuple(Line("", c, quad, 0, ()) for c, quad in zip((0.95, 0.7, 0.2), quads, strict=True))
    drawn = draw_lines(np.full((140, 240), 128, np.uint8), Page(1, 240, 140, 0, "", lines))
    blue, orange, red = (drawn.getpixel((130, y)) for y in (20, 60, 100))
    assert np.argmax(blue) == 2 and orange[0] > orange[1] > 100 and red[0] > 4 * red[1]
    assert drawn.getpixel((130, 30)) == (128, 128, 128)
    Image.fromarray(np.asarray(drawn)[63:77, 49:59]).save("number.png")
    assert nrtr("recognize", "number.png").texts == ["2"]


def test_each_page_gets_a_drawing_of_its_own_name(notice):
    Path("other").mkdir()
    Image.open(notice).save("other/Notice.jpg")
    Image.open(notice).save("two.tiff", save_all=True, append_images=[Image.new("L", (50, 40))])
    result = nrtr("read", notice, "other", "two.tiff", "--draw", "new/drawn")
    assert (result.code, result.out.count("Harbour")) == (0, 3)
    sizes = {path.name: Image.open(path).size for path in Path("new/drawn").iterdir()}
    assert sizes == {
        "notice.lines.png": (340, 220),
        "Notice.lines-2.png": (340, 220),
        "two-p1.lines.png": (340, 220),
        "two-p2.lines.png": (50, 40),
    }


def test_drawings_are_not_read_again_and_replace_nothing_unasked(notice):
    assert nrtr("read", ".", "--draw", "seen").code == 0
    again = nrtr("read", ".", "--draw", "seen")
    assert (again.code, "add --overwrite" in again.err) == (1, True)
    assert nrtr("read", ".", "--draw", "seen", "--overwrite").out.count("Harbour") == 1
    drawing = Path("seen/notice.lines.png")
    drawing.write_bytes(content := Path(notice).read_bytes())
    listed = "\n".join([notice, *["missing.png"] * 12, str(drawing)])
    refused = nrtr("read", "--files-from", "-", "--draw", "seen", "--overwrite", stdin=listed)
    assert ("overwrite an input" in refused.err, drawing.read_bytes()) == (True, content)

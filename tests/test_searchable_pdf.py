"""`nrtr read --pdf`, checked with pypdf, pdfminer and PDFium."""

import io
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pikepdf
import pypdf
import pypdfium2
import pytest
from pdfminer.high_level import extract_text
from PIL import ExifTags, Image, ImageCms, ImageOps
from pypdf.annotations import Link
from support import EXAMPLES, nrtr, nrtr_process, page_of

from nrtr_cli import Line, Page, Word
from nrtr_cli.alphabet import LATIN_CHARACTERS
from nrtr_cli.formats import searchable
from nrtr_cli.formats.searchable import SearchablePdf
from nrtr_cli.images.documents import sheets_of

PLACES = {"Harbour": (30, 20), "Street": (160, 20), "Łódź": (30, 110), "£42.50": (130, 110)}
WORDS = list(PLACES)


def notice():
    return page_of((320, 200), [(x, y, 28, word) for word, (x, y) in PLACES.items()])[0]


def scan(name, *texts):
    first, *rest = (page_of((300, 90), [(20, 25, 28, text)])[0] for text in texts)
    first.save(name, save_all=True, append_images=rest, resolution=150)
    return name


def texts_of(name="out.pdf"):
    return [page.extract_text().split() for page in pypdf.PdfReader(name).pages]


def rendered(name, size=None, index=0):
    page = pypdfium2.PdfDocument(name)[index]
    width, height = size or (round(2 * side) for side in page.get_size())
    bitmap = pypdfium2.PdfBitmap.new_native(width, height, pypdfium2.raw.FPDFBitmap_BGR)
    bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
    pypdfium2.raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, 0)
    return np.asarray(bitmap.to_pil()).astype(int)


def make(*arguments, code=0):
    result = nrtr("read", *arguments, "--pdf", "out.pdf")
    assert result.code == code, result.err
    assert pikepdf.open("out.pdf").check_pdf_syntax() == []
    return result


def assert_words_lie_on_the_ink(size):
    """The words' boxes hold nearly all of the ink, and each holds some."""
    ink, page = rendered("out.pdf", size).mean(2) < 128, pypdfium2.PdfDocument("out.pdf")[0]
    text, place = page.get_textpage(), pypdfium2.PdfPosConv(page, (0, 0, *size, 0)).to_bitmap
    covered = np.zeros_like(ink)
    for word in WORDS:
        start, count = text.search(word).get_next()
        boxes = [text.get_charbox(index, loose=True) for index in range(start, start + count)]
        points = np.array([place(*corner) for box in boxes for corner in (box[:2], box[2:])])
        (left, top), (right, bottom) = points.min(0).clip(0), points.max(0)
        assert ink[top:bottom, left:right].mean() > 0.08
        covered[top:bottom, left:right] = True
    assert covered[ink].mean() > 0.95


@pytest.mark.parametrize("angle", [0, 90, 180, 270, 4, -8, 93])
def test_words_lie_on_the_printed_ones(angle):
    image = notice().rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    image.save("a.png")
    assert make("a.png").out.split() == WORDS
    assert texts_of() == [WORDS]
    assert_words_lie_on_the_ink(image.size)


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_pdfs_own_page_is_kept_whatever_its_boxes_and_state(rotation):
    ImageOps.expand(notice(), 40, "black").rotate(rotation, expand=True).save("plain.pdf")
    with pikepdf.open("plain.pdf") as pdf:
        (page,) = pdf.pages
        page.Rotate, page.CropBox = rotation, [40, 40, *(side - 40 for side in page.MediaBox[2:])]
        page.contents_add(b"Q 3 0 0 3 50 50 cm q")
        (stored,) = (image.read_raw_bytes() for image in page.Resources.XObject.values())
        pdf.save("a.pdf")
    make("a.pdf")
    assert stored in Path("out.pdf").read_bytes()
    assert (rendered("out.pdf") == rendered("a.pdf")).all()
    assert_words_lie_on_the_ink((320, 200))


def coloured():
    image = notice()
    image.paste("#d04010", (250, 100, 300, 180))
    return image


def half_clear():
    image = coloured().convert("RGBA")
    image.paste((0, 0, 255, 90), (0, 170, 100, 200))
    return image


KINDS = {
    "rgb.png": (coloured, {}),
    "palette.png": (lambda: coloured().quantize(16), {"bits": 4}),
    "grey.png": (lambda: notice().convert("L"), {}),
    "bits.png": (lambda: notice().convert("1"), {}),
    "alpha.png": (half_clear, {}),
    "keyed.gif": (lambda: coloured().quantize(16), {"transparency": 0}),
    "fax.tiff": (lambda: notice().convert("1"), {"compression": "group4"}),
    "lossy.webp": (coloured, {}),
    "cmyk.jpg": (lambda: coloured().convert("CMYK"), {"quality": 95}),
    "profiled.jpg": (
        coloured,
        {"icc_profile": ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()},
    ),
}


@pytest.mark.parametrize("name", KINDS)
def test_an_image_looks_as_it_did(name):
    draw, options = KINDS[name]
    draw().save(name, **options)
    make(name)
    shown = Image.open(name).convert("RGBA")
    on_paper = np.asarray(Image.alpha_composite(Image.new("RGBA", shown.size, "white"), shown))
    error = abs(rendered("out.pdf", shown.size) - on_paper[..., :3])
    # Each program has its own way from inks to light.
    assert error.mean() < 6 if "cmyk" in name else error.max() <= 2


def test_a_phones_photo():
    assert make(Path(__file__).with_name("harbour.heic")).out.split() == texts_of()[0] != []


def test_sixteen_bits_are_kept():
    Image.fromarray(np.asarray(notice().convert("L")).astype(np.uint16) * 257).save("deep.tiff")
    make("deep.tiff")
    assert abs(rendered("out.pdf", (320, 200)) - np.asarray(notice())).max() <= 1


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_jpeg_is_turned_without_being_encoded_again(orientation):
    exif, stored = Image.Exif(), coloured()
    exif[ExifTags.Base.Orientation] = {6: 8, 8: 6}.get(orientation, orientation)
    stored.info["exif"] = exif.tobytes()
    exif[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(stored).convert("RGB").save("a.jpg", exif=exif, quality=95)
    make("a.jpg")
    assert Path("a.jpg").read_bytes() in Path("out.pdf").read_bytes()
    shown = np.asarray(ImageOps.exif_transpose(Image.open("a.jpg")))
    assert abs(rendered("out.pdf", (320, 200)) - shown).mean() < 1
    assert texts_of() == [WORDS]


def test_a_photos_place_and_video_are_left_out():
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSMapDatum: "secret place"}
    notice().save("a.jpg", exif=exif, comment="secret place", progressive=True)
    Path("a.jpg").write_bytes(Path("a.jpg").read_bytes() + b"ftypmp42 secret place")
    make("a.jpg")
    assert b"secret place" in Path("a.jpg").read_bytes()
    assert b"secret place" not in Path("out.pdf").read_bytes()
    assert (rendered("out.pdf", (320, 200)) == np.asarray(Image.open("a.jpg"))).all()


def test_a_one_bit_scan_stays_small_and_keeps_its_paper_size():
    source = EXAMPLES / "pages/scan.tiff"
    text = make(source).out
    assert Path("out.pdf").stat().st_size < source.stat().st_size + 9000
    assert round(pypdf.PdfReader("out.pdf").pages[1].mediabox.width) == 595
    assert extract_text("out.pdf", page_numbers=[0]).split() == text.split("\f")[0].split()


@pytest.mark.parametrize(("orientation", "size"), [(1, [115.2, 144]), (6, [144, 115.2])])
def test_a_fax_keeps_its_shape(orientation, size):
    notice().convert("1").save("fax.tiff", dpi=(200, 100), tiffinfo={274: orientation})
    make("fax.tiff")
    assert list(pypdf.PdfReader("out.pdf").pages[0].mediabox) == [0, 0, *size]


def test_every_letter_of_the_alphabet_comes_back(tmp_path):
    Image.new("1", (3000, 60), 1).save("blank.png")
    text, quad = LATIN_CHARACTERS.replace(" ", "") + "𝔸", ((0, 9), (2990, 9), (2990, 29), (0, 29))
    page = Page(1, 3000, 60, 0, text, (Line(text, 1, quad, 0, (Word(text, 1, quad),)),))
    pdf, file = SearchablePdf(text, tmp_path), io.BytesIO()
    pdf.add_page(next(sheets_of("blank.png", None)), page)
    pdf.save(file)
    assert extract_text(file).strip() == text


def test_text_is_never_added_twice():
    make(scan("a.pdf", "Gate 12"))
    Path("out.pdf").rename("once.pdf")
    make("once.pdf")
    assert texts_of() == [["Gate", "12"]]


@pytest.mark.parametrize(
    ("drawing", "words"),
    [
        (b"/F 7 Tf 80 3 Td (Stamped) Tj", ["Gate", "Stamped"]),
        (b"0.9 g /F 40 Tf 0 8 Td (COPY) Tj", ["Gate", "COPY"]),
        (b"3 Tr /F 3 Tf 120 3 Td (Gate) Tj", ["Gate"]),
    ],
)
def test_a_page_gets_only_the_words_that_it_lacks(drawing, words):
    with pikepdf.open(scan("plain.pdf", "Gate")) as pdf:
        font = {"/Type": pikepdf.Name.Font, "/Subtype": pikepdf.Name.Type1}
        pdf.pages[0].Resources.Font = {"/F": font | {"/BaseFont": pikepdf.Name.Helvetica}}
        pdf.pages[0].contents_add(b"BT %s ET" % drawing)
        pdf.save("a.pdf")
    make("a.pdf")
    assert texts_of() == [words]


def test_a_stamps_own_text_is_not_added():
    with pikepdf.open(scan("plain.pdf", "Gate")) as pdf:
        name, box = pikepdf.Name, [70, 10, 140, 35]
        font = {"/Type": name.Font, "/Subtype": name.Type1, "/BaseFont": name.Helvetica}
        look = pdf.make_stream(b"BT /F 14 Tf 80 17 Td (PAID) Tj ET", Subtype=name.Form, BBox=box)
        look.Resources = {"/Font": {"/F": font}}
        stamp = pikepdf.Dictionary(Subtype=name.Stamp, Rect=box, AP={"/N": look})
        pdf.pages[0].Annots = [pdf.make_indirect(stamp)]
        pdf.save("a.pdf")
    assert (make("a.pdf").out.split(), texts_of()) == (["Gate", "PAID"], [["Gate"]])


def linked(name):
    writer = pypdf.PdfWriter(clone_from=scan("plain.pdf", "Gate", "Dock", "Quay"))
    writer.add_outline_item(
        title="Last", page_number=2, parent=writer.add_outline_item(title="First", page_number=0)
    )
    writer.add_annotation(0, Link(rect=(0, 0, 9, 9), url="https://example.org/"))
    target = pypdf.generic.ArrayObject(
        [writer.pages[2].indirect_reference, pypdf.generic.NameObject("/Fit")]
    )
    link = writer.add_annotation(0, Link(rect=(9, 9, 20, 20), target_page_index=2))
    link[pypdf.generic.NameObject("/Dest")] = target
    writer.add_metadata({"/Title": "Piers"})
    writer.write(name)
    return name


@pytest.mark.parametrize("most_held", [0, 1 << 30])
def test_bookmarks_and_links_survive_in_each_of_several_files(monkeypatch, most_held):
    monkeypatch.setattr(searchable, "_MOST_HELD_BYTES", most_held)
    make(linked("a.pdf"), scan("b.tiff", "Pier"), linked("c.pdf"))
    assert texts_of() == [["Gate"], ["Dock"], ["Quay"], ["Pier"], ["Gate"], ["Dock"], ["Quay"]]
    pdf = pypdf.PdfReader("out.pdf")
    first, (last,), other_first, (other_last,) = pdf.outline
    marks = map(pdf.get_destination_page_number, (first, last, other_first, other_last))
    assert (list(marks), pdf.metadata.title) == ([0, 2, 4, 6], "Piers")
    for start in (0, 4):
        outer, inner = (one.get_object() for one in pdf.pages[start]["/Annots"])
        assert outer["/A"]["/URI"] == "https://example.org/"
        assert inner["/Dest"][0] == pdf.pages[start + 2].indirect_reference


def test_pages_that_were_not_chosen_leave_no_trace():
    make(linked("a.pdf"), "--pages", "1-2")
    assert texts_of() == [["Gate"], ["Dock"]]
    assert Path("out.pdf").read_bytes().count(b"JFIF") == 2


def test_shared_resources_and_fields_bring_nothing_of_other_pages():
    with pikepdf.open(scan("plain.pdf", "Gate", "Dock")) as pdf:
        first, second = pdf.pages
        first.Resources.Pattern = {"/P": {"/Resources": second.Resources}}
        first.Resources.XObject.other = second.Resources.XObject.image
        parent = pdf.make_indirect(pikepdf.Dictionary(T="form", Kids=[]))
        for page, value in zip(pdf.pages, ("kept value", "secret value"), strict=True):
            entries = {"Subtype": pikepdf.Name.Widget, "FT": pikepdf.Name.Tx, "Rect": [0, 0, 1, 1]}
            field = pdf.make_indirect(
                pikepdf.Dictionary(T=value, V=value, Parent=parent, **entries)
            )
            page.Annots = [field]
            parent.Kids.append(field)
        pdf.Root.AcroForm = {"/Fields": [parent]}
        pdf.save("a.pdf")
    make("a.pdf", "--pages", "1")
    with pikepdf.open("out.pdf") as pdf:
        values = {str(one.V) for one in pdf.objects if "/V" in one}
    assert (values, Path("out.pdf").read_bytes().count(b"JFIF")) == (
        {"kept value"},
        1,
    )


def test_a_pages_flaws_cost_it_nothing():
    with pikepdf.open(scan("plain.pdf", "Gate", "Dock")) as pdf:
        pdf.pages[0].Contents = pikepdf.Array([pdf.pages[0].Contents, None])
        pdf.pages[1].Resources.Font = []
        pdf.save("a.pdf")
    make("a.pdf")
    assert texts_of() == [["Gate"], ["Dock"]]


def test_what_cannot_be_read_keeps_its_place():
    writer = pypdf.PdfWriter()
    writer.add_blank_page(14_000, 14_000)
    writer.append(scan("sound.pdf", "Gate"))
    writer.write("vast.pdf")
    Path("private").mkdir()
    notice().save("private/cut.png")
    os.truncate("private/cut.png", 900)
    Image.new("1", (9000, 8000), 1).save("huge.png")
    result = make("vast.pdf", "private/cut.png", "missing.png", "huge.png", code=1)
    vast, gate, cut, missing, huge = map(" ".join, texts_of())
    assert (vast, gate, huge, len(result.err.splitlines())) == ("", "Gate", "", 4)
    assert cut.startswith("cut.png, page 1 is missing here") and "no such file" in missing
    assert pypdf.PdfReader("out.pdf").pages[4]["/Resources"]["/XObject"]["/Scan"]["/Width"] == 9000


def test_limits_of_a_pdf_that_opens_without_a_password_stay():
    with pikepdf.open(scan("plain.pdf", "Gate")) as pdf:
        limits = pikepdf.Permissions(print_highres=False)
        pdf.save("a.pdf", encryption=pikepdf.Encryption(owner="secret", allow=limits))
    make("a.pdf")
    assert (pikepdf.open("out.pdf").allow.print_highres, texts_of()) == (False, [["Gate"]])


def test_no_file_is_replaced_unasked_and_no_input_ever():
    content = Path(scan("a.pdf", "Gate")).read_bytes()
    Path("out.pdf").write_text("mine")
    Path("out.pdf").chmod(0o600)
    Path("link.pdf").symlink_to("a.pdf")
    Path("list").write_text("a.pdf\n")
    assert "add --overwrite" in nrtr("read", "a.pdf", "--pdf", "out.pdf").err
    assert nrtr("read", "missing.png", "--pdf", "out.pdf", "--overwrite").code == 1
    for *inputs, out in (
        ["a.pdf", "./a.pdf"],
        ["a.pdf", "link.pdf"],
        [".", "a.pdf"],
        ["--files-from", "list", "a.pdf"],
        ["--files-from", "list", "list"],
    ):
        result = nrtr("read", *inputs, "--pdf", out, "--overwrite")
        assert (result.code, result.out, "an input" in result.err) == (2, "", True)
    with open("a.pdf", "rb") as piped:
        assert nrtr_process("read", "-", "--pdf", "a.pdf", "--overwrite", stdin=piped).code == 2
    assert (Path("a.pdf").read_bytes(), Path("out.pdf").read_text()) == (content, "mine")
    make("a.pdf", "--overwrite")
    assert (texts_of(), Path("out.pdf").stat().st_mode & 0o777) == ([["Gate"]], 0o600)


@pytest.mark.parametrize("out", ["nowhere/out.pdf", ".", os.devnull, "-", "first-scan.png"])
def test_a_place_that_cannot_be_written_is_named_before_reading(out):
    assert nrtr("read", scan("a.pdf", "Gate"), "--pdf", out, "--overwrite")[:2] == (2, "")


def test_a_full_disk_leaves_nothing_behind(monkeypatch):
    def fail(self, file):
        file.write(b"%PDF-")
        raise OSError("No space left on device")

    monkeypatch.setattr(SearchablePdf, "save", fail)
    assert nrtr("read", scan("a.pdf", "Gate"), "--pdf", "out.pdf").code == 1
    assert os.listdir() == ["a.pdf"]


def test_standard_input():
    content = Path(scan("a.tiff", "Gate", "Dock")).read_bytes()
    assert nrtr("read", "-", "--pdf", "out.pdf", stdin=content).code == 0
    assert texts_of() == [["Gate"], ["Dock"]]


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_poppler_gives_the_words_in_order():
    text = make(EXAMPLES / "pages").out
    extracted = subprocess.check_output(["pdftotext", "-raw", "out.pdf", "-"], text=True)
    assert extracted.split() == text.split()

"""Any ordinary image reads like the clean one, and a bad one gets an error row."""

import io
import os
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps
from support import draw, nrtr, read

from nrtr_cli import ImageError

FORMATS = ["PNG", "JPEG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM"]
seeded = settings(
    derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


def encoded(image, kind, **options):
    content = io.BytesIO()
    image.save(content, kind, **options)
    return content.getvalue()


def text_of(content):
    Path("снимок é.dat").write_bytes(content)
    (row,) = nrtr("recognize", "снимок é.dat").rows
    return row.get("text", row.get("error"))


@pytest.mark.parametrize("kind", FORMATS)
def test_formats_whatever_the_name(kind):
    assert text_of(encoded(draw("Harbour"), kind)) == "Harbour"


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("1", "PNG"), ("1", "TIFF"), ("P", "PNG"), ("LA", "PNG"), ("CMYK", "JPEG"), ("CMYK", "TIFF"),
     ("YCbCr", "TIFF"), ("LAB", "TIFF")],
)  # fmt: skip
def test_modes(mode, kind):
    assert text_of(encoded(draw("Harbour").convert(mode), kind)) == "Harbour"


@pytest.mark.parametrize("ink", ["black", "white", "grey", "red"])
@pytest.mark.parametrize("kind", ["PNG", "WEBP", "GIF", "TIFF"])
def test_ink_on_a_clear_ground(ink, kind):
    image = Image.new("RGBA", draw("Harbour").size, ink)
    image.putalpha(
        draw("Harbour", 255, 0, "L").point(lambda v: 255 * (v > 127) if kind == "GIF" else v)
    )
    assert text_of(encoded(image, kind)) == "Harbour"


@pytest.mark.parametrize(("ink", "ground"), [("black", "white"), ("white", "navy")])
def test_a_sticker_with_clear_surroundings(ink, ground):
    image = Image.new("RGBA", (400, 200))
    image.paste(draw("Harbour", ink, ground, margin=12), (60, 50))
    assert text_of(encoded(image, "PNG")) == "Harbour"


@settings(seeded, max_examples=30)
@given(
    st.sampled_from(["uint16", "int32", "float32"]), st.integers(0, 30000), st.integers(40, 30000)
)
def test_deep_data_in_any_part_of_its_range(depth, black, span):
    values = np.asarray(draw("Harbour").convert("L")) / 255 * span + black
    values = values / 65535 if depth == "float32" else values
    kind = "PNG" if depth == "uint16" else "TIFF"
    assert text_of(encoded(Image.fromarray(values.astype(depth)), kind)) == "Harbour"


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".ppm"])
@pytest.mark.parametrize("top", [200, 4095, 65535])
def test_sixteen_bit_colour(suffix, top):
    values = (np.asarray(draw("Harbour", "navy")) / 255 * top).astype(np.uint16)
    assert text_of(cv2.imencode(suffix, values)[1].tobytes()) == "Harbour"


def test_float_colour():
    values = np.asarray(draw("Harbour", "navy"), np.float32) / 255
    assert text_of(cv2.imencode(".tiff", values)[1].tobytes()) == "Harbour"


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [
        (2, "FLIP_LEFT_RIGHT"),
        (3, "ROTATE_180"),
        (5, "TRANSPOSE"),
        (6, "ROTATE_90"),
        (8, "ROTATE_270"),
    ],
)
def test_exif_orientation(kind, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    draw("Harbour").transpose(Image.Transpose[stored]).save("photo", kind, exif=exif)
    (row,) = nrtr("recognize", "photo").rows
    assert (row["text"], row["angle"]) == ("Harbour", 0)


def test_ink_that_differs_in_hue_alone():
    image = draw("Harbour", (255, 0, 0), (0, 130, 0))
    assert np.ptp(np.asarray(image.convert("L"))) <= 2
    assert read(image)["text"] == "Harbour"


@pytest.mark.parametrize(
    ("first", "second", "ground"),
    [
        ("red", "lime", "black"),
        ("magenta", "cyan", "white"),
        ("black", "white", "red"),
        ("black", "white", (0, 0, 0, 0)),
    ],
)
def test_two_inks(first, second, ground):
    image = Image.new("RGBA", (290, 44), ground)
    for text, ink, left in (("Total", first, 5), ("Amount 42", second, 95)):
        mask = draw(text, 255, 0, "L")
        image.paste(ink, (left, 4), mask)
    assert read(image)["text"] == "Total Amount 42"


@settings(seeded, max_examples=25)
@given(
    st.integers(0, 700), st.integers(0, 560), st.sampled_from([("red", "white"), ("blue", "black")])
)
def test_small_coloured_text_anywhere_on_a_plain_ground(left, top, colours):
    page = Image.new("RGB", (800, 600), colours[1])
    page.paste(draw("Exit", *colours), (left, top))
    assert read(page)["text"] == "Exit"


@pytest.mark.parametrize("size", [(200, 100), (600, 300)])
@pytest.mark.parametrize("outlined", [True, False])
def test_an_outline_or_dust_in_the_margin(size, outlined):
    page = Image.new("RGB", size, "white")
    page.paste(draw("Total 42"), (35, 30))
    for corner in ((3, 3), (size[0] - 5, size[1] - 5)):
        page.paste("black", (*corner, corner[0] + 2, corner[1] + 2))
    assert read(ImageOps.expand(page, int(outlined), "black"))["text"] == "Total 42"


@pytest.mark.parametrize("fill", ["navy", "white"])
@pytest.mark.parametrize(("width", "page"), [(130, 5), (300, 0), (300, 5)])
def test_a_button_on_a_screen(fill, width, page):
    screen = Image.new("RGB", (width + 2 * page, 40 + 2 * page), "white")
    box = page, page, page + width - 1, page + 39
    ImageDraw.Draw(screen).rounded_rectangle(box, 7, fill, "navy")
    label = draw("Sign out", "navy" if fill == "white" else "white", fill, size=15, margin=1)
    screen.paste(label, ((screen.width - label.width) // 2, page + 13))
    assert read(screen)["text"] == "Sign out"


def test_a_hot_pixel_does_not_set_the_range():
    values = np.asarray(draw("Harbour").convert("L"), np.uint16) // 2 + 100
    values[2, 2] = 65535
    assert text_of(encoded(Image.fromarray(values), "PNG")) == "Harbour"


def test_damaged_exif_is_ignored():
    assert text_of(encoded(draw("Harbour"), "PNG", exif=b"Exif\0\0nonsense here")) == "Harbour"


def test_a_twelve_megapixel_jpeg():
    page = Image.new("RGB", (4000, 3000), "white")
    page.paste(draw("Harbour", size=200), (900, 1200))
    assert text_of(encoded(page, "JPEG")) == "Harbour"


@pytest.mark.parametrize("kind", ["TIFF", "GIF"])
def test_every_page_gets_a_row(kind):
    first, *rest = (draw(text, font="DejaVuSansMono") for text in ("FIRST", "THIRD", "FIFTH"))
    first.save("pages", kind, save_all=True, append_images=rest)
    rows = nrtr("recognize", "pages").rows
    assert [(row["page"], row["text"]) for row in rows] == [
        (1, "FIRST"),
        (2, "THIRD"),
        (3, "FIFTH"),
    ]


def claiming_size(width, height):
    content = bytearray(encoded(draw("x"), "PNG"))
    content[16:24] = struct.pack(">II", width, height)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return bytes(content)


def test_bad_files_get_error_rows_and_the_rest_go_on(word):
    files = {
        "empty.png": (b"", "empty"),
        "notes.png": (b"not a picture", "not a PNG"),
        "script.eps": (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a PNG"),
        "half.png": (Path(word).read_bytes()[:400], "cut off"),
        "half.jpg": (encoded(draw("Harbour"), "JPEG")[:1200], "cut off"),
        "large.png": (claiming_size(9000, 9000), "more than 64,000,000 pixels"),
        "vast.png": (claiming_size(90000, 90000), "more than 64,000,000 pixels"),
        "thread.png": (encoded(Image.new("L", (9000, 2)), "PNG"), "600 times"),
    }
    for name, (content, _) in files.items():
        Path(name).write_bytes(content)
    os.symlink("loop.png", "loop.png")
    result = nrtr("recognize", *files, "missing.png", "loop.png", word)
    causes = [*(cause for _, cause in files.values()), "no such file", "symbolic links"]
    for row, cause in zip(result.rows[:-1], causes, strict=True):
        assert row.keys() == {"file", "error"}
        assert cause in row["error"]
    assert (result.code, result.texts[-1]) == (1, "Harbour")


@settings(seeded, max_examples=150)
@given(
    st.sampled_from(FORMATS),
    st.floats(0, 1),
    st.lists(st.tuples(st.integers(0, 200), st.integers(0, 255)), max_size=4),
)
def test_damage_gives_a_reading_or_an_image_error(recognizer, kind, kept, changes):
    content = bytearray(encoded(draw("Hi", size=14), kind))
    for place, value in changes:
        content[place % len(content)] = value
    (result,) = recognizer.read_many([bytes(content[: round(len(content) * min(1, 2 * kept))])])
    assert str(result) if isinstance(result, ImageError) else 0 <= result.confidence <= 1


@settings(seeded, max_examples=80)
@given(
    st.integers(1, 70),
    st.integers(1, 300),
    st.sampled_from([(), (1,), (2,), (3,), (4,)]),
    st.sampled_from("?BHfd"),
)
def test_arrays_of_any_shape_and_type_are_read(recognizer, height, width, channels, depth):
    values = np.random.default_rng(0).integers(0, 3, (height, width, *channels)) * 100
    assert 0 <= recognizer.read(values.astype(depth)).confidence <= 1

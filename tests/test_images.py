"""Any ordinary image gives the pixels of the clean one, and a bad one gets an error row."""

import io
import os
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFile, PngImagePlugin, TiffImagePlugin
from support import draw, nrtr, seeded

from nrtr_cli import ImageError
from nrtr_cli.images.files import Picture, load_image
from nrtr_cli.images.grey import to_grey

FORMATS = [
    "PNG",
    "JPEG",
    "WEBP",
    "AVIF",
    "TIFF",
    "BMP",
    "GIF",
    "PPM",
    "JPEG2000",
    "QOI",
    "PCX",
    "TGA",
    "SGI",
]


def encoded(image, kind, **options):
    content = io.BytesIO()
    image.save(content, kind, **options)
    return content.getvalue()


def pixels_of(content):
    Path("снимок é.dat").write_bytes(content)
    return load_image("снимок é.dat")


def likeness(pixels, clean=None):
    """The correlation with the clean crop, in grey; ink may be dark or light."""
    expected = np.asarray((clean or draw("Harbour")).convert("L"))
    assert pixels.shape[:2] == expected.shape
    return abs(np.corrcoef(to_grey(pixels).ravel(), expected.ravel())[0, 1])


@pytest.mark.parametrize("kind", FORMATS)
def test_formats_whatever_the_name(kind):
    assert likeness(pixels_of(encoded(draw("Harbour"), kind))) > 0.95


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("1", "PNG"), ("1", "TIFF"), ("P", "PNG"), ("LA", "PNG"), ("CMYK", "JPEG"), ("CMYK", "TIFF"),
     ("YCbCr", "TIFF"), ("LAB", "TIFF")],
)  # fmt: skip
def test_modes(mode, kind):
    assert likeness(pixels_of(encoded(draw("Harbour").convert(mode), kind))) > (
        0.85 if mode == "1" else 0.98
    )


@pytest.mark.parametrize("ink", ["black", "white", "grey", "red"])
@pytest.mark.parametrize("kind", ["PNG", "WEBP", "GIF", "TIFF"])
def test_ink_on_a_clear_ground(ink, kind):
    image = Image.new("RGBA", draw("Harbour").size, ink)
    image.putalpha(
        draw("Harbour", 255, 0, "L").point(lambda v: 255 * (v > 127) if kind == "GIF" else v)
    )
    assert likeness(pixels_of(encoded(image, kind))) > 0.95


@pytest.mark.parametrize(("ink", "ground"), [("black", "white"), ("white", "navy")])
def test_a_sticker_with_clear_surroundings(ink, ground):
    image = Image.new("RGBA", (400, 200))
    page = Image.new("RGB", image.size, ground)
    for one in (image, page):
        one.paste(draw("Harbour", ink, ground, margin=12), (60, 50))
    assert (pixels_of(encoded(image, "PNG")) == np.asarray(page)).all()


@seeded(30)
@given(
    st.sampled_from(["uint16", "int32", "float32"]), st.integers(0, 30000), st.integers(40, 30000)
)
def test_deep_data_in_any_part_of_its_range(depth, black, span):
    values = np.asarray(draw("Harbour").convert("L")) / 255 * span + black
    values = values / 65535 if depth == "float32" else values
    kind = "PNG" if depth == "uint16" else "TIFF"
    assert likeness(pixels_of(encoded(Image.fromarray(values.astype(depth)), kind))) > 0.95


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".ppm"])
@pytest.mark.parametrize("top", [200, 4095, 65535])
def test_sixteen_bit_colour(suffix, top):
    values = (np.asarray(draw("Harbour", "navy")) / 255 * top).astype(np.uint16)
    assert likeness(pixels_of(cv2.imencode(suffix, values)[1].tobytes())) > 0.95


def test_float_colour():
    values = np.asarray(draw("Harbour", "navy"), np.float32) / 255
    assert likeness(pixels_of(cv2.imencode(".tiff", values)[1].tobytes())) > 0.95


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
    assert likeness(load_image("photo")) > 0.95


def test_ink_that_differs_in_hue_alone():
    image = draw("Harbour", (255, 0, 0), (0, 130, 0))
    assert np.ptp(np.asarray(image.convert("L"))) <= 2
    assert likeness(np.asarray(image)) > 0.95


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
    grey = to_grey(pixels_of(encoded(image, "PNG"))).astype(int)
    assert min(np.ptp(grey[:, :90]), np.ptp(grey[:, 95:])) > 60


def test_a_hot_pixel_does_not_set_the_range():
    values = np.asarray(draw("Harbour").convert("L"), np.uint16) // 2 + 100
    values[2, 2] = 65535
    assert likeness(pixels_of(encoded(Image.fromarray(values), "PNG"))) > 0.95


def test_damaged_exif_is_ignored():
    assert (
        likeness(pixels_of(encoded(draw("Harbour"), "PNG", exif=b"Exif\0\0nonsense here"))) > 0.95
    )


def test_an_orientation_in_a_pngs_raw_profile():
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x0112] = 6
    block = exif.tobytes()
    text.add_text("Raw profile type exif", f"\nexif\n{len(block):8}\n{block.hex()}\n", zip=True)
    stored = draw("Harbour").transpose(Image.Transpose.ROTATE_90)
    assert likeness(pixels_of(encoded(stored, "PNG", pnginfo=text))) > 0.99


def test_an_icon_and_a_phones_heic():
    icon = draw("Harbour").resize((64, 64))
    assert likeness(pixels_of(encoded(icon, "ICO")), icon) > 0.99
    assert likeness(load_image(Path(__file__).with_name("harbour.heic"))) > 0.95


def test_a_large_jpeg_is_decoded_small_unless_its_detail_is_asked_for():
    picture = Picture(encoded(draw("Harbour").resize((4000, 3000)), "JPEG"))
    for reduce, shape, scale in ((True, (750, 1000, 3), 4), (False, (3000, 4000, 3), 1)) * 2:
        pixels, found = picture.pixels(reduce=reduce)
        assert (pixels.shape, found) == (shape, scale)


@pytest.mark.parametrize("place", [0, 1])
def test_a_tiffs_thumbnail_is_no_page(place):
    frames = [draw("Harbour")]
    frames.insert(place, draw("Harbour").resize((30, 8)))
    with TiffImagePlugin.AppendingTiffWriter("scan.tiff", new=True) as file:
        for index, frame in enumerate(frames):
            frame.save(file, "TIFF", tiffinfo={254: int(index == place)})
            file.newFrame()
    assert likeness(load_image("scan.tiff")) > 0.99


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_a_vast_transparent_image_takes_under_a_gigabyte():
    page = Image.new("RGBA", (8000, 8000), (0, 0, 0, 9))
    page.paste(draw("Harbour", size=300, mode="RGBA", ground=(0, 0, 0, 9)), (900, 900))
    page.save("vast.png", compress_level=1)
    script = (
        "from nrtr_cli.cli.app import app; app(['recognize', 'vast.png'], standalone_mode=False);"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    *_, kilobytes = subprocess.check_output([sys.executable, "-c", script]).split()
    assert int(kilobytes) * 1024 < 1e9


def test_a_lack_of_memory_is_called_so(monkeypatch, word):
    def exhausted(*_):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(ImageFile.ImageFile, "load", exhausted)
        assert "not enough memory" in nrtr("recognize", word).rows[0]["error"]
    monkeypatch.setattr(cv2, "meanStdDev", exhausted)
    result = nrtr("recognize", word)
    assert (result.code, "not enough memory" in result.err) == (1, True)


@pytest.mark.parametrize(("text", "passes"), [("{}", 1), ("Gate\n{}", 2)])
def test_decoding_a_gif_grows_with_its_frames_alone(monkeypatch, text, passes):
    first, *rest = (draw(text.format(n), font="DejaVuSansMono") for n in range(100, 140))
    first.save("film.gif", save_all=True, append_images=rest)
    decoders, make = [], Image._getdecoder
    monkeypatch.setattr(Image, "_getdecoder", lambda *given: decoders.append(1) or make(*given))
    assert len(nrtr("recognize", "film.gif").rows) == 40
    assert len(decoders) <= 40 * passes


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
        "script.eps": (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "PostScript"),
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


@pytest.mark.filterwarnings("ignore::UserWarning")
@seeded(150)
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


@seeded(80)
@given(
    st.integers(1, 70),
    st.integers(1, 300),
    st.sampled_from([(), (1,), (2,), (3,), (4,)]),
    st.sampled_from("?BHfd"),
)
def test_arrays_of_any_shape_and_type_are_read(recognizer, height, width, channels, depth):
    values = np.random.default_rng(0).integers(0, 3, (height, width, *channels)) * 100
    assert 0 <= recognizer.read(values.astype(depth)).confidence <= 1

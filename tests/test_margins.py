"""Trimming keeps every mark, at the original's detail."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from support import draw, seeded

from nrtr_cli import Region
from nrtr_cli.recognition.margins import trim
from nrtr_cli.recognition.pipeline import load_jobs


def page_with(text, size, place):
    """Also the box of its ink."""
    page = Image.new("RGB", size, text.getpixel((0, 0)))
    page.paste(text, place)
    inked = np.argwhere(np.asarray(page) != np.asarray(page)[0, 0])
    (top, left, _), (bottom, right, _) = inked.min(0), inked.max(0)
    return page, (left, top, right, bottom)


def assert_fits(crop, ink):
    room = np.subtract(ink, crop.box) * (1, 1, -1, -1)
    assert room.min() >= 0
    assert room[1::2].max() <= 0.7 * (ink[3] - ink[1]) + 4


@pytest.mark.parametrize("outlined", [True, False])
@pytest.mark.parametrize("size", [(420, 100), (900, 300)])
@pytest.mark.parametrize(
    "text", ["Total 42", ".535", "-" + " " * 20 + "5.19", "708.75      -", "_x_"]
)
def test_outlines_and_dust_go_and_marks_stay(text, size, outlined):
    page, ink = page_with(draw(text, size=24), size, (35, 35))
    for corner in ((3, 3), (size[0] - 5, size[1] - 5)):
        page.paste("black", (*corner, corner[0] + 2, corner[1] + 2))
    if outlined:
        page = ImageOps.expand(ImageOps.crop(page, 1), 1, "black")
    assert_fits(trim(np.asarray(page)), ink)


@seeded(25)
@given(
    st.integers(0, 700), st.integers(0, 560), st.sampled_from([("red", "white"), ("blue", "black")])
)
def test_small_coloured_text_anywhere_on_a_plain_ground(left, top, colours):
    page, ink = page_with(draw("Exit", *colours), (800, 600), (left, top))
    assert_fits(trim(np.asarray(page)), ink)


@pytest.mark.parametrize(("size", "place"), [((700, 500), (400, 30)), ((2400, 40), (90, 3))])
def test_shading_and_noise_are_margin(size, place):
    page, ink = page_with(draw("Harbour"), size, place)
    noisy = np.asarray(page) * np.linspace(0.7, 0.9, size[0])[:, None]
    noisy += np.random.default_rng(0).normal(0, 3, noisy.shape)
    crop = trim(noisy.clip(0, 255).astype(np.uint8))
    assert_fits(crop, ink)
    assert crop.grey.shape[1] < 200


@pytest.mark.parametrize("name", ["photo.png", "photo.jpg"])
def test_small_text_is_cut_from_the_original_pixels(name):
    page, ink = page_with(draw("-" + " " * 30 + "18.58", size=24), (4000, 3000), (900, 1200))
    page.save(name, compress_level=1)
    (job,) = load_jobs([Region(name)], every_page=False)
    left, top, right, bottom = job.crop.box
    assert_fits(job.crop, ink)
    assert job.crop.grey.shape == (bottom - top, right - left)

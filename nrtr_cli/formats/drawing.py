"""A picture of a page's result: each line outlined, numbered and coloured by its confidence."""

import math

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from nrtr_cli.arrays import Pixels
from nrtr_cli.images.grey import to_rgb
from nrtr_cli.pages.page import Page

# From each least confidence. Blue, orange and red differ for colour-blind eyes too.
_COLOURS = ((0.9, "#0064d2"), (0.5, "#d97a00"), (0.0, "#d0002a"))
_SMALLEST_NUMBER = 11


def draw_lines(pixels: Pixels, page: Page) -> Image.Image:
    image = Image.fromarray(to_rgb(pixels))
    if not page.lines:
        return image
    height = float(np.median([math.dist(line.quad[0], line.quad[3]) for line in page.lines]))
    size = round(max(_SMALLEST_NUMBER, min(0.7 * height, max(image.size) / 45)))
    canvas, font = ImageDraw.Draw(image), ImageFont.load_default(size)
    colours = [next(c for least, c in _COLOURS if line.confidence >= least) for line in page.lines]
    stroke = max(1, round(size / 9))
    for line, colour in zip(page.lines, colours, strict=True):
        # The white edge shows it on any ground.
        for ink, width in (("white", stroke + 2), (colour, stroke)):
            canvas.line([*line.quad, *line.quad[:2]], ink, width, "curve")
    for number, (line, colour) in enumerate(zip(page.lines, colours, strict=True), start=1):
        half = np.array([font.getlength(str(number)) + size / 3, size * 1.1]) / 2
        start, end = np.mean(line.quad[::3], 0), np.mean(line.quad[1:3], 0)
        along = (end - start) / (math.dist(start, end) or 1)
        # Before the line's start, or after its end if the picture has no room there.
        reach = along * (half @ abs(along) + 1)
        fits = ((start - reach >= half / 2) & (start - reach <= image.size - half / 2)).all()
        centre = np.clip(start - reach if fits else end + reach, half, image.size - half)
        canvas.rounded_rectangle([*(centre - half), *(centre + half)], size // 5, colour)
        canvas.text(tuple(centre), str(number), "white", font, "mm")
    return image

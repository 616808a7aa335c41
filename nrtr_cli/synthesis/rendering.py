"""Lines as a browser or a PDF viewer draws them, and as a scanner or a fax leaves them."""

import re
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from nrtr_cli.alphabet import SUPERSCRIPTS, plain_form
from nrtr_cli.arrays import Levels, Pixels
from nrtr_cli.synthesis import camera
from nrtr_cli.synthesis.fonts import Font
from nrtr_cli.synthesis.textures import Textures

# Outlines that are drawn this large and then shrunk show no hinting, as in a PDF viewer.
_UNHINTED_CAP_HEIGHT = 26
_RAISED = re.compile(f"([{SUPERSCRIPTS}]+)")
# A sign or a currency at one end of a table's cell, and its number at the other.
_APART = re.compile(r"[-−+$€£(] ")


def _ink(rng: Random, font: Font, text: str, cap_height: int) -> tuple[Pixels, int]:
    """The coverage of one line, and the row of its baseline."""
    # Faces for code join marks such as <= into other symbols.
    face = font.at_size(cap_height, not font.monospaced and rng.random() < 0.65)
    features = ["-calt"] if face.layout_engine == ImageFont.Layout.RAQM else None
    small = font.at_size(round(cap_height * rng.uniform(0.55, 0.72)), False)
    lift = cap_height * rng.uniform(0.33, 0.55)
    justified = rng.random() < 0.25 and not font.monospaced
    spread = cap_height * rng.triangular(0, 0.7, 0) * justified
    tab = (
        cap_height
        * rng.triangular(0, 16, 0)
        * (rng.random() < (0.6 if _APART.match(text) else 0.06))
    )
    pieces = re.split("(?<= )", text) if spread or tab else [text]
    tabbed = 0 if _APART.match(text) else rng.randrange(len(pieces))
    runs: list[tuple[float, float, str, ImageFont.FreeTypeFont, list[str] | None]] = []
    pen = cap_height + rng.random()
    for index, piece in enumerate(pieces):
        for run in filter(None, _RAISED.split(piece)):
            if run[0] in SUPERSCRIPTS and not (
                all(map(font.has, run)) and lift > 0.46 * cap_height
            ):
                runs.append((pen, lift, "".join(map(plain_form, run)), small, None))
            else:
                runs.append((pen, 0.0, run, face, features))
            _, _, run, used, shaping = runs[-1]
            pen += used.getlength(run, features=shaping)
        pen += spread + tab * (index == tabbed)
    baseline = round(1.8 * cap_height)
    canvas = Image.new("L", (round(pen) + cap_height, round(2.6 * cap_height)))
    draw = ImageDraw.Draw(canvas)
    for x, raised, run, used, shaping in runs:
        draw.text((x, baseline - round(raised)), run, 255, used, "ls", features=shaping)
    return np.asarray(canvas), baseline


def _cropped(rng: Random, ink: Pixels, baseline: int, cap_height: int, text: str) -> Pixels:
    """With margins, and with what a page has in them: rules, outlines and other lines."""
    x, y, width, height = cv2.boundingRect(ink)
    top, bottom, alone = y, y + height, len(text) < 14
    if rng.random() < 0.55 or height < 0.6 * cap_height:
        top = min(top, baseline - round(cap_height * rng.uniform(1, 1.35)))
        bottom = max(bottom, baseline + round(cap_height * rng.uniform(0.1, 0.4)))
    loose = rng.choices((0.15, 0.4, 0.8, 2.5), (2, 5, 2.5, 1 if alone else 0.1))[0]
    above, below, left, right = (round(cap_height * rng.uniform(0, loose)) for _ in range(4))
    if rng.random() < 0.5:
        below, right = above, left
    line = ink[top:bottom, x : x + max(1, width)]
    crop = cv2.copyMakeBorder(line, above, below, left, right, cv2.BORDER_CONSTANT)
    rows, columns = crop.shape
    chance, stroke = rng.random(), max(1, round(cap_height / rng.uniform(9, 20)))
    if chance < 0.14 and loose < 0.5:
        pitch = max(height + 1, round(cap_height * rng.uniform(1.5, 2)))
        neighbour = np.roll(crop, rng.randrange(columns), 1)
        for shift in rng.sample((pitch, -pitch), rng.randint(1, 2)):
            move = np.array([[1, 0, 0], [0, 1, shift]], np.float32)
            crop = np.maximum(crop, cv2.warpAffine(neighbour, move, (columns, rows)))
    elif chance < 0.19 and not alone and "_" not in text:
        row = baseline - top + above + rng.randint(1, 1 + cap_height // 6)
        start, end = sorted(rng.choice((left, left + width, rng.randrange(columns))) for _ in "ab")
        # A short underline cannot be told from underscores.
        crop[row : row + stroke, start : end if end - start > 3 * cap_height else 0] = 255
    elif chance < 0.27 and min(above, below, left, right) > 2 * stroke:
        edges = crop[:stroke], crop[-stroke:], crop[:, :stroke], crop[:, -stroke:]
        level = rng.randint(60, 255)
        for edge in rng.sample(edges, rng.choice((1, 2, 4, 4))):
            edge[:] = level
    return crop


def _scanned(rng: Random, textures: Textures, ink: Levels, cap_height: float) -> Levels:
    rows, columns = ink.shape
    tilt = cv2.getRotationMatrix2D((columns / 2, rows / 2), rng.gauss(0, 40 / columns), 1)
    ink = cv2.warpAffine(ink, tilt, (columns, rows))
    ink = cv2.GaussianBlur(ink, (0, 0), cap_height * rng.uniform(0.015, 0.04))
    grain = textures.blotches(rng, ink.shape, rows // 2, columns // 2) * rng.uniform(0, 0.1)
    ink = cv2.scaleAdd(ink, 1 / max(0.1, float(ink.max())), grain)
    # A fax has half as many rows as columns.
    across = min(1.0, rng.uniform(13, 30) / cap_height)
    down = max(9 / cap_height, across / 2) if rng.random() < 0.25 else across
    coarse = cv2.resize(ink, (max(1, round(columns * across)), max(1, round(rows * down))))
    # A light scan of large type loses its hairlines; small type would lose its marks too.
    is_light = cap_height * down > 19 and rng.random() < 0.5
    bits = (coarse > (rng.uniform(0.5, 0.7) if is_light else rng.uniform(0.25, 0.52))).astype(
        np.float32
    )
    return cv2.resize(
        bits, (bits.shape[1], max(1, round(rows * across))), None, 0, 0, cv2.INTER_NEAREST
    )


def render(rng: Random, textures: Textures, font: Font, text: str) -> Pixels:
    manner = rng.choices(("hinted", "unhinted", "scanned", "photographed"), (41, 27, 15, 17))[0]
    # The height of the capitals in the picture, and as they are drawn.
    size = rng.triangular(7, 15, 8) if rng.random() < 0.5 else rng.uniform(13, 26)
    drawn = round(size) if manner == "hinted" else _UNHINTED_CAP_HEIGHT
    coverage = _cropped(rng, *_ink(rng, font, text, drawn), drawn, text)
    ink: Levels = coverage * np.float32(1 / 255)
    if manner == "scanned":
        ink = _scanned(rng, textures, ink, drawn)
    elif manner == "hinted":
        if rng.random() < 0.3:
            # Subpixel antialiasing, seen in grey.
            ink = cv2.filter2D(ink, -1, np.array([[0.12, 0.76, 0.12]]))
    else:
        scale = (size if manner == "unhinted" else max(size, rng.uniform(11, 26))) / drawn
        shape = [max(2, round(side * scale)) for side in ink.shape[::-1]]
        ink = cv2.resize(ink, shape, interpolation=cv2.INTER_AREA)
        size = scale * drawn
    ink **= np.float32(rng.uniform(0.65, 1.25))
    if manner == "photographed":
        ink += textures.photo(rng, ink.shape) * rng.triangular(0, 0.07, 0)
        exposed = camera.expose(rng, ink, rng.random() < 0.85)
        return camera.photograph(rng, textures, exposed, 0.8 * size, 0.4)
    if rng.random() < 0.06:
        # The ground of a highlighted or a quoted word.
        start = rng.randrange(ink.shape[1])
        shaded = ink[:, start : start + rng.randint(20, 200)]
        np.maximum(shaded, rng.uniform(0.04, 0.25), out=shaded)
    pixels = cv2.convertScaleAbs(np.maximum(camera.expose(rng, ink, rng.random() < 0.75), 0))
    return camera.compress(pixels, rng.randint(50, 95)) if rng.random() < 0.15 else pixels

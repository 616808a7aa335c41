"""Number plates, with the bands, seals, bolts and holders that are not part of the number."""

import re
from dataclasses import replace
from random import Random

import cv2
import numpy as np

from nrtr_cli.arrays import Pixels
from nrtr_cli.synthesis import patterns, typesetting
from nrtr_cli.synthesis.fonts import CAP_HEIGHT, Font
from nrtr_cli.synthesis.geometry import Pose
from nrtr_cli.synthesis.textures import Textures
from nrtr_cli.synthesis.typesetting import Setting, Spacing

_SURROUND = 40


def _lettering(rng: Random, font: Font, text: str, width: float, height: float) -> Pixels:
    placed = typesetting.place(rng, font, text, Spacing(rng.uniform(0, 3)))
    ink = typesetting.compose(placed).ink[2:-2, 2:-2]
    return cv2.resize(
        ink, (max(1, round(width)), max(1, round(height))), None, 0, 0, cv2.INTER_AREA
    )


def _emblem(rng: Random, textures: Textures) -> Pixels:
    """A coat of arms, or one or two round seals."""
    side = rng.randint(8, 18)
    mask = np.zeros((CAP_HEIGHT, side + 4), np.uint8)
    if rng.random() < 0.45:
        top = rng.randint(1, 9)
        mask[top:13, 2:-2] = 1
        cv2.ellipse(mask, (side // 2 + 2, 12), (side // 2, rng.randint(5, 14)), 0, 0, 180, 1, -1)
    else:
        for row in rng.choice(((6, 21), (6, 21), (14,), (21,))):
            cv2.circle(mask, (side // 2 + 2, row), min(7, rng.randint(side // 3, side // 2)), 1, -1)
    shade = textures.blotches(rng, mask.shape, 10, 6) * rng.uniform(15, 90) + rng.uniform(40, 210)
    emblem: Pixels = (shade.clip(0, 255) * mask).astype(np.uint8)
    return emblem


def _number(rng: Random, textures: Textures, font: Font, text: str) -> Pixels:
    pitch, gap = rng.uniform(0.42, 0.68) * CAP_HEIGHT, rng.randint(1, 4)
    widest = pitch * rng.uniform(1, 1.45)
    narrowing = pitch / font.glyph("H").ink.shape[1]
    # Several countries' typefaces tell 0 from O by a notch.
    notched, sealed, parts = rng.random() < 0.3, rng.random() < 0.5, []
    for character in text:
        if character == " " and sealed:
            part, sealed = _emblem(rng, textures), False
        elif character in " -":
            part = np.zeros((CAP_HEIGHT, rng.randint(4, 9 if character == "-" else 14)), np.uint8)
            part[12:16] = 255 * (character == "-")
        else:
            width = min(font.glyph(character).ink.shape[1] * narrowing, widest)
            part = _lettering(rng, font, character, width, CAP_HEIGHT)
            if notched and character == "0":
                part[5:8, part.shape[1] // 2 :] = 0
        parts += [part, np.zeros((CAP_HEIGHT, gap), np.uint8)]
    return np.hstack(parts[:-1])


def _band(rng: Random, font: Font, rows: int, template: str) -> Pixels:
    width, level = rng.randint(11, 19), rng.randint(110, 240)
    band = np.full((rows, width), level, np.uint8)
    cv2.circle(band, (width // 2, rows // 3), width // 3, int(level * rng.uniform(0.2, 0.8)), 1)
    code, height = patterns.fill(rng, template), rng.randint(7, 12)
    letters = _lettering(rng, font, code, min(width - 2, 6 * len(code)), height)
    left = (width - letters.shape[1]) // 2
    place = band[-height - 3 : -3, left : left + letters.shape[1]]
    place[:] = cv2.subtract(place, letters)
    return band


def set_plate(rng: Random, textures: Textures, font: Font, text: str) -> Setting:
    number = _number(rng, textures, font, text)
    if rng.random() < 0.15:
        # The arms of a country or a region, at one end or at both.
        ends = [[_emblem(rng, textures)] * (rng.random() < 0.75) for _ in range(2)]
        number = np.hstack([*ends[0], np.pad(number, ((0, 0), (2, 2))), *ends[1]])
    rim, sides = rng.randint(3, 9), (rng.randint(2, 14), rng.randint(2, 14))
    plate = np.pad(number, ((rim, rim), sides))
    rows, columns = plate.shape
    if rng.random() < 0.3:
        row = rng.choice((rim // 2 + 1, rim + 2, rows // 2))
        for share in (rng.uniform(0.03, 0.3), rng.uniform(0.7, 0.97)):
            cv2.circle(
                plate, (round(share * columns), row), rng.randint(1, 2), rng.randrange(256), -1
            )
    if rng.random() < 0.8:
        plate = np.hstack([_band(rng, font, rows, rng.choice(("A", "A", "AA", "AAA"))), plate])
    if rng.random() < 0.3:
        plate = np.hstack([plate, _band(rng, font, rows, "99")])
    columns = plate.shape[1]
    if rng.random() < 0.6:
        cv2.rectangle(
            plate, (0, 0), (columns - 1, rows - 1), rng.randint(120, 255), rng.randint(1, 2)
        )
    shape = rows + 2 * _SURROUND, columns + 2 * _SURROUND
    car = textures.photo(rng, shape) * rng.uniform(0, 50) + rng.triangular(0, 280, 255)
    ink = car.clip(0, 255).astype(np.uint8)
    left, top, right, bottom = _SURROUND, _SURROUND, _SURROUND + columns, _SURROUND + rows
    if rng.random() < 0.45:
        # A holder with the dealer's name.
        ink[top - 3 : bottom + 9, left - 3 : right + 3] = rng.randint(180, 255)
        name = re.sub(r"(.....)", r"\1 ", patterns.fill(rng, "A" * rng.randint(6, 14))).strip()
        dealer = _lettering(rng, font, name, columns // 2, 5)
        start = left + columns // 4
        ink[bottom + 2 : bottom + 7, start : start + columns // 2] -= dealer // 2
    ink[top:bottom, left:right] = plate
    return Setting(ink, (left, top, right, bottom))


def plate_pose(rng: Random) -> Pose:
    loose = rng.choice((0.1, 0.25, 0.5, 0.7))
    pose = Pose(
        stretch=rng.triangular(0.6, 1.15, 1),
        shear=rng.gauss(0, 0.06),
        angle=rng.gauss(0, 0.02),
        taper=rng.gauss(0, 0.08),
        margins=tuple(rng.uniform(-0.1, loose) for _ in range(4)),
    )
    return replace(pose, slope=rng.gauss(0, 0.13)) if rng.random() < 0.3 else pose

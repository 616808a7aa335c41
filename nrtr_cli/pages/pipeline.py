"""The whole way of a page, from its pixels to its lines, in order."""

import math
import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from nrtr_cli.alphabet import UNKNOWN, Alphabet
from nrtr_cli.arrays import Floats, Pixels
from nrtr_cli.config import Orientation
from nrtr_cli.pages.detection import Network, Piece, find_pieces
from nrtr_cli.pages.order import Box, blocks_of
from nrtr_cli.pages.page import Line, Page, Quad, Word
from nrtr_cli.pages.strips import Strip, page_direction, strip_of
from nrtr_cli.recognition.details import character_edges
from nrtr_cli.recognition.free_reading import FreeReading
from nrtr_cli.recognition.margins import LONGEST_ASPECT, Crop, trim
from nrtr_cli.recognition.pipeline import Pipeline
from nrtr_cli.recognition.turns import UPRIGHT_ADVANTAGE

# Which way is up is judged on the middle of a few long strips, this many heights of each.
_SAMPLED_STRIPS, _SAMPLED_LENGTH = 8, 7
_STRIPS_PER_READ = 48
# Text seldom runs against its page, so such a reading must be this many times as sure.
_PAGE_ADVANTAGE = 4.0


class Phrase(NamedTuple):
    """A strip that was read."""

    strip: Strip
    confidence: float
    words: list[Word]


class PagePipeline:
    def __init__(self, detector: Network, crops: Pipeline) -> None:
        self._detector, self._crops, self._alphabet = (
            detector,
            crops,
            Alphabet(crops.config.alphabet),
        )

    def read(self, pixels: Pixels, number: int = 1, dpi: int | None = None) -> Page:
        pieces = find_pieces(self._detector, pixels)
        direction = np.array([1.0, 0.0])
        if self._crops.options.rotate:
            direction = self._upright(pixels, pieces, page_direction(pieces))
        phrases = [
            phrase
            for start in range(0, len(pieces), _STRIPS_PER_READ)
            for phrase in self._phrases(pixels, pieces[start : start + _STRIPS_PER_READ], direction)
        ]
        lines = _lines(phrases, direction, pixels.shape)
        blocks = (
            "\n".join(one.text for one in block)
            for _, block in groupby(lines, lambda one: one.block)
        )
        angle = 90 * round(math.atan2(-direction[1], direction[0]) / (math.pi / 2)) % 360
        return Page(
            number, pixels.shape[1], len(pixels), angle, "\n\n".join(blocks), tuple(lines), dpi
        )

    def _read(
        self, pixels: Pixels, strips: Sequence[Strip], advantage: float
    ) -> list[tuple[Crop, FreeReading]]:
        crops = [trim(strip.cut(pixels)) for strip in strips]
        readings = self._crops.read_freely(
            [crop.grey for crop in crops], [True] * len(crops), advantage
        )
        return list(zip(crops, readings, strict=True))

    def _upright(self, pixels: Pixels, pieces: list[Piece], direction: Floats) -> Floats:
        """`direction` or its opposite, whichever the text runs in."""
        longest = sorted(pieces, key=lambda one: -len(one.outline))[:_SAMPLED_STRIPS]
        samples = []
        for strip in (strip_of(piece, direction) for piece in longest):
            reach = min(1, _SAMPLED_LENGTH * strip.height / strip.length) / 2
            samples.append(strip.part(0.5 - reach, 0.5 + reach))
        votes = {0: 0.0, 180: 0.0}
        for _, reading in self._read(pixels, samples, UPRIGHT_ADVANTAGE):
            if reading.angle in votes:
                votes[reading.angle] += (
                    len(reading.text)
                    * reading.chance_of(Orientation.UPRIGHT)
                    * (0.2 + reading.confidence)
                )
        return -direction if votes[180] > votes[0] else direction

    def _phrases(self, pixels: Pixels, pieces: list[Piece], direction: Floats) -> list[Phrase]:
        found = [(piece, strip_of(piece, direction)) for piece in pieces]
        found = [
            (p, strip) for p, strip in found if strip.length < LONGEST_ASPECT * (strip.height - 1)
        ]
        readings = self._read(pixels, [strip for _, strip in found], _PAGE_ADVANTAGE)
        return [
            self._phrase(strip, crop, reading, pixels.shape)
            for (piece, strip), (crop, reading) in zip(found, readings, strict=True)
            if _is_text(piece, reading)
        ]

    def _phrase(
        self, strip: Strip, crop: Crop, reading: FreeReading, shape: tuple[int, ...]
    ) -> Phrase:
        left, top, right, bottom = np.divide(
            crop.box, [round(strip.length), round(strip.height)] * 2
        )
        ends = ((left, right), (1 - bottom, 1 - top), (1 - right, 1 - left), (top, bottom))
        (begin, end), strip = ends[reading.angle // 90], strip.turned(reading.angle)
        words = list(re.finditer(r"\S+", reading.text))
        confidence = 0.0 if UNKNOWN in reading.text else reading.confidence
        spans, shares = np.array([(0.0, 1.0)]), np.ones(1)
        if len(words) > 1:
            places = reading.heads.places((reading.row, self._alphabet.encode(reading.text)))
            spans = character_edges(places.centres)[[word.span() for word in words]]
            spans[0, 0], spans[-1, 1] = 0, 1
            # Each word bears the line's doubt in proportion to that of its own characters.
            doubts = np.add.reduceat(
                1e-4 - np.log(places.chances.clip(1e-9, 1)), [w.start() for w in words]
            )
            shares = doubts / doubts.sum()
        quads = strip.quads(begin + spans * (end - begin))
        return Phrase(
            strip,
            confidence,
            [
                Word(
                    w[0],
                    round((UNKNOWN not in w[0]) * reading.confidence**share, 4),
                    _quad(quad, shape),
                )
                for w, share, quad in zip(words, shares.tolist(), quads, strict=True)
            ],
        )


def _is_text(piece: Piece, reading: FreeReading) -> bool:
    """Text that is hard to read stays if the detector is sure of it; a short scrap needs both."""
    letters = sum(map(str.isalnum, reading.text)) + reading.text.count(UNKNOWN)
    evidence = piece.score + 0.35 * reading.confidence + 0.03 * min(letters, 5)
    return bool(reading.text) and evidence > 0.94


def _quad(corners: Floats, shape: tuple[int, ...]) -> Quad:
    quad: Any = tuple(map(tuple, corners.round().clip(0, shape[1::-1]).astype(int).tolist()))
    return quad  # type: ignore[no-any-return]


def _lines(phrases: list[Phrase], direction: Floats, shape: tuple[int, ...]) -> list[Line]:
    axes, boxes = np.array([direction, direction[::-1] * (-1, 1)]), []
    for number, (strip, _, _) in enumerate(phrases):
        (left, start_y), (right, end_y) = (strip.centre[[0, -1]] @ axes.T).tolist()
        if strip.direction @ direction < 0.5:
            # Text across the page is a line of its own, where it begins.
            left, right, start_y = min(left, right), max(left, right), min(start_y, end_y)
            boxes.append(Box(number, left, right, start_y, start_y, 1e-3))
        else:
            boxes.append(Box(number, left, right, start_y, end_y, strip.height))
    lines = []
    for block, rows in enumerate(blocks_of(boxes)):
        for row in rows:
            parts = [phrases[box.number] for box in row]
            words = tuple(word for part in parts for word in part.words)
            corners = np.array([word.quad for word in words]).reshape(-1, 2)
            along = corners[-3:-1].sum(0) - corners[[0, 3]].sum(0)
            confidence = round(math.prod(part.confidence for part in parts), 4)
            text = " ".join(word.text for word in words)
            lines.append(
                Line(text, confidence, _quad(_around(corners, along), shape), block, words)
            )
    return lines


def _around(points: Floats, along: Floats) -> Floats:
    """The smallest rectangle in this direction that holds the points."""
    along = along / math.hypot(*along) if along.any() else np.array([1.0, 0.0])
    axes = np.array([along, along[::-1] * (-1, 1)])
    (left, top), (right, bottom) = (points @ axes.T).min(0), (points @ axes.T).max(0)
    corners: Floats = np.array([(left, top), (right, top), (right, bottom), (left, bottom)]) @ axes
    return corners

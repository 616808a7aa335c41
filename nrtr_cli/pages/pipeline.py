"""The whole way of a page, from its pixels to its lines, in order."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from nrtr_cli.alphabet import UNKNOWN, Alphabet
from nrtr_cli.arrays import Floats, Pixels
from nrtr_cli.config import Orientation
from nrtr_cli.images.grey import is_clean, to_grey
from nrtr_cli.pages.detection import Network, Piece, find_pieces
from nrtr_cli.pages.order import Box, blocks_of
from nrtr_cli.pages.page import Line, Page, Quad, Word
from nrtr_cli.pages.signs import AMOUNT, adds_a_sign, with_room_for_signs
from nrtr_cli.pages.strips import Strip, page_direction, strip_of
from nrtr_cli.recognition.details import character_edges
from nrtr_cli.recognition.free_reading import FreeReading
from nrtr_cli.recognition.margins import LONGEST_ASPECT, Crop, trim
from nrtr_cli.recognition.pipeline import Pipeline
from nrtr_cli.runtime.parallel import map_chunks
from nrtr_cli.textfiles import unaccented

# In thicknesses, the length of the strips that are read together.
_LENGTH_PER_READ = 900
# Text seldom runs against its page, so such a reading must be this many times as sure.
_PAGE_ADVANTAGE = 4.0
_LEAST_EVIDENCE = 0.92
_SURE_SIGN = 0.7
# A doubtful word of a photo is read again at this share of its height, with less of its neighbours.
_SURE_WORD, _WORD_LENGTH, _TIGHTER = 0.9, 6, 0.85


class Phrase(NamedTuple):
    """A strip that was read."""

    piece: Piece
    strip: Strip
    confidence: float
    words: list[Word]
    is_text: bool
    # Its vote on whether the page runs in the direction in which it was cut, or the other way.
    uprightness: float

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


class PagePipeline:
    def __init__(self, detector: Network, crops: Pipeline) -> None:
        self._detector, self._crops = detector, crops
        self._alphabet = Alphabet(crops.config.alphabet)

    def read(
        self, pixels: Pixels, number: int = 1, dpi: int | None = None, threads: int = 1
    ) -> Page:
        pieces = find_pieces(self._detector, pixels)
        direction = page_direction(pieces) if self._crops.options.rotate else np.array([1.0, 0.0])
        phrases = self._read_all(pixels, pieces, direction, threads)
        if sum(phrase.uprightness for phrase in phrases) < 0:
            direction = -direction
            # What did not read upside down may only have looked the same both ways.
            again = [phrase.piece for phrase in phrases if phrase.uprightness >= 0]
            phrases = [phrase for phrase in phrases if phrase.uprightness < 0]
            phrases += self._read_all(pixels, again, direction, threads)
        phrases = self._with_tighter_cuts(pixels, phrases, threads)
        phrases = self._with_signs(pixels, [phrase for phrase in phrases if phrase.is_text])
        lines = _lines(phrases, direction, pixels.shape)
        blocks = (
            "\n".join(one.text for one in block)
            for _, block in groupby(lines, lambda one: one.block)
        )
        angle = 90 * round(math.atan2(-direction[1], direction[0]) / (math.pi / 2)) % 360
        return Page(
            number, pixels.shape[1], len(pixels), angle, "\n\n".join(blocks), tuple(lines), dpi
        )

    def _read_all(
        self, pixels: Pixels, pieces: list[Piece], direction: Floats, threads: int
    ) -> list[Phrase]:
        strips = ((piece, strip_of(piece, direction)) for piece in pieces)
        thick_enough = (
            (piece, strip)
            for piece, strip in strips
            if strip.length < LONGEST_ASPECT * (strip.height - 1)
        )
        return self._read_strips(pixels, thick_enough, threads)

    def _read_strips(
        self, pixels: Pixels, strips: Iterable[tuple[Piece, Strip]], threads: int
    ) -> list[Phrase]:
        weighed = [(math.ceil(one[1].length / one[1].height), one) for one in strips]
        work = partial(self._phrases, pixels)
        return list(map_chunks(work, weighed, _LENGTH_PER_READ, threads))

    def _with_tighter_cuts(
        self, pixels: Pixels, phrases: list[Phrase], threads: int
    ) -> list[Phrase]:
        tighter = {
            index: (piece, Strip(strip.centre, _TIGHTER * strip.height))
            for index, (piece, strip, confidence, *_) in enumerate(phrases)
            if confidence < _SURE_WORD
            and strip.length < _WORD_LENGTH * strip.height
            and not is_clean(to_grey(strip.cut(pixels)))
        }
        for index, tight in zip(
            tighter, self._read_strips(pixels, tighter.values(), threads), strict=True
        ):
            first = phrases[index]
            if tight.confidence > first.confidence:
                # It may have cut off a mark or an accent, so it only settles letters.
                is_same = _plain(tight.text) == _plain(first.text)
                phrases[index] = first._replace(is_text=tight.is_text) if is_same else tight
        return phrases

    def _with_signs(self, pixels: Pixels, phrases: list[Phrase]) -> list[Phrase]:
        strips, wider = [phrase.strip for phrase in phrases], dict[int, tuple[Piece, Strip]]()
        for index, phrase in enumerate(phrases):
            if AMOUNT.fullmatch(phrase.text) and (
                strip := with_room_for_signs(phrase.strip, strips, pixels)
            ):
                wider[index] = phrase.piece, strip
        for index, signed in zip(wider, self._phrases(pixels, wider.values()), strict=True):
            if signed.confidence > _SURE_SIGN and adds_a_sign(phrases[index].text, signed.text):
                phrases[index] = signed
        return phrases

    def _phrases(self, pixels: Pixels, found: Iterable[tuple[Piece, Strip]]) -> Iterator[Phrase]:
        cut = [(piece, strip, trim(strip.cut(pixels))) for piece, strip in found]
        greys = [crop.grey for _, _, crop in cut]
        readings = self._crops.read_freely(greys, [True] * len(cut), _PAGE_ADVANTAGE)
        for (piece, strip, crop), reading in zip(cut, readings, strict=True):
            yield self._phrase(piece, strip, crop, reading, pixels.shape)

    def _phrase(
        self, piece: Piece, strip: Strip, crop: Crop, reading: FreeReading, shape: tuple[int, ...]
    ) -> Phrase:
        left, top, right, bottom = np.divide(
            crop.box, [round(strip.length), round(strip.height)] * 2
        )
        ends = ((left, right), (1 - bottom, 1 - top), (1 - right, 1 - left), (top, bottom))
        (begin, end), across = ends[reading.angle // 90], np.array(ends[reading.angle // 90 - 1])
        strip = strip.turned(reading.angle)
        words = list(re.finditer(r"\S+", reading.text))
        confidence = 0.0 if UNKNOWN in reading.text else reading.confidence
        spans = np.array([(0.0, 1.0)])
        shares: Floats = np.ones(1)
        if len(words) > 1:
            places = reading.heads.places((reading.row, self._alphabet.encode(reading.text)))
            spans = character_edges(places.centres)[[word.span() for word in words]]
            spans[0, 0], spans[-1, 1] = 0, 1
            # Each word bears the line's doubt in proportion to that of its own characters.
            doubts = np.add.reduceat(
                1e-4 - np.log(places.chances.clip(1e-9, 1)), [w.start() for w in words]
            )
            shares = doubts / doubts.sum()
        quads = _quads(strip.quads(begin + spans * (end - begin), across), shape)
        vote = (
            len(reading.text) * reading.chance_of(Orientation.UPRIGHT) * (0.2 + reading.confidence)
        )
        return Phrase(
            piece,
            strip,
            confidence,
            [
                Word(w[0], round((UNKNOWN not in w[0]) * reading.confidence**share, 4), quad)
                for w, share, quad in zip(words, shares.tolist(), quads, strict=False)
            ],
            _is_text(piece, reading),
            {0: vote, 180: -vote}.get(reading.angle, 0.0),
        )


def _plain(text: str) -> list[str]:
    return re.sub(r"[^\w ]|_", "", unaccented(text).lower()).split()


def _is_text(piece: Piece, reading: FreeReading) -> bool:
    """Text that is hard to read stays if the detector is sure of it; a short scrap needs both."""
    evidence = piece.score + 0.35 * reading.confidence + 0.03 * min(reading.letter_count, 5)
    return bool(reading.text) and evidence > _LEAST_EVIDENCE


def _quads(corners: Floats, shape: tuple[int, ...]) -> list[Quad]:
    quads = corners.round().clip(0, shape[1::-1]).astype(int).tolist()
    return [(tuple(a), tuple(b), tuple(c), tuple(d)) for a, b, c, d in quads]


def _lines(phrases: list[Phrase], direction: Floats, shape: tuple[int, ...]) -> list[Line]:
    axes, boxes = np.array([direction, direction[::-1] * (-1, 1)]), []
    for number, strip in enumerate(phrase.strip for phrase in phrases):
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
                Line(
                    text, confidence, _quads(_around(corners, along)[None], shape)[0], block, words
                )
            )
    return lines


def _around(points: Floats, along: Floats) -> Floats:
    """The smallest rectangle in this direction that holds the points."""
    along = along / math.hypot(*along) if along.any() else np.array([1.0, 0.0])
    axes = np.array([along, along[::-1] * (-1, 1)])
    (left, top), (right, bottom) = (points @ axes.T).min(0), (points @ axes.T).max(0)
    corners: Floats = np.array([(left, top), (right, top), (right, bottom), (left, bottom)]) @ axes
    return corners

"""Reads the strips of one picture, and places their words."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nrtr_cli.alphabet import UNKNOWN
from nrtr_cli.arrays import Floats, Pixels
from nrtr_cli.config import Orientation
from nrtr_cli.images.grey import is_clean
from nrtr_cli.pages.detection import Piece
from nrtr_cli.pages.page import Quad, Word
from nrtr_cli.pages.strips import Strip, strip_of
from nrtr_cli.recognition.details import character_edges
from nrtr_cli.recognition.free_reading import FreeReading
from nrtr_cli.recognition.margins import LONGEST_ASPECT, Crop, trim
from nrtr_cli.recognition.pipeline import Pipeline
from nrtr_cli.runtime.parallel import map_chunks

# In thicknesses, the length of the strips that are read together.
_LENGTH_PER_READ = 400
# Text seldom runs against its page, so such a reading must be this many times as sure.
_PAGE_ADVANTAGE = 4.0
_LEAST_EVIDENCE = 0.92
# In characters. A longer line shows how wide its spaces are.
_LONGEST_PARTED = 30


class Phrase(NamedTuple):
    """A strip that was read."""

    piece: Piece
    strip: Strip
    confidence: float
    words: list[Word]
    is_text: bool
    is_clean: bool
    # Its vote on whether the page runs in the direction in which it was cut, or the other way.
    uprightness: float

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


@dataclass(frozen=True)
class PhraseReader:
    crops: Pipeline
    pixels: Pixels
    threads: int

    def read_pieces(self, pieces: Iterable[Piece], direction: Floats) -> list[Phrase]:
        strips = ((piece, strip_of(piece, direction)) for piece in pieces)
        return self.read(
            (piece, strip)
            for piece, strip in strips
            if strip.length < LONGEST_ASPECT * (strip.height - 1)
        )

    def read(self, strips: Iterable[tuple[Piece, Strip]]) -> list[Phrase]:
        weighed = [(math.ceil(strip.aspect), (piece, strip)) for piece, strip in strips]
        return list(map_chunks(self._phrases, weighed, _LENGTH_PER_READ, self.threads))

    def _phrases(self, found: Iterable[tuple[Piece, Strip]]) -> Iterator[Phrase]:
        cut = [(piece, strip, trim(strip.cut(self.pixels))) for piece, strip in found]
        greys = [crop.grey for _, _, crop in cut]
        readings = self.crops.read_freely(greys, [True] * len(cut), _PAGE_ADVANTAGE)
        for (piece, strip, crop), reading in zip(cut, readings, strict=True):
            yield self._phrase(piece, strip, crop, reading)

    def _phrase(self, piece: Piece, strip: Strip, crop: Crop, reading: FreeReading) -> Phrase:
        clean, speller = is_clean(crop.grey), self.crops.speller
        # Unlike a user's crop, a piece may hold two words that stand close.
        if speller and len(reading.text) <= _LONGEST_PARTED and not clean:
            reading.text, chance = speller.parted(reading.heads, reading.row, reading.text)
            reading.text_confidence *= chance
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
            places = reading.heads.places((reading.row, self.crops.alphabet.encode(reading.text)))
            spans = character_edges(places.centres)[[word.span() for word in words]]
            spans[0, 0], spans[-1, 1] = 0, 1
            # Each word bears the line's doubt in proportion to that of its own characters.
            doubts = np.add.reduceat(
                1e-4 - np.log(places.chances.clip(1e-9, 1)), [w.start() for w in words]
            )
            shares = doubts / doubts.sum()
        quads = whole_pixel_quads(
            strip.quads(begin + spans * (end - begin), across), self.pixels.shape
        )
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
            clean,
            {0: vote, 180: -vote}.get(reading.angle, 0.0),
        )


def _is_text(piece: Piece, reading: FreeReading) -> bool:
    """Text that is hard to read stays if the detector is sure of it; a short scrap needs both."""
    evidence = piece.score + 0.35 * reading.confidence + 0.03 * min(reading.letter_count, 5)
    return bool(reading.text) and evidence > _LEAST_EVIDENCE


def whole_pixel_quads(corners: Floats, shape: tuple[int, ...]) -> list[Quad]:
    quads = corners.round().clip(0, shape[1::-1]).astype(int).tolist()
    return [(tuple(a), tuple(b), tuple(c), tuple(d)) for a, b, c, d in quads]

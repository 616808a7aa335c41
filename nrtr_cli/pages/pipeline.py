"""The whole way of a page, from its pixels to its lines, in order."""

import math
from itertools import groupby

import numpy as np

from nrtr_cli.arrays import Floats, Pixels
from nrtr_cli.pages.detection import Network, best_views, find_views
from nrtr_cli.pages.order import Box, blocks_of
from nrtr_cli.pages.page import Line, Page
from nrtr_cli.pages.phrases import Phrase, PhraseReader, whole_pixel_quads
from nrtr_cli.pages.rereading import (
    further_views,
    is_doubtful,
    is_sparse,
    with_signs,
    with_whole_words,
)
from nrtr_cli.pages.strips import page_direction
from nrtr_cli.pages.views import likeliest_views
from nrtr_cli.recognition.pipeline import Pipeline


class PagePipeline:
    def __init__(self, detector: Network, crops: Pipeline) -> None:
        self.detector, self.crops = detector, crops

    def read(
        self, pixels: Pixels, number: int = 1, dpi: int | None = None, threads: int = 1
    ) -> Page:
        views = find_views(self.detector, pixels)
        pieces = best_views(views, pixels.shape)
        direction = page_direction(pieces) if self.crops.options.rotate else np.array([1.0, 0.0])
        reader = PhraseReader(self.crops, pixels, threads)
        phrases = reader.read_pieces(pieces, direction)
        if sum(phrase.uprightness for phrase in phrases) < 0:
            direction = -direction
            # What did not read upside down may only have looked the same both ways.
            again = [phrase.piece for phrase in phrases if phrase.uprightness >= 0]
            phrases = [phrase for phrase in phrases if phrase.uprightness < 0]
            phrases += reader.read_pieces(again, direction)
        if is_sparse(phrases):
            if is_doubtful(phrases):
                others = further_views(self.detector, pixels, views, pieces)
                phrases += reader.read_pieces(others, direction)
                phrases = likeliest_views(phrases, self.crops.speller, pixels.shape)
            phrases = with_whole_words(reader, phrases, direction)
        phrases = with_signs(reader, [phrase for phrase in phrases if phrase.is_text])
        lines = _lines(phrases, direction, pixels.shape)
        blocks = (
            "\n".join(one.text for one in block)
            for _, block in groupby(lines, lambda one: one.block)
        )
        angle = 90 * round(math.atan2(-direction[1], direction[0]) / (math.pi / 2)) % 360
        return Page(
            number, pixels.shape[1], len(pixels), angle, "\n\n".join(blocks), tuple(lines), dpi
        )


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
                    text,
                    confidence,
                    whole_pixel_quads(_around(corners, along)[None], shape)[0],
                    block,
                    words,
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

"""The ink of a made-up document, with a box for each text: prose, tables, forms and charts."""

from itertools import pairwise
from random import Random

import cv2
import numpy as np

from nrtr_cli.arrays import Levels
from nrtr_cli.synthesis import patterns, typesetting
from nrtr_cli.synthesis.fonts import CAP_HEIGHT, Font, FontSet
from nrtr_cli.synthesis.text import Medium, TextSource

SIDE = 960
# The box of a line of print, from its baseline.
_ABOVE, _BELOW = 1.15 * CAP_HEIGHT, 0.35 * CAP_HEIGHT


def rectangle(left: float, top: float, right: float, bottom: float) -> Levels:
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float32)


class Document:
    def __init__(self, rng: Random, fonts: FontSet, text: TextSource) -> None:
        self._rng, self._fonts, self._text = rng, fonts, text
        self.ink = np.zeros((SIDE, SIDE), np.uint8)
        self.polygons: list[Levels] = []

    def _font(self) -> Font | None:
        return self._fonts.choose(
            self._rng, "Hag19", lambda font: not font.slanted or self._rng.random() < 0.2
        )

    def _write(
        self,
        font: Font,
        text: str,
        x: int,
        baseline: int,
        room: int,
        align: float = 0,
        spread: float = 0,
    ) -> int:
        """As many of the words as fit; returns where they end."""
        rng, words = self._rng, [word for word in text.split() if font.draws(word)]
        gap = font.glyph("M").advance if font.monospaced else CAP_HEIGHT * rng.uniform(0.3, 0.8)
        gap += spread * CAP_HEIGHT
        placed, pen = list[typesetting.Placed](), 0
        for word in words:
            glyphs = typesetting.shifted(
                typesetting.place(rng, font, word, typesetting.Spacing()), pen, 0
            )
            if (end := typesetting.bounds(glyphs)[2]) > room:
                break
            placed, pen = placed + glyphs, end + round(gap)
        if not placed:
            return x
        left, _, right, _ = typesetting.bounds(placed)
        x += round(align * (room - right))
        for ink, across, down in placed:
            window = self.ink[max(0, baseline + down) :, max(0, x + across) :][
                : len(ink), : ink.shape[1]
            ]
            np.maximum(window, ink[: len(window), : window.shape[1]], out=window)
        pad = max(1, 0.9 * CAP_HEIGHT - right + left) / 2
        self.polygons.append(
            rectangle(x + left - pad, baseline - _ABOVE, x + right + pad, baseline + _BELOW)
        )
        return x + right

    def _rule(self, start: tuple[int, int], end: tuple[int, int]) -> None:
        cv2.line(
            self.ink, start, end, self._rng.randint(90, 255), self._rng.choice((1, 2, 2, 3, 5))
        )

    def _typed_rule(self, font: Font, baseline: int) -> None:
        """A row of one mark, which is no text."""
        count, rng = len(self.polygons), self._rng
        mark, length = rng.choice("---==*"), rng.randint(25, 60)
        row = rng.choice((mark * length, mark * (length // 2), f"{mark} " * length))
        self._write(font, row, 20, baseline, SIDE - 40, rng.random())
        del self.polygons[count:]

    def prose(self, font: Font, top: int, bottom: int) -> None:
        rng = self._rng
        pitch, gutter = (
            round(CAP_HEIGHT * rng.uniform(1.5, 2.4)),
            round(CAP_HEIGHT * rng.uniform(1.8, 4)),
        )
        split = rng.randint(300, SIDE - 300) if rng.random() < 0.4 else SIDE - 20
        for left, room in ((20, split - 20), (split + gutter, SIDE - 20 - split - gutter)):
            for baseline in range(top + pitch, bottom - 10, pitch) if room > 0 else ():
                self._write(font, self._text.page_line(rng), left, baseline, room)

    def table(self, font: Font, top: int, bottom: int) -> None:
        rng, edges = self._rng, [20]
        pitch, ruled = round(CAP_HEIGHT * rng.uniform(1.8, 3.2)), rng.choice((0, 1, 2, 2))
        while edges[-1] < SIDE - 130:
            edges.append(min(SIDE - 10, edges[-1] + rng.choice((90, 130, 200, 260, 380))))
        rows, padding = range(top, bottom - pitch, pitch), 12 if ruled == 2 else 26
        for left, right in pairwise(edges):
            align, lone = rng.choice((0, 0, 0.5, 1)), right - left < 140
            for row in rows:
                text = (
                    patterns.fill(rng, rng.choice(("9", "9", "99", "A")))
                    if lone
                    else self._text.item(rng, Medium.PAGE)
                )
                if rng.random() < 0.85:
                    self._write(
                        font,
                        text,
                        left + padding,
                        row + (pitch + CAP_HEIGHT) // 2,
                        right - left - 2 * padding,
                        align,
                    )
            if ruled == 2 and rows:
                self._rule((left, top), (left, rows[-1] + pitch))
        for row in rows if ruled else ():
            self._rule((20, row), (edges[-1], row))

    def ledger(self, font: Font, top: int, bottom: int) -> None:
        """Amounts whose signs stand apart: near ones are part of them, and far ones alone."""
        rng, width = self._rng, self._rng.choice((300, 450))
        for baseline in range(top + 40, bottom - 10, round(CAP_HEIGHT * rng.uniform(1.8, 4))):
            for left in range(20, SIDE - width + 21, width):
                sign, amount, room = rng.choice("-----−+$€"), patterns.decimal(rng)[:6], width - 120
                if width > 300 and rng.random() < 0.4:
                    self._write(font, sign, left, baseline, room)
                    self._write(font, amount, left, baseline, room, 1)
                else:
                    text = rng.choice(
                        (f"{sign} {amount}", f"{sign} {amount}", f"{amount} -", amount)
                    )
                    self._write(font, text, left, baseline, room + 40, 0, rng.uniform(0, 2))

    def scattered(self, font: Font, top: int, bottom: int) -> None:
        """Lone characters, such as a page's number, some in a box."""
        rng = self._rng
        for baseline in range(top + 70, bottom - 40, 150):
            for left in range(rng.randint(60, 200), SIDE - 150, rng.randint(250, 500)):
                self._write(font, patterns.fill(rng, rng.choice("999A")), left, baseline, 60)
                if rng.random() < 0.4:
                    corner = left + rng.randint(40, 180), baseline + rng.randint(14, 35)
                    cv2.rectangle(
                        self.ink, (left - rng.randint(15, 55), baseline - 50), corner, 220, 2
                    )

    def form(self, font: Font, top: int, bottom: int) -> None:
        rng, typed = self._rng, self._font() or font
        for baseline in range(top + 50, bottom - 20, rng.randint(60, 90)):
            x = rng.randint(20, 60)
            if rng.random() < 0.4:
                self._icon(x, baseline - CAP_HEIGHT, CAP_HEIGHT)
                x += rng.randint(45, 70)
            x = (
                self._write(font, f"{self._text.word(rng)}{rng.choice(':: ')}", x, baseline, 400)
                + 50
            )
            end, drop = rng.randint(x + 100, max(x + 100, SIDE - 20)), rng.randint(3, 12)
            if rng.random() < 0.3:
                cv2.rectangle(self.ink, (x - 12, baseline - 38), (end, baseline + 14), 200, 2)
            else:
                self._rule((x - 40, baseline + drop), (end, baseline + drop))
            if rng.random() < 0.7:
                self._write(typed, self._text.line(rng, Medium.RECEIPT), x, baseline, end - x - 8)

    def _icon(self, x: int, y: int, side: int) -> None:
        rng, level = self._rng, self._rng.randint(120, 255)
        stroke, chance = rng.choice((cv2.FILLED, 2, 3)), rng.random()
        if chance < 0.4:
            cv2.rectangle(self.ink, (x, y), (x + side, y + side), level, stroke)
        elif chance < 0.55:
            cv2.circle(self.ink, (x + side // 2, y + side // 2), side // 2, level, cv2.FILLED)
        else:
            corners = [(x + rng.randint(0, side), y + rng.randint(0, side)) for _ in range(7)]
            cv2.drawContours(self.ink, [np.array(corners)], 0, level, stroke)

    def chart(self, font: Font, top: int, bottom: int) -> None:
        rng, floor, step = self._rng, bottom - 60, self._rng.randint(90, 170)
        if floor < top + 60:
            return
        self._rule((120, top), (120, floor))
        self._rule((120, floor), (SIDE - 20, floor))
        for y in range(floor, top + 30, -rng.randint(55, 110)):
            self._write(font, patterns.number(rng)[:3], 10, y + 12, 95, 1)
        points = [(x, rng.randint(top, floor)) for x in range(170, SIDE - 60, step)]
        bars = rng.random() < 0.5
        for x, y in points:
            self._write(font, patterns.number(rng)[:3], x - 36, floor + 48, 72, 0.5)
            if bars:
                cv2.rectangle(
                    self.ink, (x - 25, y), (x + 25, floor), rng.randint(60, 255), cv2.FILLED
                )
        if not bars:
            cv2.polylines(self.ink, [np.array(points)], False, 255, 3)

    def barcode(self, font: Font, top: int, bottom: int) -> None:
        rng, x = self._rng, self._rng.randint(20, 400)
        for _ in range(rng.randint(20, 50)):
            width = rng.choice((2, 3, 6, 9))
            self.ink[top + 20 : min(bottom, top + 130), x : x + width] = 255
            x += width + rng.choice((2, 4, 7))

    def fill(self) -> None:
        rng, top = self._rng, self._rng.randint(0, 80)
        parts = (
            self.prose,
            self.table,
            self.form,
            self.chart,
            self.barcode,
            self.ledger,
            self.scattered,
        )
        while top < SIDE - 120:
            bottom = min(SIDE - 10, top + rng.randint(150, 600))
            if font := self._font():
                rng.choices(parts, (3, 3, 2, 1, 0.3, 1.7, 3))[0](font, top, bottom)
                if bottom < SIDE - 60 and rng.random() < 0.4:
                    self._typed_rule(font, bottom := bottom + 35)
            top = bottom + rng.randint(10, 60)

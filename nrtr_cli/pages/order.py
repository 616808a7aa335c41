"""Reading order: pieces join into lines and lines into blocks, column after column."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from nrtr_cli.arrays import Floats

# In heights of the text: a line of prose is this long, and a block ends at a gap this wide.
_PROSE_LENGTH, _BLOCK_GAP = 9.0, 0.75
_LEAST_COLUMN_LINES = 3


class Box(NamedTuple):
    """A piece of text on the straightened page."""

    number: int
    left: float
    right: float
    # Of its centre line, at either end.
    start_y: float
    end_y: float
    height: float

    @property
    def y(self) -> float:
        return (self.start_y + self.end_y) / 2


Line = list[Box]


def _lines(boxes: Sequence[Box]) -> list[Line]:
    """From left to right, each box continues the line whose end it lies best in line with."""
    lines: list[Line] = []
    ends = np.empty((len(boxes), 3))
    for box in sorted(boxes, key=lambda one: one.left):
        right, y, height = ends[: len(lines)].T
        least = np.minimum(height, box.height)
        offset = abs(y - box.start_y) / least
        fits = (
            (offset < 0.55)
            & (right - box.left < least)
            & (np.maximum(height, box.height) < 3 * least)
        )
        index = int(np.where(fits, offset, np.inf).argmin()) if fits.any() else len(lines)
        lines += [[]] * (index == len(lines))
        lines[index].append(box)
        ends[index] = box.right, box.end_y, box.height
    return sorted(lines, key=lambda line: median(box.y for box in line))


def _runs(boxes: Sequence[Box]) -> list[Line]:
    """The stretches of each line between gaps that are wider than a space."""
    runs: list[Line] = []
    for line in _lines(boxes):
        for index, box in enumerate(line):
            if not index or box.left - line[index - 1].right > 0.45 * box.height:
                runs.append([])
            runs[-1].append(box)
    return runs


def _is_prose(starts: Floats, ends: Floats, heights: Floats) -> bool:
    """Whether most of these rows are long, and about as long as each other."""
    lengths = ends - starts
    full = (lengths > _PROSE_LENGTH * heights) & (lengths > 0.72 * np.percentile(lengths, 85))
    return bool(full.sum() >= max(_LEAST_COLUMN_LINES, 0.45 * len(lengths)))


def _are_columns(left: Floats, right: Floats) -> bool:
    """Of the runs beside a gutter. Those of a table or a receipt are short and in step."""
    if min(len(left), len(right)) < _LEAST_COLUMN_LINES:
        return False
    if _is_prose(*left.T[[0, 1, 3]]) and _is_prose(*right.T[[0, 1, 3]]):
        return True
    offsets = abs(left[:, 2, None] - right[:, 2]) / np.minimum(left[:, 3, None], right[:, 3])
    in_step = max(np.mean(offsets.min(axis) < 0.25) for axis in (0, 1))
    return bool(min(len(left), len(right)) > 4 and in_step < 0.6)


def _nearest(runs: Floats, distances: Floats) -> Floats:
    """Of each row, the run that is nearest to the gutter."""
    same_row = abs(runs[:, 2, None] - runs[:, 2]) < 0.5 * runs[:, 3, None]
    nearest: Floats = runs[~(same_row & (distances < distances[:, None])).any(1)]
    return nearest


def _best_gutter(runs: Floats) -> tuple[float, float, float] | None:
    """The x, top and bottom of the gutter that has most runs beside it.

    `runs` has a row of left, right, y and height for each.
    """
    lefts, rights, ys, heights = runs.T
    best, most, latest = None, 0, -np.inf
    for start, height in sorted(zip(lefts.tolist(), heights.tolist(), strict=True)):
        aligned = np.count_nonzero(abs(lefts - start - 0.4 * height) < 0.5 * height)
        if aligned < _LEAST_COLUMN_LINES or start < latest + 0.5 * height:
            continue
        latest, x = start, start - 0.1 * height
        crossing = (lefts < x) & (rights > x)
        cuts = np.sort(ys[crossing])
        stretches = np.searchsorted(cuts, ys)
        for stretch in np.unique(stretches[~crossing]).tolist():
            beside = ~crossing & (stretches == stretch)
            left, right = runs[beside & (rights <= x)], runs[beside & (lefts >= x)]
            if beside.sum() > most and _are_columns(
                _nearest(left, -left[:, 1]), _nearest(right, right[:, 0])
            ):
                edges = [-np.inf, *cuts.tolist(), np.inf]
                best, most = (x, edges[stretch], edges[stretch + 1]), int(beside.sum())
    return best


def _columns(runs: list[Line]) -> Iterator[list[Box]]:
    waiting = [runs]
    while waiting:
        if not (runs := waiting.pop()):
            continue
        extents = np.array(
            [(r[0].left, r[-1].right, (r[0].y + r[-1].y) / 2, r[0].height) for r in runs]
        )
        if (gutter := _best_gutter(extents)) is None:
            yield [box for run in runs for box in run]
            continue
        x, top, bottom = gutter
        lefts, _, ys, _ = extents.T
        # Above, left, right, below.
        places = np.select([ys <= top, ys >= bottom, lefts < x], [0, 3, 1], 2).tolist()
        waiting += [[r for r, p in zip(runs, places, strict=True) if p == n] for n in (3, 2, 1, 0)]


def blocks_of(boxes: Sequence[Box]) -> Iterator[list[Line]]:
    for column in _columns(_runs(boxes)):
        lines = _lines(column)
        ys = np.array([median(box.y for box in line) for line in lines])
        heights = np.array([median(box.height for box in line) for line in lines])
        gaps = (np.diff(ys) - (heights[1:] + heights[:-1]) / 2) / np.minimum(
            heights[1:], heights[:-1]
        )
        # Evenly spaced lines are one block, also when they are double-spaced.
        usual = float(np.clip(np.percentile(gaps, 30), 0, 1)) if len(gaps) > 2 else 0.0
        starts = [
            0,
            *(np.flatnonzero(gaps > max(_BLOCK_GAP, usual + 0.5)) + 1).tolist(),
            len(lines),
        ]
        yield from (lines[start:end] for start, end in pairwise(starts))

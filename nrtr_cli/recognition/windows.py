"""Reads lines wider than the widest input, through overlapping windows."""

from collections.abc import Sequence
from itertools import accumulate, islice

import numpy as np

from nrtr_cli.alphabet import END
from nrtr_cli.arrays import Floats, Integers, Pixels
from nrtr_cli.config import ModelConfig, Preprocessing
from nrtr_cli.recognition.preprocessing import ideal_width, resize

_SQUEEZE = 1.1
# In heights. A longer crop reads better through windows.
_LONGEST_WHOLE = 8.5
# Without the decoder, the CTC head reads best in short windows.
_WINDOW_HEIGHTS = 7
# A window shares this part of itself with the next.
_OVERLAP_PARTS = 8


def is_long(grey: Pixels, config: ModelConfig) -> bool:
    """A model without a CTC head squeezes any line into its widest input."""
    settings = config.preprocessing
    widest = min(_SQUEEZE * max(settings.widths), _LONGEST_WHOLE * settings.height)
    return bool(config.architecture.ctc_frames) and ideal_width(grey.shape, settings) > widest


def cut_windows(grey: Pixels, settings: Preprocessing, stretch: float) -> list[Pixels]:
    """At input size."""
    window = min(settings.widths, key=lambda width: abs(width - _WINDOW_HEIGHTS * settings.height))
    overlap = window // _OVERLAP_PARTS
    step = window - overlap
    count = max(2, round((stretch * ideal_width(grey.shape, settings) - overlap) / step))
    line = resize(grey, count * step + overlap, settings.height)
    return [line[:, index * step : index * step + window] for index in range(count)]


def central_frames(window_counts: Sequence[int], frames: int) -> list[Integers]:
    """Among the frames of all windows, those that spell each line with seams in mid-overlap."""
    shared, lines = frames // _OVERLAP_PARTS, list[Integers]()
    for count, first in zip(window_counts, accumulate(window_counts, initial=0), strict=False):
        kept = np.ones((count, frames), bool)
        kept[1:, : shared // 2] = kept[:-1, frames - shared + shared // 2 :] = False
        lines.append(first * frames + np.flatnonzero(kept))
    return lines


def without_cut_ends(windows: Floats, counts: Sequence[int]) -> Floats:
    """A copy with blanks in the frames that a neighbour sees better."""
    is_cut, central = np.ones(windows.shape[:2], bool), windows.copy()
    is_cut.flat[np.concatenate(central_frames(counts, windows.shape[1]))] = False
    central[is_cut] = np.where(np.arange(windows.shape[2]) == END, 0, -np.inf)
    return central


def _seams(earlier: Floats, later: Floats) -> Integers:
    """The shared frame at which each two windows agree best."""
    agreement = np.exp(earlier + later).sum(2)
    # A window is least sure near its own edge.
    seams: Integers = (agreement * np.hanning(agreement.shape[1])).argmax(1)
    return seams


def _mark_wide_gaps(ctc: Floats, space: int, frames_per_height: float) -> None:
    """A gap that runs past a window's edge is a margin to that window, so it gets no space."""
    classes = ctc.argmax(1)
    inked = np.flatnonzero(classes != END)
    for gap in np.flatnonzero(np.diff(inked) > 1.6 * frames_per_height):
        if space not in classes[inked[gap : gap + 2]]:
            middle = ctc[inked[gap : gap + 2].sum() // 2]
            middle[[END, space]] = middle[[space, END]]


def join(
    windows: Floats, counts: Sequence[int], greys: Sequence[Pixels], space: int | None
) -> list[Floats]:
    """Each line's CTC frames, joined by position, so that no text has to be matched up."""
    shared, firsts = windows.shape[1] // _OVERLAP_PARTS, np.cumsum(counts) - counts
    seams = _seams(windows[:-1, -shared:], windows[1:, :shared])
    starts, ends = np.append(0, seams), np.append(seams - shared, 0) + windows.shape[1]
    starts[firsts], ends[firsts - 1] = 0, windows.shape[1]
    pieces = (window[start:end] for window, start, end in zip(windows, starts, ends, strict=True))
    lines = [np.concatenate(list(islice(pieces, count))) for count in counts]
    if space is not None:
        for grey, line in zip(greys, lines, strict=True):
            _mark_wide_gaps(line, space, len(line) * grey.shape[0] / grey.shape[1])
    return lines


def mean_by_line(log_probabilities: Floats, counts: Sequence[int]) -> Floats:
    sums = np.add.reduceat(np.exp(log_probabilities), np.cumsum(counts) - counts)
    means: Floats = np.log(sums / np.array(counts)[:, None])
    return means

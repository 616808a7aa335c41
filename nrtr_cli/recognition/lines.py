"""Reads lines wider than the widest input, through overlapping windows."""

from itertools import pairwise

import numpy as np

from nrtr_cli.alphabet import END
from nrtr_cli.arrays import Floats, Pixels
from nrtr_cli.config import Preprocessing
from nrtr_cli.recognition.engine import Encoding, Engine
from nrtr_cli.recognition.preprocessing import ideal_width, resize, standardize

_SQUEEZE = 1.1
# Without the decoder, the CTC head reads best in short windows of widened letters.
_WINDOW_HEIGHTS = 7
_STRETCH = 1.25


def is_long(grey: Pixels, settings: Preprocessing) -> bool:
    return ideal_width(grey.shape, settings) > _SQUEEZE * max(settings.widths)


def _seam(earlier: Floats, later: Floats) -> int:
    """The shared frame at which two windows agree best, by preference on a character."""
    agreement = np.exp(earlier + later)
    scores = agreement[:, END + 1 :].sum(1) + 0.1 * agreement[:, END]
    # A window is least sure near its own edge.
    return int((scores * np.hanning(len(scores))).argmax())


def _mark_wide_gaps(ctc: Floats, space: int, frames_per_height: float) -> None:
    """A gap that runs past a window's edge is a margin to that window, so it gets no space."""
    classes = ctc.argmax(1)
    for before, after in pairwise(np.flatnonzero(classes != END).tolist()):
        if after - before > 1.6 * frames_per_height and space not in classes[[before, after]]:
            middle = ctc[(before + after) // 2]
            middle[[END, space]] = middle[[space, END]]


def encode_line(
    engine: Engine, grey: Pixels, settings: Preprocessing, space: int | None
) -> Encoding:
    """The windows' CTC frames joined by position, so that no text has to be matched up."""
    window = min(settings.widths, key=lambda width: abs(width - _WINDOW_HEIGHTS * settings.height))
    overlap = window // 4
    step = window - overlap
    count = max(2, round((_STRETCH * ideal_width(grey.shape, settings) - overlap) / step))
    line = resize(grey, count * step + overlap, settings.height)
    crops = [line[:, index * step : index * step + window] for index in range(count)]
    encoding = engine.encode(standardize(crops))
    windows, layout = encoding.ctc, encoding.layout
    assert windows is not None
    shared = windows.shape[1] // 4
    pieces, start = [], 0
    for earlier, later in pairwise(windows):
        seam = _seam(earlier[-shared:], later[:shared])
        pieces.append(earlier[start : len(earlier) - shared + seam])
        start = seam
    ctc = np.concatenate([*pieces, windows[-1][start:]])
    if space is not None:
        _mark_wide_gaps(ctc, space, len(ctc) * grey.shape[0] / grey.shape[1])
    if layout is not None:
        layout = np.log(np.exp(layout).mean(0, keepdims=True))
    return Encoding(None, ctc[None], layout)

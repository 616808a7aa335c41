"""The text that a PDF's page has already, and where."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pypdfium2 import raw

from nrtr_cli.arrays import Floats

# In a word's heights: how near a run must come to its centre, and how thick it may be. A thicker
# one may be a watermark across it.
_NEAR, _THICKEST = 0.3, 1.25


class ExistingText:
    def __init__(self, page: Any) -> None:
        text, objects = page.get_textpage(), page.get_objects([raw.FPDF_PAGEOBJ_TEXT])
        words = text.get_text_bounded().split()
        self._words, self._letters = set(words), "".join(words)
        runs = [text.get_rect(index) for index in range(text.count_rects())]
        # Left, bottom, right and top.
        self._boxes = np.reshape([*runs, *_written_annotations(page)], (-1, 4))
        self._thicknesses = (self._boxes[:, 2:] - self._boxes[:, :2]).min(1)
        # A field or a note holds text of any size.
        self._thicknesses[len(runs) :] = 0
        modes = map(raw.FPDFTextObj_GetTextRenderMode, objects)
        self._has_invisible = raw.FPDF_TEXTRENDERMODE_INVISIBLE in modes

    def holds(self, words: Sequence[str], quads: Floats) -> NDArray[np.bool]:
        """Which words of a line the page has; `quads` are in its own coordinates."""
        # Another program's invisible copy of a line need not lie on it.
        if self._has_invisible and "".join(words) in self._letters:
            return np.ones(len(words), bool)
        centres, heights = quads.mean(1)[:, None], np.hypot(*(quads[:, 0] - quads[:, 3]).T)[:, None]
        distances = np.maximum(self._boxes[:, :2] - centres, centres - self._boxes[:, 2:]).max(2)
        is_known = np.array([[word in self._words] for word in words])
        may_be_it = is_known | (self._thicknesses < _THICKEST * heights)
        held: NDArray[np.bool] = ((distances < _NEAR * heights) & may_be_it).any(1)
        return held


def _has_text(page: Any, annotation: Any) -> bool:
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    if kind == raw.FPDF_ANNOT_STAMP:
        # A stamp may also be a picture of words.
        count = raw.FPDFAnnot_GetObjectCount(annotation)
        parts = (raw.FPDFAnnot_GetObject(annotation, index) for index in range(count))
        return raw.FPDF_PAGEOBJ_TEXT in map(raw.FPDFPageObj_GetType, parts)
    # The length counts a terminator of two bytes.
    is_filled = raw.FPDFAnnot_GetFormFieldValue(page.formenv, annotation, None, 0) > 2
    return bool(is_filled or kind == raw.FPDF_ANNOT_FREETEXT)


def _written_annotations(page: Any) -> Iterator[tuple[float, ...]]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, box = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        if _has_text(page, annotation):
            raw.FPDFAnnot_GetRect(annotation, box)
            corners = np.array([(box.left, box.bottom), (box.right, box.top)])
            yield *corners.min(0), *corners.max(0)
        raw.FPDFPage_CloseAnnot(annotation)

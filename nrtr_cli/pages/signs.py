"""A sign apart from its amount, or a leading point, is too slight for the detector."""

import re
from collections.abc import Sequence

import numpy as np

from nrtr_cli.arrays import Pixels
from nrtr_cli.pages.strips import Strip

AMOUNT = re.compile(r"[$€£]?[.,]?\d[\d., ]*%?")
# In heights: how far a sign is sought, and what is left clear before the next text.
_REACH, _CLEARANCE = 4.0, 0.2


def with_room_for_signs(strip: Strip, others: Sequence[Strip], pixels: Pixels) -> Strip | None:
    """The strip, longer at each end beyond which there is ink; None if there is none."""
    along, (start, end) = strip.direction, strip.centre[[0, -1]]
    tips = np.array([other.centre[[0, -1]] for other in others]) - start
    in_row = tips[(abs(tips @ (along[::-1] * (-1, 1))) < strip.height / 2).any(1)] @ along
    before = -in_row.max(1)[in_row.min(1) < -1], start, -along
    after = in_row.min(1)[in_row.max(1) > strip.length + 1] - strip.length, end, along
    contrast, ends = np.ptp(strip.cut(pixels)), []
    for gaps, tip, outwards in (before, after):
        reach = gaps.min(initial=_REACH * strip.height) - _CLEARANCE * strip.height
        middle = Strip(np.array([tip, tip + reach * outwards]), strip.height / 2)
        has_ink = reach > 1 and np.ptp(middle.cut(pixels), (0, 1)).max() > contrast / 3
        ends.append(tip + has_ink * reach * outwards)
    return None if np.array_equal(ends, [start, end]) else Strip(np.array(ends), strip.height)


def adds_a_sign(amount: str, wider: str) -> bool:
    before, found, after = wider.partition(amount)
    is_point = (before, after) == (".", "") and amount.isdigit()
    return bool(found) and (is_point or (before + after).strip() in ("-", "–", "+"))

"""Tells the edges of text from those of outlines, rules and dust."""

import cv2
import numpy as np

from nrtr_cli.arrays import Pixels

_MOST_PIECES = 400
_SHORTEST_RULE = 16


def without_rules_and_dust(edges: Pixels, threshold: float) -> Pixels | None:
    """The edges of the text alone, where it stands inside an outline or among specks."""
    mask = cv2.threshold(edges, threshold, 1, cv2.THRESH_BINARY)[1]
    if cv2.countNonZero(mask) > 0.55 * mask.size:
        return None
    count, labels, statistics, _ = cv2.connectedComponentsWithStats(mask)
    if count > _MOST_PIECES:
        return None
    boxes = statistics[:, :4].tolist()
    _, _, span_across, span_down = cv2.boundingRect(mask)

    def is_rule(label: int) -> bool:
        x, y, width, height = boxes[label]
        # A minus or an underscore is not a rule, even where it stands alone.
        if max(width, height) < _SHORTEST_RULE or (
            width < 0.85 * span_across and height < 0.85 * span_down
        ):
            return False
        # Clear of rounded corners, and of the edge's own width.
        inset = min(width, height) // 7 + 3
        inside = labels[y + inset : y + height - inset, x + inset : x + width - inset]
        return max(width, height) > 12 * min(width, height) or not (inside == label).any()

    def is_rounded_corner(label: int) -> bool:
        x, y, width, height = boxes[label]
        rows, columns = mask.shape
        in_corner = x in (0, columns - width) and y in (0, rows - height)
        return in_corner and max(width, height) < 0.4 * min(rows, columns)

    pieces = [one for one in range(1, count) if not is_rule(one) and not is_rounded_corner(one)]
    size = max((min(boxes[label][2:]) for label in pieces), default=0)
    if size < 10:
        return None
    letters = np.zeros(count, np.uint8)
    letters[[label for label in pieces if max(boxes[label][2:]) > 0.5 * size]] = 1
    x, y, width, height = cv2.boundingRect(letters.take(np.asarray(labels)))
    # Signs and points may stand anywhere along the line, and accents near it; dust does not.
    kept = np.zeros(count, np.uint8)
    for label in pieces:
        left, top, across, down = boxes[label]
        aside, off_line = (
            max(x - left - across, left - x - width),
            max(y - top - down, top - y - height),
        )
        kept[label] = off_line < 0 or max(aside, 3 * off_line) < 1.5 * size
    return edges * kept.take(np.asarray(labels)) if height < 0.55 * span_down else None

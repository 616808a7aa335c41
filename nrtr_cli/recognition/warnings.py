"""Why a reading is not to be trusted, where the user can do something about it."""

from nrtr_cli.alphabet import UNKNOWN
from nrtr_cli.config import Orientation
from nrtr_cli.recognition.free_reading import FreeReading
from nrtr_cli.recognition.margins import Crop
from nrtr_cli.recognition.reading import Reading
from nrtr_cli.recognition.slant import is_slanted_line

SEVERAL_LINES = "several lines of text; use `nrtr read`, or crop one line at a time"
WHOLE_PICTURE = "no single line of text; for a whole photo or page, use `nrtr read`"
SLANTED = "a slanted line; use `nrtr read`, or give its corners as a quad"
OUTSIDE_ALPHABET = "characters outside the model's alphabet, such as those of another script"
LEFT_OUT = "entries of the lexicon that the model's alphabet cannot spell"
# An image this large on its short side, with no clear reading, is taken for a whole picture.
_PICTURE_SIDE = 200
_SUSPECTED = 0.02


def _is_whole_picture(crop: Crop, free: FreeReading) -> bool:
    left, top, right, bottom = crop.box
    unread = not free.text or (free.confidence < 0.3 and UNKNOWN not in free.text)
    return (
        unread and min(right - left, bottom - top) >= _PICTURE_SIDE and bool(crop.grey.std() > 10)
    )


def needs_the_detector(free: FreeReading, answer: Reading) -> bool:
    suspected = free.chance_of(Orientation.SEVERAL_LINES) > _SUSPECTED
    # Two short lines can pass for a sideways one.
    oddly_turned = free.angle and answer.confidence < 0.5
    return bool(suspected or oddly_turned) or answer.warning in (WHOLE_PICTURE, SLANTED)


def warning_for(crop: Crop, free: FreeReading, confidence: float, text: str) -> str | None:
    if free.chance_of(Orientation.SEVERAL_LINES) > 0.5:
        return SEVERAL_LINES
    if _is_whole_picture(crop, free):
        return WHOLE_PICTURE
    if free.confidence < 0.5 and is_slanted_line(crop.grey):
        return SLANTED
    if UNKNOWN in text or (UNKNOWN in free.text and confidence < 0.5):
        return OUTSIDE_ALPHABET
    return None

"""Which turns of a crop to read, and when a turned reading wins."""

from nrtr_cli.arrays import Pixels
from nrtr_cli.config import Orientation
from nrtr_cli.recognition.free_reading import FreeReading

# Height over width from which a crop may hold sideways text.
_TALL = 1.2
_SUSPECTED = 0.03
# Most text is upright, so a turned reading must be this much surer.
UPRIGHT_ADVANTAGE = 1.2


def turns_to_try(crop: Pixels, upright: FreeReading, advantage: float) -> list[Orientation]:
    height, width = crop.shape
    if upright.confidence > 1 / advantage and upright.text:
        return []
    turns = [Orientation.TURNED_90, Orientation.TURNED_180, Orientation.TURNED_270]
    tall = height > _TALL * width
    # Without a head for orientations, a poor reading is the only sign of upside-down text.
    unknown = upright.orientations is None and upright.confidence < 0.3
    hints = zip(turns, (tall, unknown, tall), strict=True)
    return [turn for turn, hint in hints if hint or upright.chance_of(turn) > _SUSPECTED]


def is_better_turned(turned: FreeReading, best: FreeReading, advantage: float) -> bool:
    letters = turned.letter_count
    # One turned character is too often another upright one: N and Z, 6 and 9, I and a dash.
    if letters < 2 and not (letters and best.chance_of(Orientation.UPRIGHT) < 0.1):
        return False
    # These digits read as digits either way up.
    if (
        turned.angle == 180
        and set(turned.text) <= set("01689 .")
        and best.chance_of(Orientation.UPRIGHT) > 0.3
    ):
        return False
    if best.angle:
        return turned.confidence > best.confidence
    if not best.text:
        return turned.confidence > min(0.8, advantage * best.confidence)
    return turned.confidence > advantage * best.confidence

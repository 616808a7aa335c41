"""What recognition returns."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Character:
    """`span` is in the crop's pixels: x for angles 0 and 180, y for 90 and 270."""

    character: str
    confidence: float
    span: tuple[int, int]


@dataclass(frozen=True, slots=True)
class Alternative:
    """`probability` is the model's own, for this exact text; it is not calibrated."""

    text: str
    probability: float


@dataclass(frozen=True, slots=True)
class Reading:
    text: str
    # The estimated chance that the whole text is right, case aside.
    confidence: float
    # How far the text is turned counter-clockwise in the image.
    angle: int = 0
    # Set when the image is not a crop of one line, or has characters outside the alphabet.
    warning: str | None = None
    characters: tuple[Character, ...] | None = None
    alternatives: tuple[Alternative, ...] | None = None

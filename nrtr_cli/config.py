"""What defines a model: its network, its alphabet and the shape of its input."""

from dataclasses import dataclass, replace
from enum import IntEnum

from nrtr_cli.alphabet import LATIN_CHARACTERS, PAPER_CHARACTERS


class Orientation(IntEnum):
    """How text lies in a crop. Turns are counter-clockwise."""

    UPRIGHT = 0
    TURNED_90 = 1
    TURNED_180 = 2
    TURNED_270 = 3
    SEVERAL_LINES = 4


@dataclass(frozen=True)
class Architecture:
    # Each 3x3 convolution as (channels, vertical stride, horizontal stride).
    convolutions: tuple[tuple[int, int, int], ...]
    d_model: int
    heads: int
    d_ff: int
    encoder_blocks: int
    decoder_blocks: int
    dropout: float = 0.0
    # CTC predictions for each encoder token; 0 builds no CTC head.
    ctc_frames: int = 0
    layout_head: bool = False

    @property
    def has_decoder(self) -> bool:
        """A model without one is made for speed: its CTC head reads alone, and only once."""
        return self.decoder_blocks > 0


@dataclass(frozen=True)
class Preprocessing:
    """A crop takes the listed width nearest to height * (stretch * aspect ratio + slack)."""

    height: int
    widths: tuple[int, ...]
    stretch: float = 1.0
    slack: float = 0.0

    def batch_columns(self, batch_size: int) -> int:
        """A batch size counts crops three heights wide, so that memory is level across widths."""
        return batch_size * 3 * self.height


@dataclass(frozen=True)
class ModelConfig:
    architecture: Architecture
    alphabet: str
    preprocessing: Preprocessing
    # Of a text, for a model without a CTC head.
    max_length: int = 64
    # Weights of the logistic model in recognition/confidence.py; training fits them.
    calibration: tuple[float, float, float, float, float] = (0.0, 0.6, 0.4, 0.0, 0.0)
    line_calibration: tuple[float, float] = (0.0, 1.0)


@dataclass(frozen=True)
class DetectorConfig:
    # At strides of 4, 8, 16 and 32.
    channels: tuple[int, int, int, int] = (32, 48, 96, 128)


# The detector marks a piece of text less this share of its thickness on every side, and gives the
# logarithm of that thickness over the usual one, in pixels.
CORE_INSET, USUAL_THICKNESS = 0.275, 16.0
DETECTOR_PRESET = "detector"

_PAPER_BASE = ModelConfig(
    Architecture(
        convolutions=((32, 2, 2), (64, 2, 2)),
        d_model=512,
        heads=8,
        d_ff=1024,
        encoder_blocks=6,
        decoder_blocks=6,
        dropout=0.1,
    ),
    PAPER_CHARACTERS,
    Preprocessing(height=32, widths=(32, 64, 96, 128, 160, 192, 256, 320, 384, 512, 640)),
)

PRESETS = {
    "small": ModelConfig(
        Architecture(
            convolutions=(
                (32, 2, 2),
                (64, 2, 2),
                (64, 1, 1),
                (128, 2, 2),
                (128, 1, 1),
                (128, 1, 1),
                (192, 2, 1),
            ),
            d_model=256,
            heads=4,
            d_ff=768,
            encoder_blocks=4,
            decoder_blocks=1,
            ctc_frames=2,
            layout_head=True,
        ),
        LATIN_CHARACTERS,
        Preprocessing(48, (80, 112, 144, 192, 256, 352), stretch=0.7, slack=0.65),
    ),
    "tiny": ModelConfig(
        Architecture(
            convolutions=((16, 2, 2), (32, 2, 2), (48, 2, 1), (64, 2, 1)),
            d_model=64,
            heads=2,
            d_ff=128,
            encoder_blocks=1,
            decoder_blocks=1,
            ctc_frames=1,
            layout_head=True,
        ),
        LATIN_CHARACTERS,
        Preprocessing(32, (64, 96, 128, 192, 320, 640)),
    ),
    "paper-base": _PAPER_BASE,
    "paper-big": replace(
        _PAPER_BASE, architecture=replace(_PAPER_BASE.architecture, encoder_blocks=12, d_ff=4096)
    ),
}

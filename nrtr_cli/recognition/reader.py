"""Reads framed crops with one model: batching, long lines and turned text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.arrays import Floats, Pixels
from nrtr_cli.config import Layout, ModelConfig
from nrtr_cli.recognition import lines
from nrtr_cli.recognition.confidence import confidences, evidence
from nrtr_cli.recognition.decoding import check, read_freely
from nrtr_cli.recognition.engine import Encoding, Engine
from nrtr_cli.recognition.preprocessing import fit, standardize
from nrtr_cli.recognition.scoring import Checked, Folding
from nrtr_cli.textfiles import tidy

# Height over width from which a crop may hold sideways text.
_TALL = 1.2
_SUSPECTED = 0.03
# Most text is upright, so a turned reading must be this much surer.
_UPRIGHT_ADVANTAGE = 1.5
_ONLY_UPRIGHT = [1.0] + [0.0] * (len(Layout) - 1)


@dataclass(slots=True)
class Attempt:
    """The free reading of a crop in one orientation."""

    checked: Checked
    text: str
    evidence: Floats
    text_confidence: float
    layout: list[float]
    batch: Encoding
    row: int
    angle: int = 0

    @property
    def confidence(self) -> float:
        return self.text_confidence * self.layout[Layout.UPRIGHT]

    @property
    def encoding(self) -> Encoding:
        return self.batch.only(self.row)


class Reader:
    def __init__(self, engine: Engine, config: ModelConfig, batch_size: int) -> None:
        self.engine, self.config, self._batch_size = engine, config, batch_size
        self.alphabet = Alphabet(config.alphabet)
        self.folding = Folding.to_letters_and_digits(self.alphabet)

    def read(self, crops: Sequence[Pixels]) -> list[Attempt]:
        """The best attempt for each grey crop, over the turns that it calls for."""
        best = self.read_upright(crops)
        turns = [(i, turn) for i, crop in enumerate(crops) for turn in _turns_to_try(crop, best[i])]
        turned = [np.ascontiguousarray(np.rot90(crops[index], -turn)) for index, turn in turns]
        for (index, turn), attempt in zip(turns, self.read_upright(turned), strict=True):
            attempt.angle = 90 * turn
            if _is_better_turned(attempt, best[index]):
                best[index] = attempt
        return best

    def read_upright(self, crops: Sequence[Pixels]) -> list[Attempt]:
        attempts: dict[int, Attempt] = {}
        for members, encoding in self._encodings(crops):
            attempts.update(zip(members, self._attempts(encoding), strict=True))
        return [attempts[index] for index in range(len(crops))]

    def confidence_of(self, attempt: Attempt, other: Checked) -> float:
        """The confidence in another text for the same crop."""
        rows = evidence(attempt.encoding, [other], self.folding)
        return float(confidences(rows, self.config.calibration)[0]) * attempt.layout[Layout.UPRIGHT]

    def _encodings(self, crops: Sequence[Pixels]) -> Iterator[tuple[Sequence[int], Encoding]]:
        settings = self.config.preprocessing
        by_width = defaultdict(list)
        for index, crop in enumerate(crops):
            if self.config.architecture.ctc_frames and lines.is_long(crop, settings):
                space = self.alphabet.token_of.get(" ")
                yield [index], lines.encode_line(self.engine, crop, settings, space)
            else:
                fitted = fit(crop, settings)
                by_width[fitted.shape[1]].append((index, fitted))
        for width, members in by_width.items():
            # Fewer wide crops go together, which keeps memory level.
            size = max(1, min(self._batch_size, self._batch_size * 3 * settings.height // width))
            for start in range(0, len(members), size):
                indices, batch = zip(*members[start : start + size], strict=True)
                yield indices, self.engine.encode(standardize(batch))

    def _attempts(self, encoding: Encoding) -> Iterator[Attempt]:
        checked = read_freely(self.engine, encoding, self.config.max_length)
        texts = [self.alphabet.decode(one.tokens) for one in checked]
        for row, text in enumerate(texts):
            if " " in text and (spaced := tidy(text)) != text:
                texts[row], tokens = spaced, self.alphabet.encode(spaced)
                (checked[row],) = check(self.engine, encoding, np.array([row]), [tokens])
        rows = evidence(encoding, checked, self.folding)
        chances = confidences(rows, self.config.calibration).tolist()
        layouts = None if encoding.layout is None else np.exp(encoding.layout).tolist()
        for row, text in enumerate(texts):
            layout = layouts[row] if layouts else _ONLY_UPRIGHT
            yield Attempt(checked[row], text, rows[row], chances[row], layout, encoding, row)


def _turns_to_try(crop: Pixels, upright: Attempt) -> list[Layout]:
    height, width = crop.shape
    if upright.confidence > 1 / _UPRIGHT_ADVANTAGE and upright.text:
        return []
    turns = [Layout.TURNED_90, Layout.TURNED_180, Layout.TURNED_270]
    tall = height > _TALL * width
    # Without a layout head, a poor reading is the only sign of upside-down text.
    unknown = upright.batch.layout is None and upright.confidence < 0.3
    return [
        turn
        for turn in turns
        if upright.layout[turn] > _SUSPECTED or (unknown if turn is Layout.TURNED_180 else tall)
    ]


def _is_better_turned(turned: Attempt, best: Attempt) -> bool:
    letters = sum(map(str.isalnum, turned.text))
    # One turned character is too often another upright one: N and Z, 6 and 9, I and a dash.
    if letters < 2 and not (letters and best.layout[Layout.UPRIGHT] < 0.1):
        return False
    # These digits read as digits either way up.
    if (
        turned.angle == 180
        and set(turned.text) <= set("01689 .")
        and best.layout[Layout.UPRIGHT] > 0.3
    ):
        return False
    if best.angle:
        return turned.confidence > best.confidence
    if not best.text:
        return turned.confidence > min(0.8, _UPRIGHT_ADVANTAGE * best.confidence)
    return turned.confidence > _UPRIGHT_ADVANTAGE * best.confidence

"""Reads framed crops with one model: batching, long lines and turned text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.arrays import Pixels
from nrtr_cli.config import ModelConfig, Orientation
from nrtr_cli.decoding.greedy import check, read_freely
from nrtr_cli.decoding.scoring import Decoded, Folding, joint_scores
from nrtr_cli.decoding.spelling import NEUTRAL_BONUS, Speller
from nrtr_cli.recognition import windows
from nrtr_cli.recognition.confidence import confidences, ctc_likelihoods, evidence
from nrtr_cli.recognition.free_reading import FreeReading
from nrtr_cli.recognition.preprocessing import fit, standardize
from nrtr_cli.recognition.turns import is_better_turned, turns_to_try
from nrtr_cli.runtime.engine import Encoding, Engine
from nrtr_cli.textfiles import tidy

_ONLY_UPRIGHT = [1.0] + [0.0] * (len(Orientation) - 1)


class Pipeline:
    def __init__(
        self, engine: Engine, config: ModelConfig, batch_size: int, words: Path | None = None
    ) -> None:
        self.engine, self.config, self._batch_size = engine, config, batch_size
        self.alphabet = Alphabet(config.alphabet)
        self.folding = Folding.to_letters_and_digits(self.alphabet)
        self._speller = words and Speller(words, self.alphabet, self.folding)

    def read(self, crops: Sequence[Pixels]) -> list[FreeReading]:
        """The best attempt for each grey crop, over the turns that it calls for."""
        best = self.read_upright(crops)
        turns = [(i, turn) for i, crop in enumerate(crops) for turn in turns_to_try(crop, best[i])]
        turned = [np.ascontiguousarray(np.rot90(crops[index], -turn)) for index, turn in turns]
        for (index, turn), attempt in zip(turns, self.read_upright(turned), strict=True):
            attempt.angle = 90 * turn
            if is_better_turned(attempt, best[index]):
                best[index] = attempt
        return best

    def read_upright(self, crops: Sequence[Pixels]) -> list[FreeReading]:
        attempts: dict[int, FreeReading] = {}
        for members, encoding in self._encodings(crops):
            read = self._attempts([crops[index] for index in members], encoding)
            attempts.update(zip(members, read, strict=True))
        return [attempts[index] for index in range(len(crops))]

    def confidence_of(self, attempt: FreeReading, other: Decoded) -> float:
        """The confidence in another text for the same crop."""
        if not (letters := self.folding.tokens(other.tokens)):
            # With no letter or digit to be right about, the marks themselves must fit.
            chance = np.exp(joint_scores(attempt.encoding, np.zeros(1, int), [other])[0])
            return float(chance) * attempt.layout[Orientation.UPRIGHT]
        inside = self.alphabet.decode(other.tokens).lower() in attempt.text.lower()
        # Marks at the ends, such as a currency sign, do not bear on what is left.
        if inside and letters == self.folding.tokens(attempt.checked.tokens):
            return attempt.confidence
        likelihoods = ctc_likelihoods(attempt.encoding, [other], self.folding)
        rows = evidence([other], likelihoods, [NEUTRAL_BONUS], self.folding)
        return (
            float(confidences(rows, self.config.calibration)[0])
            * attempt.layout[Orientation.UPRIGHT]
        )

    def _encodings(self, crops: Sequence[Pixels]) -> Iterator[tuple[Sequence[int], Encoding]]:
        settings = self.config.preprocessing
        by_width = defaultdict(list)
        for index, crop in enumerate(crops):
            if self.config.architecture.ctc_frames and windows.is_long(crop, settings):
                space = self.alphabet.token_of.get(" ")
                yield [index], windows.encode_line(self.engine, crop, settings, space)
            else:
                fitted = fit(crop, settings)
                by_width[fitted.shape[1]].append((index, fitted))
        for width, members in by_width.items():
            size = max(1, min(self._batch_size, settings.batch_columns(self._batch_size) // width))
            for start in range(0, len(members), size):
                indices, batch = zip(*members[start : start + size], strict=True)
                yield indices, self.engine.encode(standardize(batch))

    def _attempts(self, crops: Sequence[Pixels], encoding: Encoding) -> Iterator[FreeReading]:
        checked = read_freely(self.engine, encoding, self.config.max_length)
        texts = [self.alphabet.decode(one.tokens) for one in checked]
        for row, text in enumerate(texts):
            if " " in text and (spaced := tidy(text)) != text:
                texts[row], tokens = spaced, self.alphabet.encode(spaced)
                (checked[row],) = check(self.engine, encoding, np.array([row]), [tokens])
        likelihoods = ctc_likelihoods(encoding, checked, self.folding)
        bonuses = [NEUTRAL_BONUS] * len(texts)
        if self._speller and likelihoods is not None:
            respelled = self._speller.respell(self.engine, crops, encoding, checked, likelihoods)
            for row, (word, likelihood) in respelled.items():
                checked[row], likelihoods[row] = word, likelihood
                texts[row] = self.alphabet.decode(word.tokens)
            bonuses = list(map(self._speller.bonus, texts))
        rows = evidence(checked, likelihoods, bonuses, self.folding)
        chances = confidences(rows, self.config.calibration).tolist()
        layouts = None if encoding.layout is None else np.exp(encoding.layout).tolist()
        for row, text in enumerate(texts):
            layout = layouts[row] if layouts else _ONLY_UPRIGHT
            yield FreeReading(checked[row], text, rows[row], chances[row], layout, encoding, row)

"""One look at upright crops: through the network and its heads to each one's free reading."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, compress
from pathlib import Path

import numpy as np

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.arrays import Floats, Levels, Pixels
from nrtr_cli.config import ModelConfig
from nrtr_cli.decoding.folding import Folding, no_folding, to_lower_case
from nrtr_cli.decoding.heads import CtcHead, Guess, Heads, heads_of
from nrtr_cli.decoding.spelling import CLEAR, NEUTRAL_BONUS, Speller
from nrtr_cli.images.grey import is_clean
from nrtr_cli.recognition import windows
from nrtr_cli.recognition.buckets import WidthBuckets
from nrtr_cli.recognition.confidence import confidences, evidence
from nrtr_cli.recognition.free_reading import FreeReading
from nrtr_cli.recognition.glance import QuickStage
from nrtr_cli.recognition.preprocessing import fit, standardize
from nrtr_cli.runtime.engine import Encoding, Engine
from nrtr_cli.store.words import read_word_list

# On a phrase of more characters the decoder takes many passes, and gains nothing.
_LONGEST_DECODED = 14
# In pixels. Doubt about a taller line on a flat ground means a scan that broke its letters.
_TALLEST_CLEAN_LINE = 32

# By row, the crop if known words may settle its letters.
Spellable = Sequence[Pixels | None]


class Look:
    def __init__(
        self,
        engine: Engine,
        config: ModelConfig,
        batch_size: int,
        words: Path | None,
        doubts: Folding | None,
        quick: QuickStage | None,
    ) -> None:
        self._engine, self._config, self._quick = engine, config, quick
        self._batch_size, self._words = batch_size, words
        self._alphabet = Alphabet(config.alphabet)
        self._doubts = doubts or to_lower_case(self._alphabet)

    @cached_property
    def speller(self) -> Speller | None:
        return Speller(read_word_list(self._words), self._alphabet) if self._words else None

    def read(
        self, greys: Sequence[Pixels], spelled: Sequence[bool], stretch: float
    ) -> list[FreeReading]:
        lines, crops = dict[int, Pixels](), dict[int, Pixels]()
        for index, grey in enumerate(greys):
            (lines if windows.is_long(grey, self._config) else crops)[index] = grey
        spellable = [grey if wanted else None for grey, wanted in zip(greys, spelled, strict=True)]
        of_lines = self._read_lines(list(lines.values()), [spellable[i] for i in lines], stretch)
        readings = dict(zip(lines, of_lines, strict=True))
        for members, batch in self._batches(crops, stretch):
            of_crops = self._read_crops(batch, [spellable[i] for i in members], stretch)
            readings |= {members[row]: one for row, one in of_crops}
        return [readings[index] for index in range(len(greys))]

    # Encode: crops in batches of one width, and long lines through overlapping windows.
    # The full encoder sees what the quick stage is not sure of, and every second look.

    def _batches(
        self, crops: dict[int, Pixels], stretch: float
    ) -> Iterator[tuple[Sequence[int], Levels]]:
        settings = self._config.preprocessing
        buckets = WidthBuckets[tuple[int, Pixels]](settings.batch_columns(self._batch_size))
        for index, grey in crops.items():
            fitted = fit(grey, settings, stretch)
            width = fitted.shape[1]
            buckets.add((index, fitted), width, max(width, settings.batch_columns(1)))
        for batch in buckets.all_batches():
            members, fitted_crops = zip(*batch, strict=True)
            yield members, standardize(fitted_crops)

    def _read_crops(
        self, batch: Levels, spellable: Spellable, stretch: float
    ) -> Iterator[tuple[int, FreeReading]]:
        rows = list(range(len(batch)))
        quick = self._quick.glance(batch) if self._quick and stretch == 1 else None
        if quick and (sure := quick.is_sure).any():
            head, drafts = CtcHead(quick.ctc), list(compress(quick.drafts, sure))
            for reading in self._without_decoder(
                head, drafts, quick.likelihoods[sure], quick.orientations, spellable
            ):
                yield reading.row, reading
            rows, batch = list(compress(rows, ~sure)), batch[~sure]
        if rows:
            for at, one in self._decode(self._engine.encode(batch), [spellable[i] for i in rows]):
                yield rows[at], one

    def _read_lines(
        self, lines: Sequence[Pixels], spellable: Spellable, stretch: float
    ) -> Iterable[FreeReading]:
        if not lines:
            return []
        cuts = [windows.cut_windows(grey, self._config.preprocessing, stretch) for grey in lines]
        batch, counts = standardize(list(chain(*cuts))), list(map(len, cuts))
        quick = self._quick.glance(batch, counts) if self._quick and stretch == 1 else None
        ctc, orientations = quick[:2] if quick else self._engine.encode(batch)[1:]
        if quick and (rest := ~quick.is_sure).any():
            _, quick.ctc[rest], quick.orientations[rest] = self._engine.encode(batch[rest])
        assert ctc is not None
        head = CtcHead(windows.join(ctc, counts, lines, self._alphabet.token_of.get(" ")))
        drafts = list(enumerate(head.read()))
        likelihoods = head.likelihoods(drafts, self._doubts)
        if orientations is not None:
            orientations = windows.mean_by_line(orientations, counts)
        return self._without_decoder(head, drafts, likelihoods, orientations, spellable)

    # Decode: the likeliest text, respelled where it is a doubtful word, and its confidence.

    def _decode(
        self, encoding: Encoding, spellable: Spellable
    ) -> Iterator[tuple[int, FreeReading]]:
        """The decoder sees only the short texts of which the CTC head is in doubt."""
        doubtful = np.arange(len(encoding.memory))
        if encoding.ctc is not None:
            head, space = CtcHead(encoding.ctc), self._alphabet.token_of.get(" ")
            drafts = list(enumerate(head.read()))
            likelihoods = head.likelihoods(drafts, no_folding(self._alphabet))
            stands = likelihoods >= CLEAR
            is_phrase = [len(text) > _LONGEST_DECODED and space in text for _, text in drafts]
            unchecked = ~stands & (is_phrase if self._config.architecture.has_decoder else True)
            if guesses := list(compress(drafts, unchecked)):
                likelihoods[unchecked] = head.likelihoods(guesses, self._doubts)
            stands |= unchecked
            standing, doubtful = list(compress(drafts, stands)), doubtful[~stands]
            for reading in self._without_decoder(
                head, standing, likelihoods[stands], encoding.orientations, spellable
            ):
                yield reading.row, reading
        if len(doubtful):
            rest, places = encoding.of_rows(doubtful), doubtful.tolist()
            heads = heads_of(self._engine, rest, self._alphabet, self._config.max_length)
            words = [spellable[at] for at in places]
            yield from zip(places, self._likeliest(heads, rest.orientations, words), strict=True)

    def _without_decoder(
        self,
        head: CtcHead,
        drafts: list[Guess],
        likelihoods: Floats,
        orientations: Floats | None,
        spellable: Spellable,
    ) -> Iterator[FreeReading]:
        """A respelled line keeps its draft's confidence: the doubt is settled, not increased."""
        texts = dict(drafts)
        for row, _ in compress(drafts, likelihoods < CLEAR):
            if (grey := spellable[row]) is not None and self.speller and not _is_clean_line(grey):
                texts[row] = self.speller.respell_line(head.frames(row))
        rows = evidence(head, drafts, self._doubts, likelihoods, [])
        return self._readings(head, list(texts.items()), rows, orientations)

    def _likeliest(
        self, heads: Heads, orientations: Floats | None, spellable: Spellable
    ) -> Iterator[FreeReading]:
        guesses = list(enumerate(heads.read()))
        likelihoods = heads.likelihoods(guesses, self._doubts)
        bonuses = [NEUTRAL_BONUS] * len(guesses)
        words = {row: grey for row, grey in enumerate(spellable) if grey is not None}
        if words and (speller := self.speller):
            unclear = [
                guesses[row]
                for row, grey in words.items()
                if likelihoods[row] < CLEAR and not is_clean(grey)
            ]
            doubtful = speller.respell(heads, unclear)
            if changed := [guess for guess in doubtful.items() if guess != guesses[guess[0]]]:
                likelihoods[list(dict(changed))] = heads.likelihoods(changed, self._doubts)
                guesses = list((dict(guesses) | doubtful).items())
            for row in words:
                bonus = speller.bonus(self._alphabet.decode(guesses[row][1]))
                # That a word is not listed counts against it only where its letters are in doubt.
                bonuses[row] = bonus if row in doubtful else max(bonus, NEUTRAL_BONUS)
        rows = evidence(heads, guesses, self._doubts, likelihoods, bonuses)
        return self._readings(heads, guesses, rows, orientations)

    def _readings(
        self, heads: Heads, guesses: list[Guess], rows: Floats, orientations: Floats | None
    ) -> Iterator[FreeReading]:
        chances = self.confidences_of(rows).tolist()
        odds = None if orientations is None else np.exp(orientations).tolist()
        for (row, tokens), facts, chance in zip(guesses, rows, chances, strict=True):
            text = " ".join(self._alphabet.decode(tokens).split())
            yield FreeReading(text, facts, chance, odds and odds[row], heads, row)

    def confidences_of(self, rows: Floats) -> Floats:
        is_line = rows.shape[1] == len(self._config.line_calibration)
        return confidences(
            rows, self._config.line_calibration if is_line else self._config.calibration
        )


def _is_clean_line(grey: Pixels) -> bool:
    return len(grey) <= _TALLEST_CLEAN_LINE and is_clean(grey)

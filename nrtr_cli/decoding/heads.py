"""What a model saw in a batch of crops, through whichever heads it has for them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from nrtr_cli.alphabet import END, Alphabet, Tokens
from nrtr_cli.arrays import Floats, Integers
from nrtr_cli.decoding import ctc
from nrtr_cli.decoding.folding import Folding, no_folding
from nrtr_cli.runtime.engine import Encoding, Engine

# A text is padded by its own length alone, so that even rounding cannot depend on the batch.
_LENGTH_STEP = 8
_MOST_ROWS = 128
_PERHAPS_EMPTY = math.log(0.02)
_NEVER = -30.0

# A text that is proposed for the crop in some row of the batch.
Guess = tuple[int, Tokens]


class Places(NamedTuple):
    """For each character of a text: its probability, and its centre as a share of the width."""

    chances: Floats
    centres: Floats


class Heads(Protocol):
    def read(self) -> list[Tokens]:
        """The likeliest text of each crop."""

    def frames(self, row: int) -> Floats:
        """Log-probabilities along one crop, to be read as CTC's are: frame, class."""

    def likelihoods(self, guesses: Sequence[Guess], folding: Folding) -> Floats:
        """The log-likelihood of each guess under the head that gives `frames`."""

    def joint(self, guesses: Sequence[Guess], folding: Folding) -> Floats:
        """The mean of its log-likelihoods under all heads."""

    def weakest(self, guesses: Sequence[Guess], folding: Folding) -> Floats | None:
        """The log-probability of its least likely character, if there is a decoder."""

    def places(self, guess: Guess) -> Places: ...


class CtcHead:
    """All that reads a line too long for the decoder, or a crop that leaves no doubt."""

    def __init__(self, log_probabilities: Floats | list[Floats]) -> None:
        """By crop, frame and class; lines of different lengths come as a list."""
        self._scores = log_probabilities

    def read(self) -> list[Tokens]:
        if isinstance(self._scores, list):
            return [ctc.best_paths(line[None])[0] for line in self._scores]
        return ctc.best_paths(self._scores)

    def frames(self, row: int) -> Floats:
        frames: Floats = self._scores[row]
        return frames

    def likelihoods(self, guesses: Sequence[Guess], folding: Folding) -> Floats:
        texts = [folding.tokens(tokens) for _, tokens in guesses]
        classes = sorted({END}.union(*texts))
        column_of = {token: column for column, token in enumerate(classes)}.__getitem__
        rows, crops = np.unique([row for row, _ in guesses], return_inverse=True)
        chances = self._chances(rows, folding, np.array(classes))
        return ctc.log_likelihoods(chances, crops, [tuple(map(column_of, t)) for t in texts])

    def _chances(self, rows: Integers, folding: Folding, classes: Integers) -> Floats:
        scores = self._scores
        if not isinstance(scores, list):
            return folding.chances(scores if len(rows) == len(scores) else scores[rows], classes)
        chances = np.zeros((len(rows), max(len(scores[row]) for row in rows), len(classes)))
        # A line's end is followed by certain blanks, which change no likelihood.
        chances[..., END] = 1
        for padded, row in zip(chances, rows, strict=True):
            padded[: len(scores[row])] = folding.chances(scores[row], classes)
        return chances

    joint = likelihoods

    def weakest(self, guesses: Sequence[Guess], folding: Folding) -> None:
        return None

    def places(self, guess: Guess) -> Places:
        row, tokens = guess
        frames = self._scores[row]
        peaks = ctc.align(frames, tokens)
        return Places(np.exp(frames[peaks, tokens]), (peaks + 0.5) / len(frames))


class DecoderHead:
    """All that the paper's models have."""

    def __init__(self, engine: Engine, memory: Any, longest: int) -> None:
        self._engine, self._memory, self._longest = engine, memory, longest
        self._passes: dict[Guess, Floats] = {}
        self._greedy_texts: list[Tokens] = []

    def passes(self, guesses: Sequence[Guess]) -> list[Floats]:
        """For each guess, the log-probabilities at its positions, of which the last is its end."""
        by_length = defaultdict(list)
        for guess in dict.fromkeys(guesses):
            if guess not in self._passes:
                by_length[(len(guess[1]) // _LENGTH_STEP + 1) * _LENGTH_STEP].append(guess)
        for length, members in by_length.items():
            for start in range(0, len(members), _MOST_ROWS):
                some = members[start : start + _MOST_ROWS]
                padded = [tokens + (END,) * (length - len(tokens)) for _, tokens in some]
                memory = self._memory[np.array([row for row, _ in some])]
                scores = self._engine.decode(memory, np.array(padded, np.int64))
                for guess, positions in zip(some, scores, strict=True):
                    self._passes[guess] = positions[: len(guess[1]) + 1]
        return [self._passes[guess] for guess in guesses]

    def greedy(self, drafts: Sequence[Tokens]) -> list[Tokens]:
        """Step-by-step greedy decoding in few passes.

        The decoder's choices, given a draft, become the next draft. Each pass settles at least
        one more token, and a draft that comes back unchanged is the greedy text.
        """
        texts, unsettled = list(drafts), list(enumerate(drafts))
        while unsettled:
            changed = []
            for (row, draft), scores in zip(unsettled, self.passes(unsettled), strict=True):
                best = [*scores.argmax(1).tolist(), END]
                texts[row] = tuple(best[: min(best.index(END), self._longest)])
                if texts[row] != draft:
                    changed.append((row, texts[row]))
            unsettled = changed
        return texts

    def read(self) -> list[Tokens]:
        self._greedy_texts = self._greedy_texts or self.greedy([()] * len(self._memory))
        return self._greedy_texts

    def frames(self, row: int) -> Floats:
        """The positions of the greedy text with blanks between: a soft edit distance."""
        (positions,) = self.passes([(row, self.read()[row])])
        frames = np.full((2 * len(positions), positions.shape[1]), _NEVER, np.float32)
        frames[::2, END], frames[1::2] = 0, positions
        return frames

    def _by_token(self, guesses: Sequence[Guess], folding: Folding) -> tuple[Floats, Integers]:
        """Every position's log-probability, end to end, and where each guess starts."""
        tokens = folding.target[[token for _, text in guesses for token in (*text, END)]]
        scores = np.concatenate(self.passes(guesses))
        classes, columns = np.unique(tokens, return_inverse=True)
        chances = folding.chances(scores, classes)[np.arange(len(tokens)), columns]
        starts = np.cumsum([0, *(len(text) + 1 for _, text in guesses[:-1])])
        return np.log(chances.clip(1e-30, 1)), starts

    def likelihoods(self, guesses: Sequence[Guess], folding: Folding) -> Floats:
        sums: Floats = np.add.reduceat(*self._by_token(guesses, folding))
        return sums

    joint = likelihoods

    def weakest(self, guesses: Sequence[Guess], folding: Folding) -> Floats:
        least: Floats = np.minimum.reduceat(*self._by_token(guesses, folding))
        return least

    def places(self, guess: Guess) -> Places:
        positions = np.arange(len(guess[1]))
        chances = np.exp(self.passes([guess])[0][positions, guess[1]])
        return Places(chances, (positions + 0.5) / len(positions))


class BothHeads:
    def __init__(self, by_ctc: CtcHead, decoder: DecoderHead, alphabet: Alphabet) -> None:
        self._ctc, self._decoder, self._alphabet = by_ctc, decoder, alphabet

    def read(self) -> list[Tokens]:
        """The greedy text, or its CTC draft or nothing, as both heads together prefer."""
        drafts = self._ctc.read()
        texts = self._decoder.greedy(drafts)
        rivals = [(row, draft) for row, draft in enumerate(drafts) if draft != texts[row]]
        # On a patch without text, greedy decoding may start a word that is less likely than none.
        for row, scores in enumerate(self._decoder.passes(list(enumerate(texts)))):
            if texts[row] and scores[0, END] > _PERHAPS_EMPTY:
                rivals.append((row, ()))
        contest = [*((row, texts[row]) for row in dict(rivals)), *rivals]
        if contest:
            for row, tokens in winners(contest, self.joint(contest, no_folding(self._alphabet))):
                texts[row] = tokens
        return texts

    def frames(self, row: int) -> Floats:
        return self._ctc.frames(row)

    def likelihoods(self, guesses: Sequence[Guess], folding: Folding) -> Floats:
        return self._ctc.likelihoods(guesses, folding)

    def joint(self, guesses: Sequence[Guess], folding: Folding) -> Floats:
        return (self.likelihoods(guesses, folding) + self._decoder.joint(guesses, folding)) / 2

    def weakest(self, guesses: Sequence[Guess], folding: Folding) -> Floats:
        return self._decoder.weakest(guesses, folding)

    def places(self, guess: Guess) -> Places:
        return Places(self._decoder.places(guess).chances, self._ctc.places(guess).centres)


def heads_of(engine: Engine, encoding: Encoding, alphabet: Alphabet, max_length: int) -> Heads:
    if encoding.ctc is None:
        return DecoderHead(engine, encoding.memory, max_length)
    decoder = DecoderHead(engine, encoding.memory, max(max_length, encoding.ctc.shape[1]))
    return BothHeads(CtcHead(encoding.ctc), decoder, alphabet)


def winners(guesses: Sequence[Guess], scores: Floats) -> list[Guess]:
    """The best guess for each crop; the earlier one on a tie."""
    return list(dict(guesses[index] for index in np.argsort(-scores, kind="stable")[::-1]).items())

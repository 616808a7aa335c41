"""How likely a text is under each head."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nrtr_cli.alphabet import END, Alphabet, Tokens
from nrtr_cli.arrays import Floats, Integers
from nrtr_cli.decoding import ctc
from nrtr_cli.runtime.engine import Encoding
from nrtr_cli.textfiles import unaccented

_LOOK_ALIKES = ("0Oo", "1Il", "2Z", "5S", "8B")


class Decoded(NamedTuple):
    """A text with the decoder's view of it."""

    tokens: Tokens
    log_probabilities: Floats  # position, class; the last position is the text's end


class Folding:
    """Hands the probability of unwanted classes to wanted ones.

    An unwanted letter or digit counts for its other case, for itself without an accent, or else
    for a look-alike. An unwanted mark counts as nothing.
    """

    def __init__(self, alphabet: Alphabet, wanted: NDArray[np.bool_]) -> None:
        self._marks = np.flatnonzero(~wanted & alphabet.is_mark)
        self.target = np.arange(alphabet.classes)
        self.target[self._marks] = END
        usable = {c: token for c, token in alphabet.token_of.items() if wanted[token]}
        # Within a round no two classes share a target, as numpy's indexed += needs.
        rounds: list[dict[int, int]] = []
        for character, token in alphabet.token_of.items():
            alike = "".join(group for group in _LOOK_ALIKES if character in group)
            plain = unaccented(character)
            stand_ins = character.swapcase(), plain, plain.swapcase(), *alike
            target = next(filter(None, map(usable.get, stand_ins)), None)
            if target and not wanted[token]:
                self.target[token] = target
                if all(target in sources for sources in rounds):
                    rounds.append({})
                next(sources for sources in rounds if target not in sources)[target] = token
        self._rounds = [(np.array([*one]), np.array([*one.values()])) for one in rounds]

    @classmethod
    def to_lower_case(cls, alphabet: Alphabet) -> "Folding":
        return cls(alphabet, alphabet.lower_case == np.arange(alphabet.classes))

    @classmethod
    def to_letters_and_digits(cls, alphabet: Alphabet) -> "Folding":
        return cls(
            alphabet, (alphabet.lower_case == np.arange(alphabet.classes)) & ~alphabet.is_mark
        )

    def probabilities(self, probabilities: Floats) -> Floats:
        merged = probabilities.copy()
        for targets, sources in self._rounds:
            merged[..., targets] += probabilities[..., sources]
        merged[..., END] += probabilities[..., self._marks].sum(-1)
        return merged

    def tokens(self, tokens: Tokens) -> Tokens:
        return tuple(token for token in self.target.take(tokens).tolist() if token != END)


class TokenScores(NamedTuple):
    """Every position of several texts, end to end."""

    tokens: Integers
    log_probabilities: Floats
    starts: Integers


def decoder_scores(texts: Sequence[Decoded], folding: Folding | None = None) -> TokenScores:
    rows = np.concatenate([text.log_probabilities for text in texts])
    tokens = np.array([token for text in texts for token in (*text.tokens, END)])
    starts = np.cumsum([0, *(len(text.tokens) + 1 for text in texts[:-1])])
    positions = np.arange(len(tokens))
    if folding is None:
        return TokenScores(tokens, rows[positions, tokens], starts)
    merged = folding.probabilities(np.exp(rows))[positions, folding.target[tokens]]
    return TokenScores(tokens, np.log(merged.clip(1e-30, 1)), starts)


def ctc_scores(
    frames: Floats, crops: Integers, texts: Sequence[Decoded], folding: Folding | None = None
) -> Floats:
    if folding is None:
        return ctc.log_likelihoods(frames, crops, [text.tokens for text in texts])
    folded = [folding.tokens(text.tokens) for text in texts]
    return ctc.log_likelihoods(folding.probabilities(frames), crops, folded)


def joint_scores(
    encoding: Encoding, crops: Integers, texts: Sequence[Decoded], folding: Folding | None = None
) -> Floats:
    """The mean, over the model's heads, of each text's log-likelihood."""
    _, per_token, starts = decoder_scores(texts, folding)
    scores: Floats = np.add.reduceat(per_token, starts, dtype=np.float64)
    if encoding.frames is None:
        return scores
    return (scores + ctc_scores(encoding.frames, crops, texts, folding)) / 2


def winners(
    encoding: Encoding,
    texts: Sequence[Decoded],
    rivals: Sequence[tuple[int, Decoded]],
    bonus: Callable[[Tokens], float] = lambda _: 0.0,
) -> list[Decoded]:
    """Each crop's text, or a rival for that crop which both heads together prefer."""
    best = list(texts)
    if rivals:
        contest = [*((crop, texts[crop]) for crop in dict(rivals)), *rivals]
        crops, entrants = zip(*contest, strict=True)
        scores = joint_scores(encoding, np.array(crops), entrants)
        scores += [bonus(text.tokens) for text in entrants]
        for index in np.argsort(-scores, kind="stable")[::-1]:
            best[crops[index]] = entrants[index]
    return best

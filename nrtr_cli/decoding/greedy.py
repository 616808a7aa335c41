"""Greedy decoding by draft and check, and the choice between the two heads."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from nrtr_cli.alphabet import END, Tokens
from nrtr_cli.arrays import Floats, Integers
from nrtr_cli.decoding import ctc
from nrtr_cli.decoding.scoring import Decoded, winners
from nrtr_cli.runtime.engine import Encoding, Engine

# A text is padded by its own length alone, so that even rounding cannot depend on the batch.
_LENGTH_STEP = 8
_MOST_ROWS = 128
_PERHAPS_EMPTY = math.log(0.02)


def _by_length(texts: Sequence[Tokens]) -> Iterator[tuple[int, list[int]]]:
    groups = defaultdict(list)
    for index, text in enumerate(texts):
        groups[(len(text) // _LENGTH_STEP + 1) * _LENGTH_STEP].append(index)
    for length, members in groups.items():
        for start in range(0, len(members), _MOST_ROWS):
            yield length, members[start : start + _MOST_ROWS]


def _seen_by_ctc(log_probabilities: Floats, text: Tokens) -> Decoded:
    """Stands in for the decoder on a long line, with each character's own frame."""
    end = log_probabilities[log_probabilities[:, END].argmax()]
    return Decoded(text, np.vstack([log_probabilities[ctc.align(log_probabilities, text)], end]))


def check(
    engine: Engine, encoding: Encoding, crops: Integers, texts: Sequence[Tokens]
) -> list[Decoded]:
    """Runs the decoder once over each text, on the crop at the same place in `crops`."""
    if encoding.memory is None and encoding.ctc is not None:
        return [
            _seen_by_ctc(encoding.ctc[crop], text) for crop, text in zip(crops, texts, strict=True)
        ]
    checked = {}
    for length, members in _by_length(texts):
        tokens = np.array([texts[i] + (END,) * (length - len(texts[i])) for i in members], np.int64)
        scores = engine.decode(encoding.memory[crops[members]], tokens)
        for index, row in zip(members, scores, strict=True):
            checked[index] = Decoded(texts[index], row[: len(texts[index]) + 1])
    return [checked[index] for index in range(len(texts))]


def _continuation(draft: Decoded, max_length: int) -> Tokens:
    best = [*draft.log_probabilities.argmax(1).tolist(), END]
    return tuple(best[: min(best.index(END), max_length)])


def greedy(
    engine: Engine, encoding: Encoding, drafts: Sequence[Decoded], max_length: int
) -> list[Decoded]:
    """Step-by-step greedy decoding in few passes.

    The decoder's choices, given a draft, become the next draft. Each pass settles at least
    one more token, and a draft that comes back unchanged is the greedy text.
    """
    current, unsettled = list(drafts), list(range(len(drafts)))
    while True:
        following = {crop: _continuation(current[crop], max_length) for crop in unsettled}
        unsettled = [crop for crop in unsettled if following[crop] != current[crop].tokens]
        if not unsettled:
            return current
        texts = [following[crop] for crop in unsettled]
        results = check(engine, encoding, np.array(unsettled), texts)
        for crop, result in zip(unsettled, results, strict=True):
            current[crop] = result


def read_freely(engine: Engine, encoding: Encoding, max_length: int) -> list[Decoded]:
    """The greedy text of each crop, or its CTC draft or nothing, as both heads together prefer."""
    crops = np.arange(len(encoding.memory if encoding.ctc is None else encoding.ctc))
    if encoding.ctc is None:
        empty = check(engine, encoding, crops, [()] * len(crops))
        return greedy(engine, encoding, empty, max_length)
    drafts = check(engine, encoding, crops, ctc.best_paths(encoding.ctc))
    if encoding.memory is None:
        return drafts
    texts = greedy(engine, encoding, drafts, max(max_length, encoding.ctc.shape[1]))
    rivals = [(crop, one) for crop, one in enumerate(drafts) if one.tokens != texts[crop].tokens]
    # On a patch without text, greedy decoding may start a word that is less likely than none.
    rivals += [
        (crop, Decoded((), text.log_probabilities[:1]))
        for crop, text in enumerate(texts)
        if text.tokens and text.log_probabilities[0, END] > _PERHAPS_EMPTY
    ]
    return winners(encoding, texts, rivals)

"""Reading and scoring text with the CTC head."""

from collections.abc import Sequence

import numpy as np

from nrtr_cli.alphabet import END, Tokens, pad_tokens
from nrtr_cli.arrays import Floats, Integers

_SMALLEST = np.finfo(np.float64).tiny


def best_paths(log_probabilities: Floats) -> list[Tokens]:
    """For each crop, the likeliest class of each frame, with repeats and blanks removed."""
    classes = log_probabilities.argmax(2)
    keep = classes != END
    keep[:, 1:] &= classes[:, 1:] != classes[:, :-1]
    return [tuple(row[kept].tolist()) for row, kept in zip(classes, keep, strict=True)]


def _states(texts: Sequence[Tokens]) -> tuple[Integers, Floats]:
    """Blanks and characters in turn, as (state, text), and where a blank may be skipped."""
    tokens = pad_tokens(texts)[:, :-1].T
    states = np.full((2 * len(tokens) + 1, len(texts)), END)
    states[1::2] = tokens
    return states, (states[2:] != states[:-2]).astype(np.float64)


def log_likelihoods(frames: Floats, crops: Integers, texts: Sequence[Tokens]) -> Floats:
    """The log-probability of each text on its crop, summed over all alignments."""
    states, may_skip = _states(texts)
    emissions = np.ascontiguousarray(frames.transpose(1, 0, 2)[:, crops, states], np.float64)
    paths = np.zeros(states.shape)
    paths[:2] = emissions[0, :2]
    for emission in emissions[1:]:
        arriving = paths.copy()
        arriving[1:] += paths[:-1]
        arriving[2:] += paths[:-2] * may_skip
        paths = arriving * emission
    last, columns = 2 * np.array(list(map(len, texts))), np.arange(len(texts))
    total = paths[last, columns] + np.where(last > 0, paths[last - 1, columns], 0)
    likelihoods: Floats = np.log(total + _SMALLEST)
    return likelihoods


def align(log_probabilities: Floats, text: Tokens) -> Integers:
    """For each character, its strongest frame on the likeliest path through one crop."""
    count = len(log_probabilities)
    if not text or 2 * len(text) > count + 1 + np.count_nonzero(np.diff(text)):
        return ((np.arange(len(text)) + 0.5) * count / max(1, len(text))).astype(int)
    all_states, all_skips = _states([text])
    states, may_skip = all_states[:, 0], all_skips[:, 0]
    emissions, skip_cost = log_probabilities[:, states], np.where(may_skip, 0, -np.inf)
    best = np.full((count, len(states) + 2), -np.inf)  # two leading columns stand for no state
    best[0, 2:4] = emissions[0, :2]
    for frame in range(1, count):
        before = best[frame - 1]
        arriving = np.maximum(before[2:], before[1:-1])
        np.maximum(arriving[2:], before[2:-2] + skip_cost, out=arriving[2:])
        best[frame, 2:] = arriving + emissions[frame]
    state = len(states) - 1 - int(best[-1, -2] > best[-1, -1])
    path = np.empty(count, int)
    for frame in range(count - 1, -1, -1):
        path[frame] = state
        reach = 3 if state >= 2 and may_skip[state - 2] else 2
        state -= int(best[frame - 1, state : state + 3][::-1][:reach].argmax())
    on_path = np.where(path == np.arange(1, len(states), 2)[:, None], emissions.T[1::2], -np.inf)
    peaks: Integers = on_path.argmax(1)
    return peaks

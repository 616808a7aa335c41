"""Reading and scoring text with the CTC head."""

from collections.abc import Sequence

import numpy as np

from nrtr_cli.alphabet import END, Tokens, pad_tokens
from nrtr_cli.arrays import Floats, Integers

_SMALLEST = np.finfo(np.float64).tiny
_FRAMES_PER_BAND, _NEGLIGIBLE = 128, 1e-60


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
    """The log-probability of each text on its crop, summed over all alignments.

    On a long line it follows only the band of states that are still likely, so that time grows
    with the length and not with its square.
    """
    states, may_skip = _states(texts)
    paths, scales, low, high = np.zeros(states.shape), np.zeros(len(texts)), 0, 1
    last, columns = 2 * np.array(list(map(len, texts))), np.arange(len(texts))
    paths[0] = 1
    for start in range(0, frames.shape[1], _FRAMES_PER_BAND):
        if start:
            paths[low:high] *= np.arange(low, high)[:, None] <= last
            peaks = paths[low:high].max(0) + _SMALLEST
            paths[low:high] /= peaks
            scales += np.log(peaks)
            alive = low + np.flatnonzero((paths[low:high] > _NEGLIGIBLE).any(1))
            paths[low:high] *= paths[low:high] > _NEGLIGIBLE
            low, high = (int(alive[0]), int(alive[-1]) + 1) if len(alive) else (low, low + 1)
        high = min(len(states), high + 2 * _FRAMES_PER_BAND)
        some = frames[:, start : start + _FRAMES_PER_BAND].transpose(1, 0, 2)
        band, skips = paths[low:high], may_skip[low : max(low, high - 2)]
        for emission in np.ascontiguousarray(some[:, crops, states[low:high]], np.float64):
            arriving = band.copy()
            arriving[1:] += band[:-1]
            arriving[2:] += band[:-2] * skips
            band = arriving * emission
        paths[low:high] = band
    total = paths[last, columns] + np.where(last > 0, paths[last - 1, columns], 0)
    likelihoods: Floats = scales + np.log(total + _SMALLEST)
    return likelihoods


def align(log_probabilities: Floats, text: Tokens) -> Integers:
    """For each character, its strongest frame on the likeliest path through one crop."""
    count = len(log_probabilities)
    if not text or 2 * len(text) > count + 1 + np.count_nonzero(np.diff(text)):
        return ((np.arange(len(text)) + 0.5) * count / max(1, len(text))).astype(int)
    classes = log_probabilities.argmax(1)
    starts = np.flatnonzero(np.diff(classes, prepend=END))
    if tuple(filter(None, classes[starts].tolist())) == text:
        # The likeliest path of all spells it.
        runs = np.searchsorted(starts, np.arange(count), "right")
        strongest = np.lexsort((-log_probabilities.max(1), runs))[starts]
        return np.asarray(strongest[classes[starts] != END])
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

"""The chance that a reading's letters and digits are right, case aside."""

from collections.abc import Sequence

import numpy as np

from nrtr_cli.alphabet import END
from nrtr_cli.arrays import Floats
from nrtr_cli.decoding.scoring import Decoded, Folding, ctc_scores, decoder_scores
from nrtr_cli.runtime.engine import Encoding

# Holds the weights near the earlier ones when there are few crops, or none that is wrong.
_PRIOR_STRENGTH = 5.0


def _log_odds(log_probabilities: Floats) -> Floats:
    bounded = log_probabilities.clip(-30, -1e-4)
    odds: Floats = bounded - np.log(-np.expm1(bounded))
    return odds


def ctc_likelihoods(
    encoding: Encoding, texts: Sequence[Decoded], folding: Folding
) -> Floats | None:
    if encoding.frames is None:
        return None
    return ctc_scores(encoding.frames, np.arange(len(texts)), texts, folding)


def evidence(
    texts: Sequence[Decoded], likelihoods: Floats | None, bonuses: Sequence[float], folding: Folding
) -> Floats:
    """A row for each text: 1, its odds, those of its weakest letter, its length, its bonus."""
    tokens, per_token, starts = decoder_scores(texts, folding)
    is_letter = folding.target[tokens] != END
    per_token = np.where(is_letter | (tokens == END), per_token, 0).astype(np.float64)
    whole = np.add.reduceat(per_token, starts) if likelihoods is None else likelihoods
    weakest = np.minimum.reduceat(per_token, starts)
    length = np.log1p(np.add.reduceat(is_letter, starts, dtype=np.int64))
    odds = _log_odds(whole), _log_odds(weakest)
    return np.column_stack([np.ones(len(texts)), *odds, length, bonuses])


def confidences(rows: Floats, weights: Sequence[float]) -> Floats:
    chances: Floats = 0.5 + 0.5 * np.tanh((rows * weights).sum(1) / 2)
    return chances


def fit_calibration(rows: Floats, right: Sequence[bool], prior: Sequence[float]) -> list[float]:
    """Logistic regression, by a bound on the curvature that makes every step an improvement."""
    weights = np.array(prior, np.float64)
    inverse = np.linalg.inv(rows.T @ rows / 4 + _PRIOR_STRENGTH * np.eye(len(prior)))
    for _ in range(500):
        errors = confidences(rows, weights.tolist()) - right
        weights -= inverse @ (rows.T @ errors + _PRIOR_STRENGTH * (weights - prior))
    return [round(weight, 4) for weight in weights.tolist()]

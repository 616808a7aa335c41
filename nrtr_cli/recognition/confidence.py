"""The chance that a whole text is right, case aside."""

from collections.abc import Sequence

import numpy as np

from nrtr_cli.arrays import Floats
from nrtr_cli.decoding.folding import Folding
from nrtr_cli.decoding.heads import Guess, Heads

# Holds the weights near the earlier ones when there are few crops, or none that is wrong.
_PRIOR_STRENGTH = 5.0


def _log_odds(log_probabilities: Floats) -> Floats:
    bounded = log_probabilities.clip(-30, -1e-4)
    odds: Floats = bounded - np.log(-np.expm1(bounded))
    return odds


def evidence(
    heads: Heads,
    guesses: Sequence[Guess],
    folding: Folding,
    likelihoods: Floats,
    bonuses: Sequence[float],
) -> Floats:
    """A row for each guess: 1, its odds, those of its weakest character, its length, its bonus.

    What the CTC head read alone has only the first two.
    """
    columns = [np.ones(len(guesses)), _log_odds(likelihoods)]
    if (weakest := heads.weakest(guesses, folding)) is not None:
        lengths = np.log1p([len(tokens) for _, tokens in guesses])
        columns += [_log_odds(weakest), lengths, np.array(bonuses)]
    return np.column_stack(columns)


def confidences(rows: Floats, weights: Sequence[float]) -> Floats:
    chances: Floats = 0.5 + 0.5 * np.tanh((rows * weights).sum(1) / 2)
    return chances


def fit_calibration(rows: Floats, right: Sequence[float], prior: Sequence[float]) -> list[float]:
    """Logistic regression, by a bound on the curvature that makes every step an improvement."""
    weights = np.array(prior, np.float64)
    inverse = np.linalg.inv(rows.T @ rows / 4 + _PRIOR_STRENGTH * np.eye(len(prior)))
    for _ in range(500):
        errors = confidences(rows, weights.tolist()) - right
        weights -= inverse @ (rows.T @ errors + _PRIOR_STRENGTH * (weights - prior))
    return [round(weight, 4) for weight in weights.tolist()]

"""Turning evidence into probabilities that mean what they say."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from ccrtools.arrays import Floats

PRIOR_CASES = 2.0


def calibrated(evidence: Floats, weights: Sequence[float]) -> Floats:
    """`evidence` has one kind on each place of its last axis; the last weight is the intercept."""
    return expit(evidence @ np.array(weights[:-1]) + weights[-1])


def fit_calibration(evidence: Floats, truth: NDArray[np.bool_], prior: Sequence[float]) -> list[float]:
    """Logistic regression that stays near `prior` when cases are few. More evidence never lowers a score."""
    design, start = np.column_stack([evidence, np.ones(len(evidence))]), np.array(prior)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, drift = design @ weights, weights - start
        value = (np.logaddexp(0, logits) - truth * logits).sum() + PRIOR_CASES * (drift**2).sum() / 2
        return value, design.T @ (expit(logits) - truth) + PRIOR_CASES * drift

    bounds = [(0.0, None)] * evidence.shape[1] + [(None, None)]
    return [round(weight, 5) for weight in minimize(loss, start, jac=True, bounds=bounds).x.tolist()]

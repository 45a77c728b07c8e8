"""A share and its 95% interval, where the cases come in randomly drawn clusters."""

from typing import NamedTuple

from numpy.typing import NDArray

TAIL = 0.025
DOUBT = 5.0
"""Errors that must be seen before the sample has as much say on how they cluster as the worst case has."""


class Share(NamedTuple):
    value: float
    low: float
    high: float
    hits: int
    cases: int


def share_of(hits: NDArray, cases: NDArray) -> Share | None:
    """From the hits and the cases in each cluster; None if there are no cases.

    The interval is Clopper and Pearson's at the effective sample size (Korn and Graubard 1998). A few errors cannot
    show how errors cluster, so the design effect starts from the worst: that a cluster is all right or all wrong.
    """
    from scipy.special import betaincinv

    if not (total := int(cases.sum())):
        return None
    right = int(hits.sum())
    value, rarer = right / total, min(right, total - right)
    worst = float((cases**2).sum()) / total
    seen = float(((hits - value * cases) ** 2).sum()) / (total * value * (1 - value)) if rarer else worst
    effect = min(max((rarer * seen + DOUBT * worst) / (rarer + DOUBT), 1), worst)
    good, bad = right / effect, (total - right) / effect
    low = float(betaincinv(good, bad + 1, TAIL)) if right else 0.0
    high = float(betaincinv(good + 1, bad, 1 - TAIL)) if right < total else 1.0
    return Share(value, low, high, right, total)

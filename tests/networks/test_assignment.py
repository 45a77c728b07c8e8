from itertools import product

import numpy as np
import pytest

from ccrtools.networks.assignment import shared_out
from ccrtools.networks.calibration import calibrated, fit_calibration


def by_enumeration(odds):
    regions, names = odds.shape
    shares, total = np.zeros_like(odds), 0
    for choice in product(range(-1, names), repeat=regions):
        pairs = [(region, name) for region, name in enumerate(choice) if name >= 0]
        if len({name for _, name in pairs}) == len(pairs):
            weight = np.prod([odds[pair] for pair in pairs])
            total += weight
            for pair in pairs:
                shares[pair] += weight
    return shares / total


@pytest.mark.parametrize("shape", [(1, 4), (3, 1), (3, 4)])
def test_shares_are_close_to_those_over_all_one_to_one_matchings(shape):
    odds = np.exp(np.random.default_rng(0).normal(0, 2, shape))
    assert np.abs(shared_out(odds) - by_enumeration(odds)).max() < (1e-9 if 1 in shape else 0.08)


def test_calibration_recovers_the_true_probabilities():
    rng = np.random.default_rng(0)
    evidence = rng.normal(0, 4, (20_000, 1))
    chance = 1 / (1 + np.exp(1 - evidence[:, 0] / 2))
    weights = fit_calibration(evidence, rng.random(len(chance)) < chance, [1, 0])
    assert np.abs(calibrated(evidence, weights) - chance).max() < 0.02

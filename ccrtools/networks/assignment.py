"""Sharing names out among the regions of a frame, so that no name goes to two."""

import numpy as np

from ccrtools.arrays import Floats

ROUNDS = 12


def shared_out(odds: Floats, absence: Floats | float = 1.0) -> Floats:
    """The probability that each region is each individual, by belief propagation over one-to-one matchings.

    `odds` is ... x regions x names, against the region being nobody known. `absence` is the weight of a name
    going to no region: 1 if nothing is known, near 0 for a name that is tagged.
    """
    room = np.ones_like(odds)
    for _ in range(ROUNDS):
        offers = odds / (1 + _others(odds * room, -1))
        room = 1 / (absence + _others(offers, -2))
    return odds * room / (1 + (odds * room).sum(-1, keepdims=True))


def _others(values: Floats, axis: int) -> Floats:
    return np.maximum(values.sum(axis, keepdims=True) - values, 0)

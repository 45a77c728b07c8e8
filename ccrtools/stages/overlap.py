"""How far boxes overlap, without torch."""

import numpy as np

from ccrtools.arrays import Floats


def overlaps(first: Floats, second: Floats) -> Floats:
    """Intersection over union, with a row for each of the first boxes."""
    sides = np.minimum(first[:, None, 2:], second[:, 2:]) - np.maximum(first[:, None, :2], second[:, :2])
    shared = sides.clip(0).prod(2)
    return shared / (areas(first)[:, None] + areas(second) - shared)


def areas(boxes: Floats) -> Floats:
    return (boxes[:, 2:] - boxes[:, :2]).prod(1)

"""Average precision of boxes at an overlap of 0.5, as COCO defines it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ccrtools.arrays import Floats
from ccrtools.stages.overlap import overlaps

LEAST_OVERLAP = 0.5
MOST_A_FRAME = 100
RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class BoxRanking:
    """The boxes that were found, best first: their scores, whether each is right, and the place of its frame."""

    scores: Floats
    is_right: NDArray[np.bool_]
    frames: NDArray[np.int64]
    wanted: NDArray[np.int64]
    """The number of true boxes in each frame."""

    @classmethod
    def of(cls, frames: Sequence[tuple[ArrayLike, ArrayLike]]) -> "BoxRanking":
        """Each frame is its rows of x1, y1, x2, y2 and score, and its true boxes. Ties keep their order."""
        rows, wanted = [], []
        for place, (given, true_boxes) in enumerate(frames):
            found, true = np.reshape(given, (-1, 5)), np.reshape(true_boxes, (-1, 4))
            found = found[np.argsort(-found[:, 4], kind="stable")[:MOST_A_FRAME]]
            rows += [(s, hit, place) for s, hit in zip(found[:, 4], _hits(found[:, :4], true), strict=True)]
            wanted.append(len(true))
        table = np.reshape(rows, (-1, 3))
        scores, is_right, places = table[np.argsort(-table[:, 0], kind="stable")].T
        return cls(scores, is_right > 0, places.astype(np.int64), np.array(wanted, np.int64))

    @property
    def average_precision(self) -> float:
        return float(self.precisions().mean())

    def precisions(self, weights: Floats | None = None) -> Floats:
        """The best precision at each of `RECALLS` or beyond. `weights` says how often each frame counts."""
        weights = np.ones(len(self.wanted)) if weights is None else weights
        if not (wanted := weights @ self.wanted):
            return np.full(len(RECALLS), np.nan)
        own = weights[self.frames]
        found = (own * self.is_right).cumsum()
        best = np.maximum.accumulate((found / np.maximum(own.cumsum(), 1))[::-1])[::-1]
        return np.append(best, 0)[(found / wanted).searchsorted(RECALLS)]


def _hits(found: Floats, true: Floats) -> list[bool]:
    """In turn, each box takes the true box that it overlaps most, of those still free."""
    hits, is_free = [], np.ones(len(true))
    for row in overlaps(found, true[::-1]):  # of equal overlaps, COCO takes the last
        row = row * is_free
        hits.append(bool(row.max(initial=0) >= LEAST_OVERLAP))
        if hits[-1]:
            is_free[row.argmax()] = 0
    return hits

"""Average precision, thresholds and calibration, from scores and the truth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ccrtools.arrays import Floats

RESAMPLED_LEVELS = 2000
CASES_AT_ONCE = 2_000_000
CALIBRATION_BINS, CALIBRATION_FLOOR = 10, 0.1


@dataclass(frozen=True)
class Ranking:
    """How many true and false cases have each score, from the highest down, and how many were never retrieved."""

    levels: Floats
    true: Floats
    false: Floats
    missed: float = 0.0

    @classmethod
    def of(cls, scores: NDArray[np.floating], truth: NDArray[np.bool_], missed: float = 0.0) -> "Ranking":
        (trues, true), (falses, false) = (np.unique(scores[side], return_counts=True) for side in (truth, ~truth))
        return cls.weighted(np.append(trues, falses), np.append(true, 0 * false), np.append(0 * true, false), missed)

    @classmethod
    def weighted(cls, scores: NDArray[np.floating], true: NDArray, false: NDArray, missed: float = 0.0) -> "Ranking":
        """Of cases in any order, each of which stands for so many true and false ones."""
        levels, level = np.unique(-scores, return_inverse=True)
        true, false = (np.bincount(level, side, len(levels)).astype(float) for side in (true, false))
        return cls(-levels.astype(float), true, false, missed)

    def __add__(self, other: "Ranking") -> "Ranking":
        """The cases of both, ranked together."""
        levels, true, false = (
            np.concatenate([vars(self)[key], vars(other)[key]]) for key in ("levels", "true", "false")
        )
        return self.weighted(levels, true, false, self.missed + other.missed)

    def coarsened(self) -> "Ranking":
        """With few enough levels to keep, to draw and to resample. None is merged while few levels have true cases."""
        ends = np.flatnonzero(self.true)
        ends = ends[:: max(len(ends) // RESAMPLED_LEVELS, 1)]
        if len(ends) < RESAMPLED_LEVELS and len(self.levels) < 10 * RESAMPLED_LEVELS:
            return self
        ends = np.union1d(ends, [len(self.levels) - 1])
        true, false = (np.diff(side.cumsum()[ends], prepend=0) for side in (self.true, self.false))
        return Ranking(self.levels[ends], true, false, self.missed)

    @property
    def calibration_error(self) -> float | None:
        """The mean gap between score and hit rate, over scores above 0.1 in ten bins of equal count."""
        above = self.levels > CALIBRATION_FLOOR + 1e-7  # which single precision would cross
        cases = (self.true + self.false)[above]
        if cases.sum() < CALIBRATION_BINS:
            return None
        excess = np.append(0, (cases * self.levels[above] - self.true[above]).cumsum())
        edges = np.linspace(0, cases.sum(), CALIBRATION_BINS + 1)
        return float(np.abs(np.diff(np.interp(edges, np.append(0, cases.cumsum()), excess))).sum() / cases.sum())

    @property
    def average_precision(self) -> float:
        """As scikit-learn's, ties included; 0 if there is nothing to find."""
        return float(np.nan_to_num(_average_precision(self.true, self.false, self.missed)))

    @property
    def curve(self) -> tuple[Floats, Floats]:
        """Recall and precision at each level."""
        found = self.true.cumsum()
        return found / max(self.true.sum() + self.missed, 1e-12), found / (found + self.false.cumsum())

    @property
    def best_threshold(self) -> float | None:
        """Halfway between the level with the best F1 and the next below; None unless there are cases of both kinds."""
        if not (self.true.any() and self.false.any()):
            return None
        recall, precision = self.curve
        best = int((recall * precision / np.maximum(recall + precision, 1e-12)).argmax())
        return float(self.levels[best : best + 2].mean())


def _average_precision(true: Floats, false: Floats, missed: Floats | float) -> Floats:
    found, retrieved = true.cumsum(-1), (true + false).cumsum(-1)
    np.divide(found, retrieved, out=found, where=retrieved > 0)
    with np.errstate(invalid="ignore"):
        return np.vecdot(found, true) / (true.sum(-1) + missed)


class Resampler:
    """Counts the cases of each unit at the levels of a ranking, some cases at a time."""

    def __init__(self, ranking: Ranking, units: int) -> None:
        coarse = ranking.coarsened()
        self._levels = coarse.levels[coarse.true > 0][::-1].astype(np.float32)
        self._counts = np.zeros((2, units, len(self._levels) + 1))

    def add(self, scores: NDArray[np.floating], truth: NDArray[np.bool_], units: NDArray[np.integer]) -> None:
        for part in (slice(first, first + CASES_AT_ONCE) for first in range(0, len(scores), CASES_AT_ONCE)):
            places = len(self._levels) - self._levels.searchsorted(scores[part].astype(np.float32), "right")
            cells = np.ravel_multi_index((~truth[part], units[part], places), self._counts.shape)
            self._counts += np.bincount(cells, minlength=self._counts.size).reshape(self._counts.shape)

    def precisions(self, missed: Floats, draws: Floats) -> Floats:
        """AP for each row of `draws`, which says how often each unit is drawn; NaN for one with nothing to find."""
        return _average_precision(draws @ self._counts[0], draws @ self._counts[1], draws @ missed)


def mean_average_precision(scores: Floats, present: NDArray[np.bool_], scored: NDArray[np.bool_]) -> float:
    """Over the columns that have something to find."""
    found = [Ranking.of(s[k], p[k]) for s, p, k in zip(scores.T, present.T, scored.T, strict=True) if p[k].any()]
    return float(np.mean([ranking.average_precision for ranking in found])) if found else 0.0

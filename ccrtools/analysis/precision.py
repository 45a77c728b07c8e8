"""Average precision, thresholds and calibration, from scores and the truth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
RESAMPLED_LEVELS = 2000
CALIBRATION_BINS, CALIBRATION_FLOOR = 10, 0.1


@dataclass(frozen=True)
class Ranking:
    """How many true and false cases have each score, from the highest down, and how many were never retrieved."""

    levels: Floats
    true: Floats
    false: Floats
    missed: float = 0.0

    @classmethod
    def of(cls, scores: Floats, truth: NDArray[np.bool_], missed: float = 0.0) -> "Ranking":
        levels, level = np.unique(-scores, return_inverse=True)
        true, false = (np.bincount(level[side], minlength=len(levels)).astype(float) for side in (truth, ~truth))
        return cls(-levels, true, false, missed)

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
    found = true.cumsum(-1)
    precision = found / np.maximum(found + false.cumsum(-1), 1e-12)
    with np.errstate(invalid="ignore"):
        return (precision * true).sum(-1) / (true.sum(-1) + missed)


def resampled_precision(
    scores: Floats, truth: NDArray[np.bool_], units: NDArray[np.int64], missed: Floats, draws: Floats
) -> Floats:
    """AP for each row of `draws`, which says how often each unit is drawn; NaN for a draw with nothing to find."""
    levels = np.unique(scores[truth])
    levels = levels[:: max(len(levels) // RESAMPLED_LEVELS, 1)]
    width = len(levels) + 1
    cells = units * width + (width - 1 - levels.searchsorted(scores, "right"))
    true, false = (np.bincount(cells[s], minlength=len(missed) * width).reshape(-1, width) for s in (truth, ~truth))
    return _average_precision(draws @ true, draws @ false, draws @ missed)


def mean_average_precision(scores: Floats, present: NDArray[np.bool_], scored: NDArray[np.bool_]) -> float:
    """Over the columns that have something to find."""
    found = [Ranking.of(s[k], p[k]) for s, p, k in zip(scores.T, present.T, scored.T, strict=True) if p[k].any()]
    return float(np.mean([ranking.average_precision for ranking in found])) if found else 0.0


def calibration_error(scores: Floats, truth: NDArray[np.bool_]) -> float | None:
    """The mean gap between score and hit rate, over scores above 0.1 in ten bins of equal count."""
    order = np.flatnonzero(scores > CALIBRATION_FLOOR)
    if len(order) < CALIBRATION_BINS:
        return None
    bins = np.array_split(order[np.argsort(scores[order], kind="stable")], CALIBRATION_BINS)
    return float(np.mean([abs(scores[members].mean() - truth[members].mean()) for members in bins]))

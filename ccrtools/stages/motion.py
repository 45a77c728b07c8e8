"""Following boxes from frame to frame by their motion alone. All rates are per second, so sampling does not matter."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

Floats = NDArray[np.float64]

# Spreads are in the box's own side lengths, so that near and far animals are treated alike.
PLACE_SPREAD = 0.12
FIRST_SPEED_SPREAD, SPEED_DRIFT = 1.0, 0.6
LOG_SIZE_SPREAD = 0.25
FARTHEST_SPREADS = 3.5
LONGEST_GAP_SECONDS = 1.0


@dataclass
class _Track:
    """A constant-velocity Kalman filter on the centre; x and y share one covariance of place and speed."""

    id: int
    seen: float
    centre: Floats
    side: float
    velocity: Floats
    covariance: Floats

    def predicted(self, time: float) -> tuple[Floats, Floats]:
        step = time - self.seen
        motion = np.array([[1, step], [0, 1]])
        drift = SPEED_DRIFT**2 * np.array([[step**3 / 3, step**2 / 2], [step**2 / 2, step]])
        return self.centre + step * self.velocity, motion @ self.covariance @ motion.T + drift

    def costs(self, time: float, centres: Floats, sides: Floats) -> Floats:
        """Minus twice the log likelihood of each box; infinite for one that cannot be this animal."""
        centre, covariance = self.predicted(time)
        variance = covariance[0, 0] + PLACE_SPREAD**2
        distance = np.square((centres - centre) / self.side).sum(1) / variance
        distance += np.square(np.log(sides / self.side) / LOG_SIZE_SPREAD)
        return np.where(distance < FARTHEST_SPREADS**2, distance + 2 * np.log(variance), np.inf)

    def observe(self, time: float, centre: Floats, side: float) -> None:
        expected, covariance = self.predicted(time)
        gain = covariance[0] / (covariance[0, 0] + PLACE_SPREAD**2)
        self.centre, self.velocity = (
            expected + gain[0] * (centre - expected),
            self.velocity + gain[1] * (centre - expected),
        )
        self.covariance = covariance - np.outer(gain, covariance[0])
        self.seen, self.side = time, (self.side * side) ** 0.5


class MotionTracker:
    """For the frames of one shot, in order."""

    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._ids = count()
        self._time = 0.0

    def track_ids(self, time: float, boxes: Sequence[Sequence[float]]) -> list[int]:
        self._tracks = [t for t in self._tracks if t.seen == self._time or time - t.seen <= LONGEST_GAP_SECONDS]
        self._time = time
        corners = np.array(boxes, float).reshape(-1, 4)
        centres, sides = (corners[:, :2] + corners[:, 2:]) / 2, np.sqrt((corners[:, 2:] - corners[:, :2]).prod(1))
        costs = np.array([track.costs(time, centres, sides) for track in self._tracks]).reshape(
            len(self._tracks), len(sides)
        )
        ids = {}
        for row, column in zip(*linear_sum_assignment(np.minimum(costs, FARTHEST_SPREADS**2)), strict=True):
            if costs[row, column] < FARTHEST_SPREADS**2:
                self._tracks[row].observe(time, centres[column], sides[column])
                ids[column] = self._tracks[row].id
        for column in sorted(set(range(len(sides))) - ids.keys()):
            ids[column] = next(self._ids)
            covariance = np.diag([PLACE_SPREAD**2, FIRST_SPEED_SPREAD**2])
            self._tracks.append(_Track(ids[column], time, centres[column], sides[column], np.zeros(2), covariance))
        return [ids[column] for column in range(len(sides))]

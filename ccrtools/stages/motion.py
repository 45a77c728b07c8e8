"""Following boxes from frame to frame by their motion alone. All rates are per second, so sampling does not matter.

The sums are on plain floats, which for a frame's few boxes are several times faster than arrays.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count

# Spreads are in the box's own side lengths, so that near and far animals are treated alike.
PLACE_VARIANCE = 0.1**2
FIRST_SPEED_VARIANCE, SPEED_DRIFT_VARIANCE = 1.0, 0.45**2
LOG_SIZE_VARIANCE, SIZE_DRIFT_VARIANCE = 0.2**2, 0.15**2
NEWCOMER_COST = 6  # fades as a track is seen again, so that a stray box does not take over from an animal
HIGHEST_COST = 3.5**2
LONGEST_GAP_SECONDS = 1.0

Spot = tuple[float, float, float]
"""A box's centre, and the log of the side of a square of its area."""


@dataclass(slots=True)
class _Track:
    """Kalman filters on the size and, at constant velocity, on the centre; x and y share one covariance."""

    seen: float
    x: float
    y: float
    log_side: float
    speed_x: float = 0.0
    speed_y: float = 0.0
    place_variance: float = PLACE_VARIANCE
    covariance: float = 0.0
    speed_variance: float = FIRST_SPEED_VARIANCE
    size_variance: float = LOG_SIZE_VARIANCE
    sightings: int = 1

    def advance(self, step: float) -> None:
        drift = SPEED_DRIFT_VARIANCE * step
        self.x += step * self.speed_x
        self.y += step * self.speed_y
        self.place_variance += step * (2 * self.covariance + step * (self.speed_variance + drift / 3))
        self.covariance += step * (self.speed_variance + drift / 2)
        self.speed_variance += drift
        self.size_variance += SIZE_DRIFT_VARIANCE * step

    def costs(self, spots: dict[int, Spot]) -> dict[int, float]:
        """Minus twice the log likelihood of each box that could be this animal."""
        variance = self.place_variance + PLACE_VARIANCE
        scale, vagueness = math.exp(-2 * self.log_side) / variance, 2 * math.log(variance)
        vagueness += NEWCOMER_COST / self.sightings
        size_variance = self.size_variance + LOG_SIZE_VARIANCE
        own_x, own_y, own_side, limit, costs = self.x, self.y, self.log_side, HIGHEST_COST - max(vagueness, 0), {}
        for place, (x, y, log_side) in spots.items():
            distance = ((x - own_x) * (x - own_x) + (y - own_y) * (y - own_y)) * scale
            if distance < limit and (distance := distance + (log_side - own_side) ** 2 / size_variance) < limit:
                costs[place] = distance + vagueness
        return costs

    def observe(self, time: float, spot: Spot) -> None:
        variance = self.place_variance + PLACE_VARIANCE
        place_gain, speed_gain = self.place_variance / variance, self.covariance / variance
        miss_x, miss_y = spot[0] - self.x, spot[1] - self.y
        self.x += place_gain * miss_x
        self.y += place_gain * miss_y
        self.speed_x += speed_gain * miss_x
        self.speed_y += speed_gain * miss_y
        self.speed_variance -= speed_gain * self.covariance
        self.covariance *= 1 - place_gain
        self.place_variance *= 1 - place_gain
        size_gain = self.size_variance / (self.size_variance + LOG_SIZE_VARIANCE)
        self.log_side += size_gain * (spot[2] - self.log_side)
        self.size_variance *= 1 - size_gain
        self.seen, self.sightings = time, self.sightings + 1


class MotionTracker:
    """For the frames of one shot, in order."""

    def __init__(self) -> None:
        self._tracks: dict[int, _Track] = {}
        self._ids = count()
        self._time = 0.0

    def __contains__(self, track: int) -> bool:
        return track in self._tracks

    def move(self, track: int, shift_x: float, shift_y: float) -> None:
        """Movement that was seen in the pixels, and so need not be predicted."""
        self._tracks[track].x += shift_x
        self._tracks[track].y += shift_y

    def track_ids(self, time: float, boxes: Sequence[Sequence[float]], weak: Collection[int] = ()) -> dict[int, int]:
        """Each box's track, by its place. Boxes at `weak` places get what the others leave, and start no track."""
        self._tracks = {
            number: track
            for number, track in self._tracks.items()
            if track.seen == self._time or time - track.seen <= LONGEST_GAP_SECONDS + 1e-6
        }
        for track in self._tracks.values():
            track.advance(max(time - self._time, 0))
        self._time = time
        spots = {
            place: ((x1 + x2) / 2, (y1 + y2) / 2, (math.log(x2 - x1) + math.log(y2 - y1)) / 2)
            for place, (x1, y1, x2, y2) in enumerate(boxes)
        }
        doubtful = {place: spots.pop(place) for place in weak}
        ids = self._continued(spots, ())
        if doubtful:
            ids |= self._continued(doubtful, set(ids.values()))
        for place, spot in spots.items():
            if place not in ids:
                ids[place] = next(self._ids)
                self._tracks[ids[place]] = _Track(time, *spot)
        return ids

    def _continued(self, spots: dict[int, Spot], taken: Collection[int]) -> dict[int, int]:
        costs = {number: own for number, t in self._tracks.items() if number not in taken and (own := t.costs(spots))}
        ids = _cheapest(costs)
        for place, number in ids.items():
            self._tracks[number].observe(self._time, spots[place])
        return ids


def _cheapest(costs: dict[int, dict[int, float]]) -> dict[int, int]:
    """From costs by track and place, the one-to-one matching that costs least, as tracks by place."""
    favourites = {min(own, key=own.__getitem__): track for track, own in costs.items()}
    if len(favourites) == len(costs):
        return favourites
    from scipy.optimize import linear_sum_assignment  # slow to import, and a lone animal never needs it

    tracks, places = list(costs), list({place for own in costs.values() for place in own})
    rows, columns = linear_sum_assignment([[own.get(p, HIGHEST_COST) for p in places] for own in costs.values()])
    pairs = ((places[column], tracks[row]) for row, column in zip(rows.tolist(), columns.tolist(), strict=True))
    return {place: track for place, track in pairs if place in costs[track]}

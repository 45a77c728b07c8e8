"""Pooling what is seen of each animal over neighbouring frames of its track."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ccrtools.arrays import Floats
from ccrtools.records import Region
from ccrtools.stages.frame import Frame, shots
from ccrtools.stages.motion import MotionTracker

SMOOTH_SECONDS = 2.0
SOFTNESS = 1 / 16
MOST_HELD_FRAMES = 4000


@dataclass
class Seen:
    """A frame with the recogniser's outputs, a row for each of `regions`."""

    frame: Frame
    regions: list[Region]
    outputs: Floats
    highs: Floats | None = None
    """After pooling, a soft maximum of each output along the track, where `outputs` has the mean."""

    @property
    def best_views(self) -> Floats:
        return self.outputs if self.highs is None else self.highs


def pooled(stream: Iterable[Seen], seconds: float) -> Iterator[Seen]:
    """Each row becomes its track's mean within `seconds` either side; never across a cut, a gap or two sources."""
    if seconds == 0:
        yield from stream
        return
    for own in shots(stream, lambda seen: seen.frame.record):
        shot = _Shot(seconds)
        for seen in own:
            shot.add(seen)
            yield from shot.release(everything=bool(seen.frame.record.get("last")))
        yield from shot.release(everything=True)


class _Shot:
    def __init__(self, seconds: float) -> None:
        self._reach = seconds + 1e-6
        self._tracker = MotionTracker()
        self._held: deque[tuple[float, Seen, list[int]]] = deque()
        self._tracks: dict[int, deque[tuple[float, Floats]]] = {}

    def add(self, seen: Seen) -> None:
        time = seen.frame.record.get("time", 0)
        by_place = self._tracker.track_ids(time, [region["box"] for region in seen.regions])
        ids = [by_place[place] for place in range(len(seen.regions))]
        for track, row in zip(ids, seen.outputs, strict=True):
            self._tracks.setdefault(track, deque()).append((time, row))
        self._held.append((time, seen, ids))

    def release(self, everything: bool) -> Iterator[Seen]:
        held = self._held
        while held and (everything or held[-1][0] - held[0][0] > self._reach or len(held) > MOST_HELD_FRAMES):
            time, seen, ids = held.popleft()
            for track, rows in list(self._tracks.items()):
                while rows and rows[0][0] < time - self._reach:
                    rows.popleft()
                if not rows:
                    del self._tracks[track]
            means, highs = np.empty((2, *seen.outputs.shape))
            for place, track in enumerate(ids):
                near = np.array([row for at, row in self._tracks[track] if at <= time + self._reach])
                means[place], top = near.mean(0), near.max(0)
                highs[place] = top + SOFTNESS * np.log(np.exp((near - top) / SOFTNESS).mean(0))
            yield Seen(seen.frame, seen.regions, means, highs)

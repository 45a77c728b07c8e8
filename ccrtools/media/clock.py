"""From a file's timestamps to seconds as played."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

JOINABLE_FORMATS = ("mpegts", "mpeg")  # files that people join with `cat`, so that their clocks jump
LONGEST_GAP_SECONDS = 10
REORDERED_FRAMES = 8  # a file that ends early may lack frames this far from its end


@dataclass
class Clock:
    """Numbers and times the frames of one decode, in display order."""

    usual_seconds: float
    joinable: bool
    index: int = -1
    time: float = 0.0
    offset: float = 0.0
    damaged: bool = False
    recent_gaps: tuple[int, ...] = ()

    def advance(self, stamp: float | None, is_key: bool, after_fault: bool) -> None:
        """Move to the next frame. Once there has been a fault, gaps in time keep their frames' numbers."""
        if after_fault and self.index >= 0 and not self.damaged:  # at the start, it only began between key frames
            self.damaged = True
            self.index += sum(self.recent_gaps)  # frames are stored out of order, so a fault shows late
        step = self.usual_seconds if stamp is None else stamp + self.offset - self.time
        is_join = step <= 0 or step > LONGEST_GAP_SECONDS
        is_join |= is_key and not self.damaged and step > 2.5 * self.usual_seconds
        if self.index < 0 or (self.joinable and is_join):
            step = 0 if self.index < 0 else self.usual_seconds
            self.offset = self.time + step - (stamp or 0)
        self.time += step if self.index < 0 else max(step, self.usual_seconds / 20)
        missing = max(round(min(step, 3600) / self.usual_seconds) - 1, 0)
        self.index += 1 + missing * self.damaged
        self.recent_gaps = (*self.recent_gaps[1 - REORDERED_FRAMES :], missing)


def frames_before_gap(times: Sequence[float]) -> int:
    """How many frames before a break can be numbered: the last few may come after frames that were lost."""
    steps = np.diff(times[-3 * REORDERED_FRAMES :])
    tail = steps[-REORDERED_FRAMES:]
    gaps = np.flatnonzero(tail > 1.6 * np.median(steps)) if len(steps) else steps
    return len(times) - len(tail) + int(gaps[0]) if len(gaps) else len(times)

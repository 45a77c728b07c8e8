"""Who is visible when in one source, and what that says about any moment of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

STRANGER, UNKNOWN, PARTIAL = "stranger", "unknown", "partial"
NOT_NAMES = (STRANGER, UNKNOWN, PARTIAL)
SLACK_SECONDS = 0.001
OPEN_END_SECONDS = 999_999.0
"""Ends a `partial` stretch that runs to the end of a video of unknown length."""


@dataclass(frozen=True)
class Interval:
    individual: str
    start: float = 0.0
    end: float = math.inf


@dataclass(frozen=True)
class Truth:
    """One entry, or one row of names, for each moment."""

    present: NDArray[np.bool_]
    strangers: NDArray[np.int64]
    unknowns: NDArray[np.int64]
    partial: NDArray[np.bool_]
    absent: NDArray[np.bool_] = None  # type: ignore[assignment]
    """Where a name is known not to be there, even if the tags are otherwise incomplete. By default nowhere."""

    def __post_init__(self) -> None:
        if self.absent is None:
            object.__setattr__(self, "absent", np.zeros_like(self.present))

    @property
    def count(self) -> NDArray[np.int64]:
        """The number of animals; -1 where the tags may be incomplete."""
        return np.where(self.partial, -1, self.present.sum(1) + self.strangers + self.unknowns)

    @property
    def taught(self) -> NDArray[np.bool_]:
        """Where a name's presence or absence is known."""
        return self.present | self.absent | (~self.partial & (self.unknowns == 0))[:, None]

    @property
    def scored(self) -> NDArray[np.bool_]:
        return self.taught & ~self.partial[:, None]

    def __getitem__(self, moments: NDArray[np.int64] | NDArray[np.bool_]) -> "Truth":
        return Truth(*(part[moments] for part in vars(self).values()))

    @classmethod
    def joined(cls, truths: Sequence["Truth"]) -> "Truth":
        return cls(*(np.concatenate(part) for part in zip(*(vars(truth).values() for truth in truths), strict=True)))


@dataclass
class Tags:
    path: Path
    listed_as: str
    intervals: list[Interval] = field(default_factory=list)
    absences: list[Interval] = field(default_factory=list)
    """Where a reviewer ruled a name out. The label table has no way to say this."""

    def overrun(self, end_seconds: float) -> str | None:
        """A message, if the tags go on well after the source has ended."""
        edges = (edge for i in self.intervals for edge in (i.start, i.end) if edge < OPEN_END_SECONDS)
        latest = max(edges, default=0)
        if latest > end_seconds + 1:
            return f"{self.listed_as}: tags go on to {latest:g} s, but it ends at {end_seconds:g} s. Check the times."
        return None

    def at(self, times: NDArray[np.float64], names: Sequence[str], slack: float = SLACK_SECONDS) -> Truth:
        """The truth at ascending times. A tagged individual who is not in `names` is a stranger."""
        moments = times + slack
        seen: dict[str, NDArray[np.int64]] = {}
        for interval in self.intervals:
            if interval.individual not in seen:
                seen[interval.individual] = np.zeros(len(times), np.int64)
            first, last = moments.searchsorted((interval.start, interval.end))
            seen[interval.individual][first:last] += 1
        nobody = np.zeros(len(times), np.int64)
        present = np.zeros((len(times), len(names)), bool)
        for column, name in enumerate(names):
            present[:, column] = seen.pop(name, nobody) > 0
        strangers, unknowns, partial = (seen.pop(word, nobody) for word in NOT_NAMES)
        absent, columns = np.zeros_like(present), {name.casefold(): column for column, name in enumerate(names)}
        for interval in self.absences:
            if (place := columns.get(interval.individual.casefold())) is not None:
                first, last = moments.searchsorted((interval.start, interval.end))
                absent[first:last, place] = True
        strangers = strangers + sum(other > 0 for other in seen.values())
        return Truth(present, strangers, unknowns, partial > 0, absent & ~present)


def names_in(listed: Sequence[Tags]) -> list[str]:
    return sorted({interval.individual for tags in listed for interval in tags.intervals} - set(NOT_NAMES))

"""Footage cut into windows of one length, which run on across the parts of a recording."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ccrtools.analysis.bouts import merged
from ccrtools.analysis.sightings import Sightings
from ccrtools.arrays import Flags
from ccrtools.errors import SetupError
from ccrtools.labels.origins import PART_SLACK_SECONDS, Origin
from ccrtools.labels.spans import Span
from ccrtools.labels.tags import OPEN_END_SECONDS, PARTIAL, SLACK_SECONDS

MOST_WINDOWS, MOST_CELLS = 20_000_000, 400_000_000
HARMLESS_SHARE, HARMLESS_SECONDS = 0.1, 1.0
"""A window may have this much `partial` time, of whichever is longer, as a stray frame or two gives it."""

Numbers = NDArray[np.int64]
Seconds = NDArray[np.float64]


class Windows:
    """All recordings lie end to end on one axis of seconds, each from the start of a window."""

    def __init__(self, seconds: float, origins: Sequence[Origin], sources: Sequence[str], lengths: Seconds) -> None:
        self.seconds, self.origins, self.sources, self.lengths = seconds, origins, sources, lengths
        self.offsets = np.zeros(len(sources))
        """Where each source begins on the axis."""
        self.count, self._lasts = 0, np.zeros(len(sources), np.int64)
        order = []
        for parts in self._recordings():
            first, self.count = self.count, self.count + self._needed(*parts[-1])
            for number, offset in parts:
                self.offsets[number], self._lasts[number] = first * seconds + offset, self.count - 1
                order.append(number)
        if self.count > MOST_WINDOWS:
            raise SetupError(f"--window {seconds:g} makes over {MOST_WINDOWS:,} windows. Give a longer one.")
        self._order = np.array(order, np.int64)

    @cached_property
    def source(self) -> Numbers:
        """The first source of each window."""
        lasts = self._spanned(self._order, np.zeros(len(self._order)), self.lengths[self._order])[1]
        return self._order[np.maximum.accumulate(lasts).searchsorted(np.arange(self.count))]

    @cached_property
    def start(self) -> Seconds:
        """Where each window's footage begins in that source."""
        return np.maximum(np.arange(self.count) * self.seconds - self.offsets[self.source], 0)

    @cached_property
    def clock(self) -> NDArray[np.datetime64]:
        """The earliest and the latest that each window's footage can begin; NaT if undated."""
        edges = np.array([(origin.start, origin.latest) for origin in self.origins], "datetime64[ms]")[self.source]
        is_timed = edges[:, 0] == edges[:, 1]
        edges[is_timed] += (self.start[is_timed, None] * 1000).round().astype("timedelta64[ms]")
        return edges.T

    @cached_property
    def filmed(self) -> Seconds:
        return self._covered(self.offsets, self.offsets + self.lengths)

    def at(self, source: Numbers, time: Seconds) -> Numbers:
        window = (self.offsets[source] + time + SLACK_SECONDS) // self.seconds
        return np.minimum(window.astype(np.int64), self._lasts[source])

    def having(self, seen: Sightings, words: Sequence[str]) -> Flags:
        """A row for each window and a column for each word: whether any of its intervals overlaps the window."""
        if self.count * len(words) > MOST_CELLS:
            raise SetupError(f"--window {self.seconds:g} makes too many windows for so many names. Give a longer one.")
        found = np.zeros((self.count, len(words)), bool, order="F")
        for column, word in enumerate(words):
            rows = seen.rows_of(word)
            rows = rows[seen.end[rows] > seen.start[rows]]
            found[:, column] = self._overlapped(seen.source[rows], seen.start[rows], seen.end[rows])
        return found

    def watched(self, seen: Sightings) -> Flags:
        """The windows in which not being seen is evidence of absence."""
        rows = seen.rows_of(PARTIAL)
        source, start, end = seen.source[rows], seen.start[rows], seen.end[rows]
        is_whole = (start == 0) & (end >= OPEN_END_SECONDS)
        start, end = (np.minimum(edge, self.lengths[source]) for edge in (start, end))
        partial = self._covered(self.offsets[source] + start, self.offsets[source] + end)
        harmless = np.maximum(self.filmed * HARMLESS_SHARE, np.minimum(self.filmed / 2, HARMLESS_SECONDS))
        is_spoilt = self._overlapped(source[is_whole], start[is_whole], end[is_whole])
        return (partial <= harmless + SLACK_SECONDS) & ~is_spoilt

    def _recordings(self) -> Iterator[list[tuple[int, float]]]:
        """The sources of each, with the seconds from its start to theirs."""
        shelves: dict[tuple[str | None, str], list[int]] = defaultdict(list)
        for number, (source, origin) in enumerate(zip(self.sources, self.origins, strict=True)):
            if origin.is_timed and not origin.is_shared:
                shelves[origin.camera, "" if origin.camera else os.path.dirname(source)].append(number)  # noqa: PTH120
            else:
                yield [(number, 0.0)]
        for numbers in shelves.values():
            first, *rest = sorted(numbers, key=lambda n: (self.origins[n].start, self.lengths[n], self.sources[n]))
            parts = [(first, 0.0)]
            for number in rest:
                if (offset := self._offset_after(*parts[-1], number)) is None:
                    yield parts
                    parts = []
                parts.append((number, offset or 0.0))
            yield parts

    def _offset_after(self, earlier: int, offset: float, later: int) -> float | None:
        """A source goes on a recording as its next part, or if its camera started again within the last window."""
        before, after, length = self.origins[earlier], self.origins[later], self.lengths[earlier]
        assert before.start and after.start
        gap = (after.start - before.start).total_seconds() - length
        if length and self.lengths[later] and after.start > before.start and abs(gap) <= PART_SLACK_SECONDS:
            return offset + length
        is_open = offset + length + gap + SLACK_SECONDS < self._needed(earlier, offset) * self.seconds
        return offset + length + max(gap, 0) if after.camera and gap > -PART_SLACK_SECONDS and is_open else None

    def _needed(self, last: int, offset: float) -> int:
        """The windows of a recording whose last source begins at `offset`."""
        end = math.ceil((offset + self.lengths[last] - SLACK_SECONDS) / self.seconds)
        return max(end, int((offset + SLACK_SECONDS) // self.seconds) + 1)

    def _spanned(self, source: Numbers, start: Seconds, end: Seconds) -> tuple[Numbers, Numbers]:
        """The first and last window of each interval."""
        firsts = self.at(source, start)
        return firsts, np.maximum(firsts, self.at(source, end - 2 * SLACK_SECONDS))

    def _overlapped(self, source: Numbers, start: Seconds, end: Seconds) -> Flags:
        length = self.lengths[source]
        inside = (start < length) | (start == 0)
        firsts, lasts = self._spanned(source[inside], start[inside], np.minimum(end, length)[inside])
        opened, closed = (np.bincount(edges, minlength=self.count + 1) for edges in (firsts, lasts + 1))
        return (opened - closed).cumsum()[:-1] > 0

    def _covered(self, starts: Seconds, ends: Seconds) -> Seconds:
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        return covered_between(spans, np.arange(self.count + 1) * self.seconds)


def covered_between(spans: Iterable[Span], edges: NDArray) -> Seconds:
    """How much of the time from each edge to the next lies in any of the spans."""
    joined = np.array(merged(spans) or [(0.0, 0.0)])
    totals = np.concatenate([[0], (joined[:, 1] - joined[:, 0]).cumsum()]).repeat(2)[1:-1]
    return np.diff(np.interp(edges, joined.ravel(), totals))

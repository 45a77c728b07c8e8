"""Bouts: who was visible from when to when, and which time the records say nothing about."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ccrtools.analysis.timeline import Rows, Standing, Timeline
from ccrtools.labels.spans import Span, union
from ccrtools.labels.tags import NOT_NAMES, OPEN_END_SECONDS, PARTIAL, SLACK_SECONDS, STRANGER, UNKNOWN, Interval, Tags
from ccrtools.media.sources import is_still
from ccrtools.records import Record

HOLD_SECONDS = 3.0
"""How far from a named frame a lower score can keep the bout going."""

Runs = tuple[Rows, Rows]
"""The first and the last row of each."""


class Bout(NamedTuple):
    """One animal in view: a name, `unknown` or, after a review, `stranger`. In a still it is from 0 to 0."""

    individual: str
    start: float
    end: float
    certainty: float
    """The mean score over its frames, in which one without the name counts as 0. So it is 0 for `unknown`."""
    reviewed: bool
    """Whether a person vouched for any of it."""


@dataclass(frozen=True)
class SourceBouts:
    source: str
    bouts: list[Bout]
    """By start. Each lies inside one covered span; several of `unknown` may overlap, one for each animal."""
    covered: list[Span]
    """The time that was looked at: [(0, 0)] for a still, and nothing for a source that was not processed."""
    doubtful: list[Span]
    """Covered time in which something was seen too briefly to make a bout."""
    length: float | None
    """In seconds; None if the source was not read to its end."""

    @property
    def is_still(self) -> bool:
        return is_still(self.source)

    @property
    def covered_seconds(self) -> float:
        return sum(end - start for start, end in self.covered)

    @property
    def uncovered(self) -> list[Span]:
        """The last runs to OPEN_END_SECONDS where the length is not known."""
        if self.is_still:
            return [] if self.covered else [(0, OPEN_END_SECONDS)]
        edges = [0, *(edge for span in self.covered for edge in span)]
        edges.append(OPEN_END_SECONDS if self.length is None else self.length)
        return [span for span in zip(edges[::2], edges[1::2], strict=True) if span[1] - span[0] > 2 * SLACK_SECONDS]

    @property
    def tags(self) -> Tags:
        """With the label table's meaning: uncovered and doubtful time is `partial`."""
        if not self.covered:
            intervals = [Interval(PARTIAL)]
        elif self.is_still:
            intervals = [Interval(bout.individual) for bout in self.bouts]
        else:
            intervals = [Interval(*bout[:3]) for bout in self.bouts]
            intervals += [Interval(PARTIAL, *span) for span in merged(self.uncovered + self.doubtful)]
        return Tags(Path(self.source), self.source, sorted(intervals, key=lambda interval: interval.start))


def merged(spans: Iterable[Span]) -> list[Span]:
    """Records' times are rounded, so spans that all but touch are one."""
    return union(spans, SLACK_SECONDS)


def bouts_of(
    records: Iterable[Record], min_length: float, max_gap: float, unprocessed: Iterable[str] = ()
) -> Iterator[SourceBouts]:
    """Each source in the order in which it first came, then the unprocessed. All records are read at once."""
    line = Timeline(records)
    for source in unprocessed:
        line.number_of(source)
    return _each_source(line, min_length, max_gap)


def _each_source(line: Timeline, min_length: float, max_gap: float) -> Iterator[SourceBouts]:
    finder = _Finder(line, min_length, max_gap)
    names = [name for name in line.names if name not in NOT_NAMES] + [STRANGER, UNKNOWN]
    found = [finder.named(line.standing(name)) for name in names[:-1]]
    found.append(finder.unnamed(line.standing(UNKNOWN).confirmed))
    which = np.repeat(np.arange(len(names)), [len(own[0]) for own in found])
    firsts, lasts, certainties, reviewed = map(np.concatenate, zip(*found, strict=True))
    everything = np.arange(len(line.time))
    parts = (
        _by_source(line, (firsts, lasts), which, certainties.round(4), reviewed),
        _by_source(line, finder.runs(everything)),
        _by_source(line, finder.runs(everything[finder.is_doubtful])),
    )
    for number, (source, rows, covered, doubtful) in enumerate(zip(line.sources, *parts, strict=True)):
        bouts = [Bout(names[name], start, end, *evidence) for start, end, name, *evidence in rows]
        yield SourceBouts(source, bouts, covered, doubtful, line.lengths.get(number))


def _by_source(line: Timeline, runs: Runs, *columns: NDArray) -> Iterator[list]:
    """For each source, a tuple for each of its runs: the start, the end and the other columns."""
    order = np.argsort(runs[0], kind="stable")
    table = [column[order] for column in (line.time[runs[0]], line.until[runs[1]], *columns)]
    for first, stop in pairwise(line.source[runs[0][order]].searchsorted(np.arange(len(line.sources) + 1)).tolist()):
        yield list(zip(*(column[first:stop].tolist() for column in table), strict=True)) if stop > first else []


class _Finder:
    """Works on all sources at once, so that many short ones cost no more than a few long ones."""

    def __init__(self, line: Timeline, min_length: float, max_gap: float) -> None:
        self.line, self.min_length, self.max_gap = line, min_length, max_gap
        self.is_doubtful = np.zeros(len(line.time), bool)
        self._without_bout = line.animals.copy()
        self._rows_a_source = np.bincount(line.source)
        self._is_still = np.array(list(map(is_still, line.sources)), bool)

    def named(self, standing: Standing) -> tuple[NDArray, ...]:
        """First rows, last rows, certainties, and which were reviewed."""
        seen = _union(standing.named, standing.confirmed, self._held(standing))
        rows = self._in_bouts(seen, standing.confirmed, standing.rejected)
        self._without_bout[rows] -= 1
        firsts, lasts = runs = self.runs(rows)
        sums = np.concatenate([[0], standing.scores.cumsum(dtype=float)])
        totals = sums[standing.named.searchsorted(lasts, "right")] - sums[standing.named.searchsorted(firsts)]
        return *runs, totals / (lasts - firsts + 1), _within(standing.confirmed, runs) > 0

    def unnamed(self, confirmed: Rows) -> tuple[NDArray, ...]:
        """Likewise for the animals that are left over once every name has had its turn."""
        levels = []
        for level in range(self._without_bout.max(initial=0) or 1):
            seen = np.flatnonzero(self._without_bout > level)
            vouched = confirmed[:0] if level else confirmed  # for one animal, not for a stray beside it
            levels.append(self.runs(self._in_bouts(seen, vouched, confirmed[:0])))
        firsts, lasts = map(np.concatenate, zip(*levels, strict=True))
        return firsts, lasts, np.zeros(len(firsts)), _within(confirmed, (firsts, lasts)) > 0

    def runs(self, rows: Rows) -> Runs:
        """Of rows that go straight on from one another."""
        return _split(rows, (np.diff(rows) > 1) | (np.diff(self.line.breaks.searchsorted(rows, "right")) > 0))

    def _held(self, standing: Standing) -> Rows:
        """Hysteresis: the rows with a lower score that are joined to two or more named ones, and near one."""
        named = standing.named[~np.isin(standing.named, standing.added)]  # a person's times are not stretched
        held, time = standing.held, self.line.time
        if not (len(named) and len(held)):
            return held[:0]
        firsts, lasts = runs = self.runs(_union(named, held))
        run = firsts.searchsorted(held, "right") - 1
        distance = np.full(len(held), math.inf)
        for side in (-1, 0):
            nearest = named[(named.searchsorted(held) + side).clip(0, len(named) - 1)]
            is_joined = (firsts[run] <= nearest) & (nearest <= lasts[run])
            np.minimum(distance, np.abs(time[nearest] - time[held]), out=distance, where=is_joined)
        return held[(_within(named, runs) > 1)[run] & (distance <= HOLD_SECONDS)]

    def _in_bouts(self, seen: Rows, confirmed: Rows, rejected: Rows) -> Rows:
        """The rows with short gaps filled, and without what is then still too short."""
        line = self.line
        is_apart = line.time[seen[1:]] - line.until[seen[:-1]] > self.max_gap + SLACK_SECONDS
        is_apart |= (np.diff(line.source[seen]) != 0) | (np.diff(rejected.searchsorted(seen)) > 0)
        firsts, lasts = runs = _split(seen, is_apart)
        is_kept = line.until[lasts] - line.time[firsts] >= self.min_length - SLACK_SECONDS
        if self.min_length:  # however long a sparse sample lasts, one frame may be wrong
            is_kept &= (firsts < lasts) | (self._rows_a_source[line.source[firsts]] == 1)
        is_kept |= self._is_still[line.source[firsts]] | (_within(confirmed, runs) > 0)
        self.is_doubtful[_rows_of((firsts[~is_kept], lasts[~is_kept]))] = True
        return _rows_of((firsts[is_kept], lasts[is_kept]))


def _union(*rows: Rows) -> Rows:
    joined = np.sort(np.concatenate(rows), kind="stable")
    return joined[np.diff(joined, prepend=-1) > 0]


def _split(rows: Rows, is_apart: NDArray[np.bool_]) -> Runs:
    """`is_apart` is for each row and the next."""
    return np.concatenate([rows[:1], rows[1:][is_apart]]), np.concatenate([rows[:-1][is_apart], rows[-1:]])


def _within(rows: Rows, runs: Runs) -> Rows:
    """How many of the rows each run has."""
    return rows.searchsorted(runs[1], "right") - rows.searchsorted(runs[0])


def _rows_of(runs: Runs) -> Rows:
    lengths = runs[1] - runs[0] + 1
    return np.repeat(runs[0] - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())

"""Arithmetic on stretches of time, and on several accounts of who was in one source."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ccrtools.labels.tags import NOT_NAMES, OPEN_END_SECONDS, PARTIAL, STRANGER, UNKNOWN, Interval

Span = tuple[float, float]


class _Timed(Protocol):
    @property
    def start(self) -> float: ...

    @property
    def end(self) -> float: ...


def union(spans: Iterable[Span], slack: float = 0.0) -> list[Span]:
    """The same time, as spans in order that neither touch nor overlap."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1] + slack:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def gaps(spans: Iterable[Span], first: float = 0.0) -> list[Span]:
    """All other time from `first` on."""
    edges = [first, *chain.from_iterable(union(spans)), math.inf]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if end > start]


def pieces_of[Timed: _Timed](timed: Sequence[Timed]) -> Iterator[tuple[float, float, list[Timed]]]:
    """Time cut at every start and end, with what holds in each piece."""
    waiting = sorted(timed, key=lambda one: one.start)[::-1]
    holding: list[Timed] = []
    for start, end in pairwise(sorted({edge for one in timed for edge in (one.start, one.end)})):
        while waiting and waiting[-1].start <= start:
            holding = [*holding, waiting.pop()]
        holding = [one for one in holding if one.end > start]
        yield start, end, holding


def spans_by_name(intervals: Iterable[Interval]) -> dict[str, list[Span]]:
    spans: dict[str, list[Span]] = defaultdict(list)
    for interval in intervals:
        spans[interval.individual].append((interval.start, interval.end))
    return spans


def joined(intervals: Sequence[Interval]) -> list[Interval]:
    """The same truth in the fewest intervals, by start."""
    found: list[Interval] = []
    for name, spans in spans_by_name(intervals).items():
        edges = _edges(spans)
        found += _layers(name, edges, _depth(spans if name in (STRANGER, UNKNOWN) else union(spans), edges))
    return sorted(found, key=lambda interval: interval.start)


def combined(accounts: Sequence[Sequence[Interval]]) -> list[Interval]:
    """One account from several of the same source.

    Whoever any of them names was there. Time is `partial` only where it is so in all. Strangers and unknown animals are
    the fewest that would satisfy each, so one that two accounts saw, or that another could name, is not counted twice.
    """
    if len(accounts) == 1:
        return list(accounts[0])
    named = list(dict.fromkeys(i for account in accounts for i in account if i.individual not in NOT_NAMES))
    edges = _edges((i.start, i.end) for account in accounts for i in account)
    strangers = animals = np.zeros(len(edges), np.int64)
    partial = np.ones(len(edges), np.int64)
    for account in accounts:
        spans = spans_by_name(account)
        own_strangers, own_unknowns, own_partial = (_depth(spans[word], edges) for word in NOT_NAMES)
        strangers, partial = np.maximum(strangers, own_strangers), np.minimum(partial, own_partial)
        animals = np.maximum(animals, _named(account, edges) + own_strangers + own_unknowns)
    counts = {STRANGER: strangers, UNKNOWN: animals - strangers - _named(named, edges), PARTIAL: partial}
    return named + [interval for word, own in counts.items() for interval in _layers(word, edges, own)]


def closed(interval: Interval) -> Interval:
    """Only a tag on a whole source has no end, since the label table can give no other."""
    if interval.start == 0 and interval.individual == PARTIAL and interval.end >= OPEN_END_SECONDS:
        return Interval(PARTIAL)
    if interval.start and interval.end == math.inf:
        return Interval(interval.individual, interval.start, max(OPEN_END_SECONDS, interval.start + 1))
    return interval


def _edges(spans: Iterable[Span]) -> NDArray[np.float64]:
    return np.unique([0.0, *chain.from_iterable(spans)])


def _depth(spans: Sequence[Span], edges: NDArray[np.float64]) -> NDArray[np.int64]:
    """How many of the spans cover the time from each edge to the next."""
    starts, ends = np.sort(np.reshape(spans, (-1, 2)), axis=0).T
    return starts.searchsorted(edges, "right") - ends.searchsorted(edges, "right")


def _named(intervals: Iterable[Interval], edges: NDArray[np.float64]) -> NDArray[np.int64]:
    folded = (Interval(one.individual.casefold(), one.start, one.end) for one in intervals)
    each = (union(spans) for name, spans in spans_by_name(folded).items() if name not in NOT_NAMES)
    return _depth(list(chain.from_iterable(each)), edges)


def _layers(name: str, edges: NDArray[np.float64], depth: NDArray[np.int64]) -> Iterator[Interval]:
    starts: list[float] = []
    for edge, count in zip(edges.tolist(), depth.clip(0).tolist(), strict=True):
        starts += [edge] * (count - len(starts))
        while len(starts) > count:
            yield Interval(name, starts.pop(), edge)

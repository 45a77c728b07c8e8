"""For how much of each occasion an animal at each trap would have reached the results."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ccrtools import console
from ccrtools.analysis.bouts import SourceBouts
from ccrtools.analysis.captures import Capture
from ccrtools.analysis.survey import Survey
from ccrtools.analysis.windows import covered_between
from ccrtools.files import natural_key
from ccrtools.labels.dates import ALWAYS, DAY, SECOND, Period
from ccrtools.labels.deployments import Deployments
from ccrtools.labels.origins import Origin
from ccrtools.labels.spans import Span
from ccrtools.labels.tags import OPEN_END_SECONDS

LONG_SILENCE = 14 * DAY


class Gap(NamedTuple):
    """Time that is lost with a run of files that were not processed."""

    camera: str
    period: Period
    sources: list[str]


class _Mark(NamedTuple):
    time: datetime
    lost: str = ""
    """The source of which nothing is known from this time on; empty where something was processed."""


@dataclass(frozen=True)
class Effort:
    deployments: Deployments
    first_day: datetime
    occasion: timedelta
    days: NDArray[np.float64]
    """A row for each trap and a column for each occasion."""
    gaps: list[Gap]
    lost_days: float
    """What the gaps cost."""

    def occasion_of(self, capture: Capture) -> int | None:
        """From 1; None where the trap had no effort."""
        place = min((capture.start - self.first_day) // self.occasion, self.days.shape[1] - 1)
        return place + 1 if capture.trap is not None and self.days[capture.trap, place] > 0 else None


def effort_of(survey: Survey, deployments: Deployments, occasion_days: int) -> Effort:
    periods = [period for trap in deployments.traps for period in trap.periods]
    first_day, occasion = _midnight(min(period.start for period in periods)), occasion_days * DAY
    count = -((first_day - max(period.end for period in periods)) // occasion)
    edges = np.arange(count + 1) * occasion.total_seconds()
    files: dict[str | None, list[SourceBouts]] = defaultdict(list)
    for found in survey.found:
        files[survey.origins[found.source].camera].append(found)
    gaps = {camera: _gaps(camera, own, survey.origins) for camera, own in files.items() if camera}

    def span(period: Period) -> Span:
        return (period.start - first_day).total_seconds(), (period.end - first_day).total_seconds()

    days, deployed = np.zeros((len(deployments.traps), count)), 0.0
    for row, trap in enumerate(deployments.traps):
        starts = [start for own in files[trap.camera] if own.covered and (start := survey.origins[own.source].start)]
        working = [span(period) for period in trap.periods if _has_files(trap.camera, period, starts)]
        lost = [span(gap.period) for gap in gaps.get(trap.camera, ())]
        days[row] = covered_between(working + lost, edges) - covered_between(lost, edges)
        deployed += covered_between(working, edges).sum() / DAY.total_seconds()
    days = (days.round() / DAY.total_seconds()).clip(min=0)
    return Effort(deployments, first_day, occasion, days, list(chain(*gaps.values())), max(deployed - days.sum(), 0))


def _has_files(camera: str, period: Period, starts: Sequence[datetime]) -> bool:
    """Without any, a card that was never processed cannot be told from a camera that nothing passed."""
    place = f"{camera}, deployed from {period.start.date()}"
    if not (own := sorted(start for start in starts if period.start <= start <= period.end)):
        console.warn(f"{place}, has no processed file, so it has no effort.")
    elif period.end - own[-1] > max([LONG_SILENCE, *(2 * (later - earlier) for earlier, later in pairwise(own))]):
        console.warn(f"{place}, has no file after {own[-1].date()}. If it stopped, end its deployment there.")
    return bool(own)


def _midnight(moment: datetime) -> datetime:
    return datetime.combine(moment, time())


def _gaps(camera: str, files: Sequence[SourceBouts], origins: Mapping[str, Origin]) -> list[Gap]:
    if not any(found.uncovered for found in files):
        return []
    starts = {
        own.source: start for own in files if origins[own.source].is_timed and (start := origins[own.source].start)
    }
    timed = _timed_gaps([found for found in files if found.source in starts], starts)
    untimed = _untimed_gaps([found.source for found in files], starts, origins) if len(starts) < len(files) else ()
    return [Gap(camera, *gap) for gap in chain(timed, untimed)]


def _timed_gaps(files: Sequence[SourceBouts], starts: Mapping[str, datetime]) -> Iterator[tuple[Period, list[str]]]:
    """A run of files that were not processed loses its whole days, but no more than lies between its neighbours."""
    marks = [_Mark(datetime.min), _Mark(datetime.max)]
    for found in files:
        start = starts[found.source]
        marks += [_Mark(start + edge * SECOND) for span in found.covered for edge in span]
        for first, last in found.uncovered:
            if last < OPEN_END_SECONDS:
                yield Period(start + first * SECOND, start + last * SECOND), [found.source]
            else:
                marks.append(_Mark(start + first * SECOND, found.source))
    marks.sort()
    for first, stop in _runs([bool(mark.lost) for mark in marks]):
        start = max(_midnight(marks[first].time), marks[first - 1].time)
        end = min(_midnight(marks[stop - 1].time) + DAY, marks[stop].time)
        yield Period(start, end), [mark.lost for mark in marks[first:stop]]


def _untimed_gaps(
    sources: Sequence[str], starts: Mapping[str, datetime], origins: Mapping[str, Origin]
) -> Iterator[tuple[Period, list[str]]]:
    """Cameras number their files in order, so one with no time lies between its neighbours in its folder."""
    times, folders = [datetime.min, *sorted(starts.values()), datetime.max], defaultdict(list)
    for source in sources:
        origin = origins[source]
        if origin.start and origin.latest and not origin.is_timed:  # the table gives its day
            yield Period(origin.start, origin.latest + SECOND), [source]
        else:
            folders[Path(source).absolute().parent].append(source)
    for own in folders.values():
        own.sort(key=lambda source: natural_key(Path(source).name))
        for first, stop in _runs([source not in starts for source in own]):
            before = starts[own[first - 1]] if first else None
            after = starts[own[stop]] if stop < len(own) else None
            if before and after and before <= after:
                periods = [Period(before, after)]
            else:  # it is at an end of its folder, or the numbers began again
                periods = [Period(before, times[bisect_right(times, before)])] if before else []
                periods += [Period(times[bisect_left(times, after) - 1], after)] if after else []
            yield from ((period, own[first:stop]) for period in periods or [ALWAYS])


def _runs(flags: Sequence[bool]) -> Iterator[tuple[int, int]]:
    """Where each run of true values begins and stops."""
    for is_set, run in groupby(range(len(flags)), flags.__getitem__):
        if is_set:
            places = list(run)
            yield places[0], places[-1] + 1

"""For how much of each occasion an animal at each trap would have reached the results."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ccrtools import console
from ccrtools.analysis.bouts import SourceBouts, Span
from ccrtools.analysis.captures import Capture
from ccrtools.analysis.survey import Survey
from ccrtools.analysis.windows import covered_between
from ccrtools.files import natural_key
from ccrtools.labels.dates import Period
from ccrtools.labels.deployments import Deployments
from ccrtools.labels.tags import OPEN_END_SECONDS

DAY, SECOND = timedelta(days=1), timedelta(seconds=1)
LONG_SILENCE = 14 * DAY


class Gap(NamedTuple):
    """Time that is lost with a run of files that were not processed."""

    camera: str
    period: Period
    sources: list[str]


@dataclass(frozen=True)
class Effort:
    deployments: Deployments
    first_day: datetime
    occasion: timedelta
    days: NDArray[np.float64]
    """A row for each trap and a column for each occasion."""
    gaps: list[Gap]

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
    gaps = {camera: list(_gaps(camera, own, survey)) for camera, own in files.items() if camera}

    def span(period: Period) -> Span:
        return (period.start - first_day).total_seconds(), (period.end - first_day).total_seconds()

    days = np.zeros((len(deployments.traps), count))
    for row, trap in enumerate(deployments.traps):
        starts = [start for own in files[trap.camera] if own.covered and (start := survey.origins[own.source].start)]
        working = [span(period) for period in trap.periods if _has_files(trap.camera, period, starts)]
        lost = [span(gap.period) for gap in gaps.get(trap.camera, ())]
        days[row] = covered_between(working + lost, edges) - covered_between(lost, edges)
    days = (days.round() / DAY.total_seconds()).clip(min=0)
    return Effort(deployments, first_day, occasion, days, [gap for own in gaps.values() for gap in own])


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


def _gaps(camera: str, files: Sequence[SourceBouts], survey: Survey) -> Iterator[Gap]:
    """A run of files that were not processed loses its whole days, but no more than lies between its neighbours."""
    if not any(found.uncovered for found in files):
        return
    timed = {found.source: origin.start for found in files if (origin := survey.origins[found.source]).is_timed}
    marks: list[
        tuple[datetime, bool, str]
    ] = []  # when, whether nothing is known of what came next, and from which file
    for found in files:
        if start := timed.get(found.source):
            marks += [(start + timedelta(seconds=edge), False, found.source) for span in found.covered for edge in span]
            for first, last in found.uncovered:
                if last >= OPEN_END_SECONDS:
                    marks.append((start + timedelta(seconds=first), True, found.source))
                else:
                    yield Gap(camera, Period(*(start + timedelta(seconds=s) for s in (first, last))), [found.source])
    marks.sort()
    for first, stop in _runs([is_lost for _, is_lost, _ in marks]):
        start, end = _midnight(marks[first][0]), _midnight(marks[stop - 1][0]) + DAY
        period = Period(
            max(start, marks[first - 1][0]) if first else start, min([end, *(m[0] for m in marks[stop : stop + 1])])
        )
        yield Gap(camera, period, [source for _, _, source in marks[first:stop]])
    yield from _undated_gaps(camera, [found.source for found in files], timed, survey)


def _undated_gaps(camera: str, sources: list[str], timed: dict, survey: Survey) -> Iterator[Gap]:
    """Cameras number their files in order, so one with no time lies between its neighbours by name."""
    if len(timed) == len(sources):
        return
    sources = sorted(sources, key=lambda source: natural_key(os.path.abspath(source)))  # noqa: PTH100
    for first, stop in _runs([source not in timed for source in sources]):
        before = timed[sources[first - 1]] if first else datetime.min
        after = timed[sources[stop]] if stop < len(sources) else datetime.max
        days = [survey.origins[source] for source in sources[first:stop]]
        if all(day.start for day in days):  # the table gives the day, though not the time
            before, after = min(d.start for d in days if d.start), max(d.latest for d in days if d.latest) + SECOND
        elif after < before:
            before, after = datetime.min, datetime.max
        yield Gap(camera, Period(before, after), sources[first:stop])


def _runs(flags: Sequence[bool]) -> Iterator[tuple[int, int]]:
    """Where each run of true values begins and stops."""
    for is_set, run in groupby(range(len(flags)), flags.__getitem__):
        if is_set:
            places = list(run)
            yield places[0], places[-1] + 1

"""Who came to which camera when: bouts on the clock, merged into independent captures."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from ccrtools.analysis.survey import Survey
from ccrtools.files import natural_key
from ccrtools.labels.deployments import Trap
from ccrtools.labels.origins import PART_SLACK_SECONDS
from ccrtools.labels.roster import Roster
from ccrtools.labels.tags import NOT_NAMES, UNKNOWN


@dataclass
class Capture:
    individual: str
    camera: str
    trap: int | None
    """Its place among the deployed traps; None if the camera was not deployed then."""
    start: datetime
    end: datetime
    reviewed: bool
    is_filmed: bool
    """Whether it ends in a video, whose next part may carry it on."""
    sources: dict[str, None]
    """In order."""
    companions: set[str] = field(default_factory=set)

    @property
    def is_named(self) -> bool:
        return self.individual not in NOT_NAMES


def captures_in(
    survey: Survey, independence_seconds: float, roster: Roster | None, traps: Sequence[Trap]
) -> list[Capture]:
    """By camera and time. A bout joins a capture if it begins within the interval of that capture's end."""
    captures, latest = [], dict[tuple[str, str, int | None], Capture]()
    for bout in sorted(_bouts(survey, roster, traps), key=lambda bout: (bout.start, bout.end)):
        last = latest.get(key := (bout.individual, bout.camera, bout.trap))
        slack = PART_SLACK_SECONDS if last and last.is_filmed and bout.sources.keys() - last.sources.keys() else 0
        if last and (bout.start - last.end).total_seconds() <= max(independence_seconds, slack):
            last.end, last.is_filmed = max(last.end, bout.end), bout.is_filmed
            last.reviewed |= bout.reviewed
            last.sources |= bout.sources
        else:
            captures.append(bout)
            latest[key] = bout
    _add_companions(captures, independence_seconds)
    order = {camera: natural_key(camera) for camera in {capture.camera for capture in captures}}
    return sorted(captures, key=lambda capture: (order[capture.camera], capture.start, capture.individual))


def _bouts(survey: Survey, roster: Roster | None, traps: Sequence[Trap]) -> Iterator[Capture]:
    places, ruled_out = defaultdict(list), Counter[str]()
    for place, trap in enumerate(traps):
        places[trap.camera].append(place)
    for found in survey.found:
        origin = survey.origins[found.source]
        for bout in found.bouts:
            assert origin.start and origin.camera
            start, end = (origin.start + timedelta(seconds=edge) for edge in (bout.start, bout.end))
            name, reviewed = bout.individual, bout.reviewed
            if roster and name not in NOT_NAMES and not roster.possible([name], start):
                ruled_out[name] += 1
                name, reviewed = UNKNOWN, False
            at = next((place for place in reversed(places[origin.camera]) if traps[place].is_working(start)), None)
            yield Capture(name, origin.camera, at, start, end, reviewed, end > start, {found.source: None})
    if roster:
        roster.check({bout.individual for found in survey.found for bout in found.bouts} - set(NOT_NAMES))
        roster.report(ruled_out, "bout")


def _add_companions(captures: Sequence[Capture], independence_seconds: float) -> None:
    """The named individuals at the same camera within the interval. `captures` are in order of time."""
    recent: dict[str, list[Capture]] = defaultdict(list)
    for capture in captures:
        near = [c for c in recent[capture.camera] if (capture.start - c.end).total_seconds() <= independence_seconds]
        for other in near:
            capture.companions.update([other.individual] * other.is_named)
            other.companions.update([capture.individual] * capture.is_named)
        recent[capture.camera] = [*near, capture]

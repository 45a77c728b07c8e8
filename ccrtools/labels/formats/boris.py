"""What a BORIS observation says about who was visible, whether it came from a project or from a table."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from ccrtools import console
from ccrtools.errors import InputError
from ccrtools.labels.listing import NOMINAL_RATE, Annotations, Listing
from ccrtools.labels.spans import Span, combined, gaps, spans_by_name, union
from ccrtools.labels.table import at_hand
from ccrtools.labels.tags import NOT_NAMES, PARTIAL, STRANGER, UNKNOWN, Interval
from ccrtools.media.facts import Facts, facts_of

NO_SUBJECT = "no focal subject"
OUT_OF_SIGHT = re.compile(
    r"(?i)\b(out of (the )?(sight|view|frame|shot|camera)|not? (visible|in (view|sight|frame))|non ?visible|invisible"
    r"|off ?(screen|camera)|outof(sight|view|frame)|notvisible|oos|oov|absent)\b"
)
LENGTH_SLACK_SECONDS = 1.0


class Event(NamedTuple):
    """A state has an end, which is infinite if it was never stopped. `media` is the file, where the layout needs it."""

    subject: str
    behaviour: str
    start: float
    end: float | None = None
    media: str = ""


@dataclass
class Observation:
    name: str
    playlist: list[tuple[str, Facts]]
    """The first player's files, in the order played."""
    events: list[Event] = field(default_factory=list)
    offset: float = 0.0
    """BORIS adds this to the player's time."""
    watched: Span = (0, 0)
    total_seconds: float | None = None
    has_whole_playlist: bool = True
    other_players: list[str] = field(default_factory=list)


def paired(moments: Iterable[tuple[Event, str, str]]) -> Iterator[Event]:
    """From events with their modifiers and POINT, START, STOP or just STATE, which starts and stops by turns."""
    started: dict[tuple[str, str, str], Event] = {}
    for event, modifiers, status in sorted(moments, key=lambda moment: moment[0].start):
        key = event.subject, event.behaviour, modifiers
        if status == "POINT":
            yield event
        elif key not in started and status == "STOP":  # an export of part of the time
            yield event._replace(end=math.nan)
        elif key not in started:
            started[key] = event
        elif status == "START":
            yield started[key]._replace(end=math.inf)
            started[key] = event
        else:
            yield started.pop(key)._replace(end=event.start)
    yield from (event._replace(end=math.inf) for event in started.values())


def check_tagged(found: Annotations) -> None:
    if found.asked.tagged is None:
        raise found.error(
            "BORIS records behaviour, often of one focal animal, so untagged may not mean absent. "
            "Add --tagged everyone if every animal has a state whenever it is visible, else --tagged some."
        )


def add_picture(found: Annotations, subject: str, text: str) -> None:
    """An event on a picture says who was in it, but not who else."""
    found.counts["events on pictures"] += 1
    if names := _names(found, subject):
        source = found.source(text)
        source.intervals = list(dict.fromkeys([*source.intervals, *map(Interval, (*names, PARTIAL))]))


def add_observation(found: Annotations, observation: Observation) -> None:
    found.counts["observations"] += 1
    sources = []
    for place, (text, stated) in enumerate(observation.playlist):
        sources.append(found.source(text, account=f"{place} {observation.name}"))
        sources[-1].stated = stated
    if observation.other_players:
        remark = "is in a second player, and may not show the same animals, so it takes no tags from there."
        found.warnings[remark] += observation.other_players
    intervals = _intervals(found, observation, min((s.stated.rate or NOMINAL_RATE for s in sources), default=1))
    found.once_found.append(partial(_share_out, found, observation, sources, intervals))


def _names(found: Annotations, subject: str) -> list[str]:
    return [] if " ".join(subject.casefold().split()) == NO_SUBJECT else list(found.names_in(subject))


def _intervals(found: Annotations, observation: Observation, rate: float) -> list[Interval]:
    """On the player's clock."""
    states: dict[str, list[Interval]] = defaultdict(list)
    points, hidden, doubtful = [], [], []
    for subject, behaviour, start, end, _ in observation.events:
        names = _names(found, subject)
        is_whole = end is not None and math.isfinite(end)
        found.counts["intervals" if is_whole else "points" if end is None else "unpaired starts or stops"] += 1
        found.counts["events with no subject"] += not names
        if end is not None and not is_whole:
            remark = "has a state with no start or no stop, so that time is `partial`. Check its pairs in BORIS."
            found.warnings[remark].append(observation.name)
            doubtful.append((start, end) if end > start else (-math.inf, start))
        if OUT_OF_SIGHT.search(re.sub(r"[_-]", " ", behaviour)):
            found.warnings["is read as the subject being out of sight."].append(behaviour)
            hidden += [Interval(name, start, end) for name in names if end is not None and is_whole]
        elif end is None or not end > start or not is_whole:
            points += [Interval(name, start, start + 1 / rate) for name in names if end is None or end >= start]
        elif names:
            states[behaviour] += [Interval(name, start, end) for name in names]
        else:
            doubtful.append((start, end))  # an animal that was not named, or no animal at all
    counted = [[one for one in own if one.individual in (STRANGER, UNKNOWN)] for own in states.values()]
    seen = [one for own in states.values() for one in own if one.individual not in (STRANGER, UNKNOWN)]
    seen = list(_without(seen, hidden)) + combined(list(filter(None, counted)) or [[]])
    if not states and not hidden and observation.events:
        doubtful.append((-math.inf, math.inf))
    unexplained = {name: gaps(spans, -math.inf) for name, spans in spans_by_name(seen).items()}
    for point in points:  # one outside its subject's states shows that they miss some of its time, but not how much
        own = unexplained.get(point.individual, [(-math.inf, math.inf)])
        start, end = own[bisect_left(own, (point.start, -math.inf)) - 1]
        if start < point.start < end:
            doubtful.append((start, end))
    points = [point for point in points if point.individual not in NOT_NAMES]
    shifted = [
        Interval(one.individual, one.start - observation.offset, one.end - observation.offset) for one in seen + points
    ]
    doubtful = [(start - observation.offset, end - observation.offset) for start, end in doubtful]
    if observation.watched[1] > observation.watched[0]:
        doubtful += gaps([observation.watched])
    elif observation.watched[0] > 0:
        doubtful.append((0, observation.watched[0]))
    return shifted + [Interval(PARTIAL, *span) for span in union(doubtful)]


def _without(intervals: list[Interval], hidden: list[Interval]) -> Iterator[Interval]:
    in_sight = {name: gaps(spans, -math.inf) for name, spans in spans_by_name(hidden).items()}
    for one in intervals:
        own = in_sight.get(one.individual, [(-math.inf, math.inf)])
        for start, end in own[max(bisect_left(own, (one.start,)) - 1, 0) : bisect_left(own, (one.end,))]:
            if min(end, one.end) > max(start, one.start):
                yield Interval(one.individual, max(start, one.start), min(end, one.end))


def _share_out(found: Annotations, observation: Observation, sources: list[Listing], intervals: list[Interval]) -> None:
    """Times run on from one video to the next."""
    try:
        starts = _starts(observation, sources)
    except InputError as error:
        for source in sources:
            source.is_left_out = True
        raise InputError(
            f"{found.path}: the times of {observation.name} run on across its videos, and {error}"
        ) from None
    ends = [*starts[1:], math.inf]
    for one in intervals:
        for place in range(max(bisect_right(starts, one.start) - 1, 0), bisect_left(starts, one.end)):
            start, end = (
                round(edge - starts[place], 6) for edge in (max(one.start, starts[place]), min(one.end, ends[place]))
            )
            if end > start:
                is_to_the_end = one.individual == PARTIAL and one.end >= ends[place]
                sources[place].intervals.append(Interval(one.individual, start, math.inf if is_to_the_end else end))
    for source in sources:
        is_partial = found.asked.tagged == "some" or Interval(PARTIAL) in source.intervals
        source.is_left_out = is_partial and all(one.individual == PARTIAL for one in source.intervals)
        if source.is_left_out:
            found.warnings["has no event with a subject, so left out."].append(source.listed_as)
        source.intervals.sort(key=lambda one: one.start)


def _starts(observation: Observation, sources: list[Listing]) -> list[float]:
    """When each video began. Older tables give only the total length, and the oldest only the files with events."""
    advice = "Give the footage with --videos, the BORIS project, or an export from BORIS 8 or later."
    lengths = [source.stated.seconds for source in sources]
    total = observation.total_seconds
    if len(sources) > 1 or not observation.has_whole_playlist:
        lengths = [
            own or (facts_of(s.path).seconds if at_hand(s.path) else None)
            for own, s in zip(lengths, sources, strict=True)
        ]
    known = sum(filter(None, lengths))
    if total and lengths.count(None) == 1 and total > known:
        lengths = [length or total - known for length in lengths]
    elif (
        total
        and not observation.has_whole_playlist
        and None not in lengths
        and abs(total - known) > LENGTH_SLACK_SECONDS * len(sources)
    ):
        names = console.some(source.listed_as for source in sources)
        raise InputError(
            f"their recorded length ({total:g} s) disagrees with that of {names} ({known:g} s), so one is changed "
            "or not named. Give the BORIS project, or an export from BORIS 8 or later."
        )
    if None in lengths[:-1]:
        raise InputError(f"it does not give the length of {sources[lengths.index(None)].listed_as}. {advice}")
    if len(sources) == 1 and not observation.other_players and sources[0].stated.seconds is None:
        sources[0].stated = replace(sources[0].stated, seconds=total)
    starts = list(accumulate(filter(None, lengths[:-1]), initial=0.0))
    if not observation.has_whole_playlist:
        for event in observation.events:
            first, last = (bisect_right(starts, event.start + side * LENGTH_SLACK_SECONDS) for side in (-1, 1))
            if event.media not in [text for text, _ in observation.playlist[max(first - 1, 0) : max(last, 1)]]:
                raise InputError(f"its event at {event.start:g} s does not fall in {event.media}. {advice}")
    return starts

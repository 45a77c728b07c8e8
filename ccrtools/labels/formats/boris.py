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
from ccrtools.labels.listing import LENGTH_SLACK_SECONDS, NOMINAL_RATE, Annotations, Listing
from ccrtools.labels.spans import Span, combined, gaps, spans_by_name, union
from ccrtools.labels.table import at_hand
from ccrtools.labels.tags import NOT_NAMES, PARTIAL, STRANGER, UNKNOWN, Interval
from ccrtools.media.facts import Facts, facts_of

NO_SUBJECT = "no focal subject"
OUT_OF_SIGHT = re.compile(
    r"(?i)\b(out of (the )?(sight|view|frame|shot|camera)|not? (visible|in (view|sight|frame))|non ?visible|invisible"
    r"|off ?(screen|camera)|outof(sight|view|frame)|notvisible|oos|oov|absent)\b"
)
ADVICE = "Give the footage with --videos, the BORIS project, or an export from BORIS 8 or later."
ALWAYS = -math.inf, math.inf


class Event(NamedTuple):
    """A state has an end: infinite if it never stopped, and minus that for a stop with no start."""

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
            yield event._replace(end=-math.inf)
        elif key not in started:
            started[key] = event
        elif status == "START":
            yield started[key]._replace(end=math.inf)
            started[key] = event
        else:
            yield started.pop(key)._replace(end=event.start)
    yield from (event._replace(end=math.inf) for event in started.values())


def if_known(number: float | None) -> float | None:
    """A length or a frame rate, which BORIS gives as 0 where it has none."""
    return number if number and number > 0.001 else None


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
    rate = min(source.stated.rate or NOMINAL_RATE for source in sources)
    intervals = _intervals(_sorted(found, observation, rate), observation)
    found.once_found.append(partial(_share_out, found, observation, sources, intervals))


def _names(found: Annotations, subject: str) -> list[str]:
    return [] if " ".join(subject.casefold().split()) == NO_SUBJECT else list(found.names_in(subject))


@dataclass
class _Sorted:
    """An observation's events, by what they say. `states` are by behaviour."""

    states: dict[str, list[Interval]] = field(default_factory=lambda: defaultdict(list))
    points: list[Interval] = field(default_factory=list)
    hidden: list[Interval] = field(default_factory=list)
    doubtful: list[Span] = field(default_factory=list)


def _sorted(found: Annotations, observation: Observation, rate: float) -> _Sorted:
    events = _Sorted()
    for subject, behaviour, start, end, _ in observation.events:
        names = _names(found, subject)
        is_unpaired = end is not None and math.isinf(end)
        found.counts["unpaired starts or stops" if is_unpaired else "points" if end is None else "intervals"] += 1
        found.counts["events with no subject"] += not names
        if end is not None and is_unpaired:
            remark = "has a state with no start or no stop, so that time is `partial`. Check its pairs in BORIS."
            found.warnings[remark].append(observation.name)
            events.doubtful.append((min(start, end), max(start, end)))
        if end is None or is_unpaired:
            end = start
        if OUT_OF_SIGHT.search(re.sub(r"[_-]", " ", behaviour)):
            found.warnings["is read as the subject being out of sight."].append(behaviour)
            events.hidden += [Interval(name, start, end) for name in names if end > start]
        elif end == start:
            events.points += [Interval(name, start, start + 1 / rate) for name in names]
        elif names:
            events.states[behaviour] += [Interval(name, start, end) for name in names]
        else:
            events.doubtful.append((start, end))  # an animal that was not named, or no animal at all
    return events


def _intervals(events: _Sorted, observation: Observation) -> list[Interval]:
    """On the player's clock."""
    counted = [[one for one in own if one.individual in (STRANGER, UNKNOWN)] for own in events.states.values()]
    named = [one for own in events.states.values() for one in own if one.individual not in (STRANGER, UNKNOWN)]
    seen = [*_without(named, events.hidden), *combined(list(filter(None, counted)) or [[]])]
    doubtful = events.doubtful + [ALWAYS] * bool(observation.events and not (events.states or events.hidden))
    unseen = {name: gaps(spans, -math.inf) for name, spans in spans_by_name(seen).items()}
    for point in events.points:  # one outside its subject's states shows that they miss some time, but not how much
        own = unseen.get(point.individual, [ALWAYS])
        start, end = own[bisect_left(own, (point.start,)) - 1]
        doubtful += [(start, end)] * (start < point.start < end)
    seen += [point for point in events.points if point.individual not in NOT_NAMES]
    offset, (first, last) = observation.offset, observation.watched
    doubtful = [(start - offset, end - offset) for start, end in doubtful]
    doubtful += gaps([(first, last if last > first else math.inf)])
    shifted = [Interval(one.individual, one.start - offset, one.end - offset) for one in seen]
    return shifted + [Interval(PARTIAL, *span) for span in union(doubtful)]


def _without(intervals: list[Interval], hidden: list[Interval]) -> Iterator[Interval]:
    in_sight = {name: gaps(spans, -math.inf) for name, spans in spans_by_name(hidden).items()}
    for one in intervals:
        own = in_sight.get(one.individual, [ALWAYS])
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
    if not observation.has_whole_playlist and not all(at_hand(source.path) for source in sources):
        remark = "its times are right only if no other video was played first. To have that checked, add --videos DIR."
        found.warnings[remark].append(observation.name)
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
            found.warnings["has no event with a subject, so left out."].append(
                f"{source.listed_as} in {observation.name}"
            )
        source.intervals.sort(key=lambda one: one.start)


def _starts(observation: Observation, sources: list[Listing]) -> list[float]:
    """When each video began. The old layouts give only the total length."""
    lengths, total = [source.stated.seconds for source in sources], observation.total_seconds
    if len(sources) > 1 or not observation.has_whole_playlist:
        pairs = zip(lengths, sources, strict=True)
        lengths = [own or (facts_of(source.path).seconds if at_hand(source.path) else None) for own, source in pairs]
    known = sum(filter(None, lengths))
    is_total_known = observation.has_whole_playlist and not observation.other_players
    if total and is_total_known and lengths.count(None) == 1 and total > known:
        lengths = [length or total - known for length in lengths]
    if None in lengths[:-1]:
        raise InputError(f"it does not give the length of {sources[lengths.index(None)].listed_as}. {ADVICE}")
    if len(sources) == 1 and is_total_known:
        sources[0].stated = replace(sources[0].stated, seconds=lengths[0])
    starts = list(accumulate(filter(None, lengths[:-1]), initial=0.0))
    if not observation.has_whole_playlist:
        _check_none_is_unnamed(observation, starts, None if None in lengths else known)
    return starts


def _check_none_is_unnamed(observation: Observation, starts: list[float], seconds: float | None) -> None:
    """The old aggregated layout names only the videos in which there are events."""
    texts, total = [text for text, _ in observation.playlist], observation.total_seconds
    if total and seconds and abs(total - seconds) > LENGTH_SLACK_SECONDS * len(texts):
        raise InputError(
            f"their recorded length ({total:g} s) disagrees with that of {console.some(texts)} ({seconds:g} s), so one "
            "is changed or not named. Give the BORIS project, or an export from BORIS 8 or later."
        )
    for event in observation.events:
        first, last = (bisect_right(starts, event.start + side * LENGTH_SLACK_SECONDS) for side in (-1, 1))
        if event.media not in texts[max(first - 1, 0) : max(last, 1)]:
            raise InputError(f"its event at {event.start:g} s does not fall in {event.media}. {ADVICE}")

"""What a set of tags holds, and what looks wrong with it. Videos are known by their headers."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain

from ccrtools import console
from ccrtools.errors import InputError
from ccrtools.labels.footage import rates_differ
from ccrtools.labels.listing import LENGTH_SLACK_SECONDS, NOMINAL_RATE
from ccrtools.labels.reading import StatedTags
from ccrtools.labels.spans import Span, spans_by_name, union
from ccrtools.labels.table import JOINED, at_hand
from ccrtools.labels.tags import NOT_NAMES, OPEN_END_SECONDS, PARTIAL, Tags, names_in
from ccrtools.media.facts import Facts, facts_of, frame_times
from ccrtools.media.sources import is_still

THREADS = 8  # headers are mostly a wait for the disk
PAST_END_SLACK_SECONDS = 0.5
SHORTEST_SILENCE_SECONDS, ALWAYS_LONG_SECONDS = 5, 600
"""Tags stop early if half the video follows them, within these bounds."""


@dataclass
class Report:
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    videos: Counter[str] = field(default_factory=Counter)
    stills: Counter[str] = field(default_factory=Counter)
    frames: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """How many are `empty`, `occupied` or `partial`, in the sources whose length is known."""
    faults: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """For each kind of thing that is wrong, its cases."""
    doubts: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Likewise for what may be as the user meant."""

    def has(self, name: str) -> bool:
        return name in self.videos or name in self.stills

    def figures(self) -> Iterator[str]:
        names = sorted({*self.videos, *self.stills} - {PARTIAL}, key=lambda name: (name in NOT_NAMES, name.casefold()))
        width = max(map(len, ["individual", *names]))
        yield f"{'individual':{width}}  minutes  videos  stills"
        for name in names:
            yield f"{name:{width}}  {self.seconds[name] / 60:7.2f}  {self.videos[name]:6}  {self.stills[name]:6}"
        whole, partial = self.frames["empty"] + self.frames["occupied"], self.frames[PARTIAL]
        empty = f"{self.frames['empty'] / whole:.1%} of those fully tagged" if whole else "not known"
        yield f"Empty frames: {empty}." + (f" Partial: {partial / (whole + partial):.1%} of all." if partial else "")

    def problems(self, most: int | None = None) -> Iterator[str]:
        """A line for each case or, with `most`, for each kind."""
        for kind, cases in (self.faults | self.doubts).items():
            yield from (f"{kind}: {case}" for case in ([console.some(cases, most)] if most else cases))


def check_labels(listed: Sequence[Tags]) -> Report:
    """Say on standard error what the tags hold, and warn of what looks wrong."""
    report = report_on(listed)
    for line in report.figures():
        console.note(line)
    for line in report.problems(most=3):
        console.warn(line)
    return report


def report_on(listed: Sequence[Tags]) -> Report:
    report = Report()
    videos = [tags for tags in listed if not is_still(tags.path)]
    with ThreadPoolExecutor(THREADS) as pool:
        for tags, facts in zip(videos, pool.map(_facts, videos), strict=True):
            _add_video(report, tags, facts)
    for tags in (tags for tags in listed if is_still(tags.path)):
        names = {interval.individual for interval in tags.intervals}
        report.stills.update(names)
        report.frames[PARTIAL if PARTIAL in names else "occupied" if names else "empty"] += 1
        if not at_hand(tags.path):
            report.faults["Missing image (if it has moved, add --videos DIR)"].append(tags.listed_as)
    known = names_in(listed)
    for name in known:
        if JOINED.search(name) or (len(parts := re.split("[ /]", name)) > 1 and all(map(report.has, parts))):
            report.doubts["Name that may be several (put `;` between names)"].append(name)
    for names_alike in _alike(known):
        report.doubts["Names that differ only by case or a letter"].append(" and ".join(names_alike))
    return report


def _facts(tags: Tags) -> Facts | str:
    """Or the kind of fault."""
    if not at_hand(tags.path):
        return "Missing video (if it has moved, add --videos DIR)"
    try:
        facts = facts_of(tags.path)
        if facts.may_be_joined and not _fits(tags, facts.seconds or 0):  # then only reading it all will tell
            return replace(facts, seconds=frame_times(tags.path, 0, math.inf)[-1] + 1 / (facts.rate or NOMINAL_RATE))
        return facts
    except InputError:
        return "Video that cannot be read"


def _stated(tags: Tags) -> list[Facts]:
    return tags.stated if isinstance(tags, StatedTags) else []


def _fits(tags: Tags, length: float) -> bool:
    lengths = (one.seconds for one in _stated(tags) if one.seconds)
    return not tags.overrun(length) and all(abs(own - length) <= LENGTH_SLACK_SECONDS for own in lengths)


def _add_video(report: Report, tags: Tags, facts: Facts | str) -> None:
    stated = _stated(tags)
    if isinstance(facts, str):
        report.faults[facts].append(tags.listed_as)
        facts = next(iter(stated), Facts())
    for one in dict.fromkeys(stated):
        if one.seconds and facts.seconds and abs(one.seconds - facts.seconds) > LENGTH_SLACK_SECONDS:
            case = f"{tags.listed_as} ({one.seconds:g} s in the labels, {facts.seconds:g} s in the video)"
            report.faults["Recorded length disagrees (is it the same video, uncut?)"].append(case)
        if one.rate and facts.rate and rates_differ(one.rate, facts.rate):
            case = f"{tags.listed_as} ({one.rate:g} fps in the labels, {facts.rate:.4g} fps in the video)"
            report.faults["Recorded frame rate disagrees (is it the same video?)"].append(case)
    length, spans = facts.seconds or OPEN_END_SECONDS, spans_by_name(tags.intervals)
    report.videos.update(spans.keys())
    for name, own in spans.items():
        report.seconds[name] += _seconds(own if name in NOT_NAMES else union(own), length)
    if facts.seconds:
        partial, tagged = (_seconds(union(own), length) for own in (spans[PARTIAL], chain(*spans.values())))
        for kind, seconds in ((PARTIAL, partial), ("occupied", tagged - partial), ("empty", length - tagged)):
            report.frames[kind] += seconds * (facts.rate or NOMINAL_RATE)
        _check_ends(report, tags, length)


def _check_ends(report: Report, tags: Tags, length: float) -> None:
    ends = [interval.end for interval in tags.intervals if interval.individual != PARTIAL]
    if late := [end for end in ends if end > length + PAST_END_SLACK_SECONDS]:
        case = f"{tags.listed_as} ({len(late)} of them, to {max(late):g} s; it ends at {length:g} s)"
        report.faults["Intervals past the end"].append(case)
    last = max(ends, default=length)
    excused = union((max(one.start, last), one.end) for one in tags.intervals if one.individual == PARTIAL)
    silence = length - last - _seconds(excused, length)
    if silence >= min(max(length / 2, SHORTEST_SILENCE_SECONDS), ALWAYS_LONG_SECONDS):
        kind = "Tags stop long before the video does (if nobody watched the rest, tag it `partial`)"
        report.doubts[kind].append(f"{tags.listed_as} (at {last:g} s of {length:g} s)")


def _seconds(spans: Iterable[Span], length: float) -> float:
    return sum(max(min(end, length) - start, 0) for start, end in spans)


def _alike(names: Sequence[str]) -> list[tuple[str, ...]]:
    """Groups that differ by case, accents, or one letter changed, added or swapped. Digits tell animals apart."""
    groups: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
    for name in names:
        plain = "".join(c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
        keys: list[tuple[str, ...]] = [(plain,)]
        if len(plain) > 2:
            keys += [(plain[:i], plain[i:]) for i in range(len(plain) + 1)]
            keys += [(plain[:i], plain[i + 1 :]) for i, letter in enumerate(plain) if not letter.isdigit()]
            pairs = ((i, plain[i : i + 2]) for i in range(len(plain) - 1))
            keys += [(plain[:i], *sorted(pair), plain[i + 2 :]) for i, pair in pairs if pair.isalpha()]
        for key in keys:
            groups[key][name] = None
    return list(dict.fromkeys(tuple(group) for group in groups.values() if len(group) > 1))

"""Corrections laid over tags, so that a review can teach."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ccrtools.labels.corrections import ADD, REJECT, Correction, by_reviewed_file, rounds_of
from ccrtools.labels.reviewed import Finder
from ccrtools.labels.spans import pieces_of
from ccrtools.labels.tags import NOT_NAMES, PARTIAL, UNKNOWN, Interval, Tags


def laid_over(listed: Sequence[Tags], corrections: Sequence[Correction]) -> list[Tags]:
    """The tags, changed only where a correction speaks; then the reviewed files that they do not list.

    Those are `partial` throughout, so they teach only the presence or the absence of the names that were reviewed.
    """
    by_file = by_reviewed_file(corrections)
    finder = Finder(by_file)
    pairs = [(tags, finder.of(str(tags.path))) for tags in listed]
    taken = {file for _, files in pairs for file in files}
    for file in sorted(by_file, key=lambda file: not file.path.is_file()):
        if file not in taken:
            files = [other for other in dict.fromkeys([file, *finder.of(str(file.path))]) if other not in taken]
            pairs.append((Tags(file.path, file.listed_as, [Interval(PARTIAL)]), files))
            taken.update(files)
    spellings = {i.individual.casefold(): i.individual for tags in listed for i in tags.intervals}
    return [
        _corrected(tags, [one.respelt(spellings) for file in files for one in by_file[file]]) if files else tags
        for tags, files in pairs
    ]


def _corrected(tags: Tags, corrections: list[Correction]) -> Tags:
    marks = [interval for interval in tags.intervals if interval.individual == PARTIAL]
    animals = [interval for interval in tags.intervals if interval.individual != PARTIAL]
    there, absent, doubtful = [], [], {}
    timed: list[Interval | Correction] = [*animals, *corrections]
    for start, end, holding in pieces_of(timed):
        who = Counter(one.individual for one in holding if isinstance(one, Interval))
        who = Counter({name: number if name in NOT_NAMES else 1 for name, number in who.items()})
        ruled_out: set[str] = set()
        for own in rounds_of([one for one in holding if isinstance(one, Correction)]):
            if any(_may_count_twice(one, who) for one in own):
                doubtful[start] = start, end, Counter([PARTIAL])
            who = _after(who, own)
            ruled_out |= {one.ruled_out for one in own if one.ruled_out}
        there.append((start, end, who))
        absent.append((start, end, Counter(ruled_out - set(who) - set(NOT_NAMES))))
    marks += [] if Interval(PARTIAL) in marks else _joined(list(doubtful.values()))
    return replace(tags, intervals=marks + _joined(there), absences=tags.absences + _joined(absent))


def _may_count_twice(one: Correction, who: Counter[str]) -> bool:
    """Whether the tags may have the reviewed animal under another word, as a person's own tags may."""
    is_name = one.individual not in ("", *NOT_NAMES)
    if is_name and who[one.individual]:
        return one.predicted == UNKNOWN and who[UNKNOWN] > 0
    if not one.individual or who[one.predicted]:
        return False
    return (who[UNKNOWN] if is_name and one.action == ADD else who.total()) > 0


def _after(who: Counter[str], corrections: Sequence[Correction]) -> Counter[str]:
    """Who is there after one round. An animal that has lost its name is still an animal."""
    left, arrivals = who.copy(), Counter[str]()
    for one in corrections:
        was_there = left[one.predicted] > 0
        left[one.predicted] -= was_there
        if one.action == REJECT:
            arrivals[UNKNOWN] += was_there and one.predicted != UNKNOWN
        elif one.individual:
            arrivals[one.individual] += 1
    return Counter({name: number if name in NOT_NAMES else 1 for name, number in (left + arrivals).items()})


def _joined(pieces: Sequence[tuple[float, float, Counter[str]]]) -> list[Interval]:
    intervals: list[Interval] = []
    places: dict[tuple[str, int], int] = {}
    for start, end, who in pieces:
        for key in ((name, level) for name, number in who.items() for level in range(number)):
            if key in places and intervals[places[key]].end == start:
                intervals[places[key]] = replace(intervals[places[key]], end=end)
            else:
                places[key] = len(intervals)
                intervals.append(Interval(key[0], start, end))
    return intervals

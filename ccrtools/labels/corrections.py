"""The corrections file that `review` saves: a row for each decision, and nothing about what was not reviewed."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import TypeVar

from ccrtools.labels.boxes import Boxes, TrueBox
from ccrtools.labels.document import Document
from ccrtools.labels.reviewed import Finder, ReviewedFile, has_columns, names_in, optional, span_in
from ccrtools.labels.sheet import Row, read_rows
from ccrtools.labels.table import SYNONYMS
from ccrtools.labels.tags import NOT_NAMES, PARTIAL, UNKNOWN, Interval, Tags

ACTIONS = CONFIRM, RENAME, REJECT, REMOVE, ADD = "confirm", "rename", "reject", "remove", "add"
COLUMNS = ("video", "start", "end", "action", "predicted", "individual", "boxes", "round", "fingerprint")
_SYNONYMS = {column: SYNONYMS.get(column, []) for column in COLUMNS} | {"video": [*SYNONYMS["video"], "image"]}
_LAYOUT = ("video", "action", "predicted", "individual")

Waypoint = tuple[int, Sequence[float]]
"""A frame, and the animal's box in it."""


@dataclass(frozen=True)
class Correction:
    file: ReviewedFile
    start: float
    end: float
    action: str
    predicted: str
    """What the results called the animal; empty for one that they missed."""
    individual: str
    """Who it is; empty if it was rejected or removed."""
    boxes: tuple[Waypoint, ...] = ()
    round: int = 1
    """Within a round, presence outweighs absence, so two names can be swapped. A later round corrects the result."""
    place: str = ""

    @property
    def ruled_out(self) -> str | None:
        is_name = self.predicted and self.predicted != UNKNOWN
        return self.predicted if is_name and self.predicted != self.individual else None


Timed = TypeVar("Timed", bound=Correction | Interval)


def is_corrections(file: Path | Document) -> bool:
    return has_columns(file, _SYNONYMS, _LAYOUT)


def read_corrections(path: Path) -> list[Correction]:
    return [_correction(path, row) for row in read_rows(path, _SYNONYMS, [_LAYOUT])]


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
        _corrected(tags, [respelt(one, spellings) for file in files for one in by_file[file]]) if files else tags
        for tags, files in pairs
    ]


def named_boxes(corrections: Sequence[Correction]) -> list[Boxes]:
    """The boxes of the animals that a person named. Others may be in those frames, so they teach no detector."""
    listed = []
    for file, own in by_reviewed_file(corrections).items():
        boxes = Boxes(file.path, file.listed_as)
        for one in own:
            if one.individual not in ("", UNKNOWN) and not any(_undoes(later, one) for later in own):
                for frame, box in one.boxes:
                    boxes.frames.setdefault(frame, []).append(TrueBox(tuple(box), one.individual))
        listed += [boxes] if boxes.frames else []
    return listed


def by_reviewed_file(corrections: Sequence[Correction]) -> dict[ReviewedFile, list[Correction]]:
    by_file = defaultdict(list)
    for correction in corrections:
        by_file[correction.file].append(correction)
    return by_file


def respelt(correction: Correction, spellings: dict[str, str]) -> Correction:
    """`spellings` is keyed by lower case, and learns the names that it did not have."""
    was, now = (spellings.setdefault(name.casefold(), name) for name in (correction.predicted, correction.individual))
    return replace(correction, predicted=was, individual=now)


def pieces_of(timed: Sequence[Timed]) -> Iterator[tuple[float, float, list[Timed]]]:
    """Time cut at every start and end, with what holds in each piece."""
    waiting = sorted(timed, key=lambda one: one.start)[::-1]
    holding: list[Timed] = []
    for start, end in pairwise(sorted({edge for one in timed for edge in (one.start, one.end)})):
        while waiting and waiting[-1].start <= start:
            holding = [*holding, waiting.pop()]
        holding = [one for one in holding if one.end > start]
        yield start, end, holding


def rounds_of(corrections: Sequence[Correction]) -> list[list[Correction]]:
    ordered = sorted(corrections, key=lambda one: one.round)
    return [list(own) for _, own in groupby(ordered, lambda one: one.round)]


def _undoes(later: Correction, one: Correction) -> bool:
    overlaps = later.start < one.end and one.start < later.end
    return later.round > one.round and later.ruled_out == one.individual and overlaps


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


def _correction(table: Path, row: Row) -> Correction:
    if (action := row.cells["action"].casefold()) not in ACTIONS:
        raise row.error(f"action ({row.cells['action'] or 'empty'}) is not one of {', '.join(ACTIONS)}. Correct it.")
    predicted, individual = (_name(row, column) for column in ("predicted", "individual"))
    if action == CONFIRM and predicted and individual and predicted.casefold() != individual.casefold():
        raise row.error(f"confirms {predicted}, but names {individual}. Write `rename`, or make the names the same.")
    if action in (REJECT, REMOVE) and predicted and individual and predicted.casefold() != individual.casefold():
        raise row.error(f"to {action} {predicted}, leave `individual` empty. To make it {individual}, write `rename`.")
    if not (predicted or individual) or (action == RENAME and not (predicted and individual)):
        needed = {RENAME: "both `predicted` and `individual`", ADD: "`individual`"}.get(action, "`predicted`")
        raise row.error(f"`{action}` needs a name in {needed}. Fill it in.")
    predicted, individual = (
        "" if action == ADD else predicted or individual,
        "" if action in (REJECT, REMOVE) else individual or predicted,
    )
    number = row.parsed("round") if optional(row, "round") else 1.0
    if not number.is_integer():
        raise row.error(f"round ({row.cells['round']}) is not a whole number. Correct it.")
    file = ReviewedFile.of(table, row)
    return Correction(file, *span_in(row, file), action, predicted, individual, _boxes(row), int(number), row.place)


def _name(row: Row, column: str) -> str:
    if len(names := names_in(row, column)) > 1 or PARTIAL in names:
        raise row.error(f"{column} ({row.cells[column]}) is not one animal. Give each a row.")
    return names[0] if names else ""


def boxes_cell(waypoints: Sequence[Waypoint]) -> str:
    return " / ".join(" ".join(str(round(number)) for number in (frame, *box)) for frame, box in waypoints)


def _boxes(row: Row) -> tuple[Waypoint, ...]:
    waypoints = {}
    for part in filter(str.strip, optional(row, "boxes").split("/")):
        numbers = [
            int(word) if word.removeprefix("-").isdecimal() and len(word) < 12 else math.nan for word in part.split()
        ]
        if len(numbers) != 5 or not (numbers[0] >= 0 and numbers[1] < numbers[3] and numbers[2] < numbers[4]):
            raise row.error(f"boxes ({part.strip()}) is not `frame x1 y1 x2 y2`. Correct it, or clear the cell.")
        waypoints[int(numbers[0])] = tuple(numbers[1:])
    return tuple(sorted(waypoints.items()))

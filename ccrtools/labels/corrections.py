"""The corrections file that `review` saves: a row for each decision, and nothing about what was not reviewed."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from ccrtools.labels.boxes import Boxes, TrueBox
from ccrtools.labels.document import Document
from ccrtools.labels.reviewed import ReviewedFile, names_in_column, optional, span_in
from ccrtools.labels.sheet import Row, has_columns, read_rows
from ccrtools.labels.table import SYNONYMS
from ccrtools.labels.tags import PARTIAL, UNKNOWN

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

    def respelt(self, spellings: dict[str, str]) -> "Correction":
        """`spellings` is keyed by lower case, and learns the names that it did not have."""
        was, now = (spellings.setdefault(name.casefold(), name) for name in (self.predicted, self.individual))
        return replace(self, predicted=was, individual=now)


def is_corrections(file: Path | Document) -> bool:
    return has_columns(file, _SYNONYMS, [_LAYOUT])


def read_corrections(path: Path) -> list[Correction]:
    return [_correction(path, row) for row in read_rows(path, _SYNONYMS, [_LAYOUT])]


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


def rounds_of(corrections: Sequence[Correction]) -> list[list[Correction]]:
    ordered = sorted(corrections, key=lambda one: one.round)
    return [list(own) for _, own in groupby(ordered, lambda one: one.round)]


def _undoes(later: Correction, one: Correction) -> bool:
    overlaps = later.start < one.end and one.start < later.end
    return later.round > one.round and later.ruled_out == one.individual and overlaps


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
    if len(names := names_in_column(row, column)) > 1 or PARTIAL in names:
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

"""Any number of records as a few flat arrays: all that bouts need, in the order of source and frame."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ccrtools.errors import SetupError
from ccrtools.files import full_path
from ccrtools.labels.tags import SLACK_SECONDS
from ccrtools.records import FAINTEST_ANIMAL, MOST_ANIMALS, Record, Region, require, was_looked_at

HOLD_SCORE = 0.3
"""A name that no longer passes keeps its bout going while it scores this much."""
AS_RUN = "as_run"
"""The key under which a corrected record keeps the model's own names and held names."""

Rows = NDArray[np.int64]


def animal_regions(record: Record) -> list[Region]:
    """Those that stand for one animal each.

    A detection too weak to begin a track counts only in a frame with no other, which must not pass for empty.
    """
    found = [
        region
        for region in record.get("regions", ())
        if region.get("name")
        or region.get("kind") == "animal"
        or (region.get("kind") != "group" and region.get("score", 1) >= FAINTEST_ANIMAL)
    ]
    return [region for region in found if region.get("name") or region.get("track", 0) is not None] or found


def group_regions(record: Record) -> list[Region]:
    return [region for region in record.get("regions", ()) if region.get("kind") == "group" and not region.get("name")]


def animals_in(record: Record) -> int:
    """How many were counted, on either path. A face and a body may be one animal's."""
    count, regions = record.get("count", 0), record.get("regions", ())
    if len(regions) <= count:
        return count
    kinds = [region.get("kind") for region in animal_regions(record)]
    return max(count, len(kinds) if len(set(kinds)) < 2 else max(Counter(kinds).values()))


def held_names(record: Record, animals: int) -> Sequence[str]:
    """Those that do not pass, but could keep a bout going."""
    names = record.get("names", ())
    if 0 < animals <= len(names):  # every animal has a name already
        return ()
    return [name for name, score in record.get("scores", {}).items() if score >= HOLD_SCORE and name not in names]


class _Marks:
    """The records in which one name has each standing."""

    def __init__(self) -> None:
        self.named, self.scores, self.held = array("I"), array("f"), array("I")
        self.confirmed, self.rejected, self.added = array("I"), array("I"), array("I")


@dataclass(frozen=True)
class Standing:
    """Ascending rows of the timeline. `scores` go with `named`."""

    named: Rows
    scores: NDArray[np.float32]
    held: Rows
    confirmed: Rows
    rejected: Rows
    added: Rows
    """The confirmed rows that the model had not named."""


class Timeline:
    """A row for each frame that was looked at. Sources are numbered as they first came."""

    def __init__(self, records: Iterable[Record]) -> None:
        self.sources: list[str] = []
        self.lengths: dict[int, float] = {}
        """Of the sources that were read to their end."""
        self._numbers: dict[str, int] = {}
        self._marks: dict[str, _Marks] = defaultdict(_Marks)
        columns = list(map(np.asarray, self._read(records)))
        self._rows: Rows | None = None
        if (np.diff(keys := columns[0].astype(np.int64) << 40 | columns[1]) <= 0).any():
            order = np.argsort(keys, kind="stable")
            columns, self._rows = [column[order] for column in columns], np.argsort(order)
        self.source, frames, self.time, self.until, self.animals = columns
        same = np.diff(self.source) == 0
        if len(twice := np.flatnonzero(same & (np.diff(frames) == 0))):
            place = f"{self.sources[self.source[twice[0]]]}, frame {frames[twice[0]]}"
            raise SetupError(f"{place}: comes twice in the input. Give one result for each frame.")
        np.minimum(self.until[:-1], self.time[1:], out=self.until[:-1], where=same)

    def number_of(self, source: str) -> int:
        """The same for every spelling of a path."""
        if source not in self._numbers:
            number = self._numbers.setdefault(full_path(source), len(self.sources))
            self._numbers[source] = number
            if number == len(self.sources):
                self.sources.append(source)
        return self._numbers[source]

    @property
    def names(self) -> list[str]:
        return sorted(self._marks)

    @cached_property
    def breaks(self) -> Rows:
        """The rows that do not go straight on from the one before."""
        is_gap = self.time[1:] - self.until[:-1] > 2 * SLACK_SECONDS
        return np.flatnonzero(is_gap | (np.diff(self.source) != 0)) + 1

    def standing(self, name: str) -> Standing:
        marks = self._marks.get(name) or _Marks()
        kinds = marks.named, marks.held, marks.confirmed, marks.rejected, marks.added
        rows = [np.array(own, np.int64) for own in kinds]
        scores = np.asarray(marks.scores)
        if self._rows is not None:
            scores = scores[np.argsort(self._rows[rows[0]])]
            rows = [np.sort(self._rows[own]) for own in rows]
        return Standing(rows[0], scores, *rows[1:])

    def _read(self, records: Iterable[Record]) -> tuple[array, ...]:
        sources, frames, times, untils, counts = array("I"), array("q"), array("d"), array("d"), array("h")
        marks, row, source, number = self._marks, 0, None, 0
        for record in records:
            if record["source"] != source:
                number = self.number_of(source := record["source"])
            if "time" not in record or "until" not in record:
                require(record, "time", "until")
            if record.get("last"):
                self.lengths[number] = record["until"]
            if "looked" in record and not was_looked_at(record):
                continue
            names, scores, animals = record["names"], record.get("scores", {}), animals_in(record)
            sources.append(number)
            frames.append(record["frame"])
            times.append(record["time"])
            untils.append(record["until"])
            counts.append(animals if animals < MOST_ANIMALS else MOST_ANIMALS)
            for name in names:
                own = marks[name]
                own.named.append(row)
                own.scores.append(scores.get(name, 1))
            if "reviewed" in record:
                self._note_review(record, row)
            else:
                for name in held_names(record, animals):
                    marks[name].held.append(row)
            row += 1
        return sources, frames, times, untils, counts

    def _note_review(self, record: Record, row: int) -> None:
        """Hysteresis goes by what the model said, so that a decision on one bout leaves the others as they were."""
        named, held = record.get(AS_RUN, ((), ()))
        for name in held:
            if record["reviewed"].get(name, True):
                self._marks[name].held.append(row)
        for name, is_there in record["reviewed"].items():
            own = self._marks[name]
            (own.confirmed if is_there else own.rejected).append(row)
            if is_there and name not in named:
                own.added.append(row)

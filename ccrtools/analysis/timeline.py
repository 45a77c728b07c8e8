"""Any number of records as a few flat arrays: all that bouts need, in the order of source and frame."""

import os
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ccrtools.errors import SetupError
from ccrtools.labels.tags import SLACK_SECONDS
from ccrtools.records import Record, Region, require

HOLD_SCORE = 0.3
"""A name that no longer passes keeps its bout going while it scores this much."""
FAINTEST_ANIMAL = 0.2
"""`tri-id` does not look at a detection that scores less."""
MOST_ANIMALS = 1000

Rows = NDArray[np.int64]


def is_animal(region: Region) -> bool:
    """Whether a region stands for one animal, rather than a group or a detection too weak to have been looked at."""
    if region.get("name") or (kind := region.get("kind")) == "animal":
        return True
    return kind != "group" and region.get("track", 0) is not None and region.get("score", 1) >= FAINTEST_ANIMAL


def animals_in(record: Record) -> int:
    """How many were counted, on either path. A face and a body may be one animal's."""
    count, regions = record.get("count", 0), record.get("regions", ())
    if len(regions) <= count:
        return count
    kinds = [region.get("kind") for region in regions if is_animal(region)]
    return max(count, len(kinds) if len(set(kinds)) < 2 else max(Counter(kinds).values()))


class _Marks:
    """The records in which one name has each standing."""

    def __init__(self) -> None:
        self.named, self.scores, self.held = array("I"), array("f"), array("I")
        self.confirmed, self.rejected = array("I"), array("I")


@dataclass(frozen=True)
class Standing:
    """Ascending rows of the timeline. `scores` go with `named`."""

    named: Rows
    scores: NDArray[np.float32]
    held: Rows
    confirmed: Rows
    rejected: Rows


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
            number = self._numbers.setdefault(os.path.abspath(source), len(self.sources))  # noqa: PTH100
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
        rows = [np.array(own, np.int64) for own in (marks.named, marks.held, marks.confirmed, marks.rejected)]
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
            if record.get("looked") is False and not record["names"]:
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
            if not 0 < animals <= len(names):  # else every animal has a name already
                for name, score in scores.items():
                    if score >= HOLD_SCORE and name not in names:
                        marks[name].held.append(row)
            if "reviewed" in record:
                for name, is_there in record["reviewed"].items():
                    (marks[name].confirmed if is_there else marks[name].rejected).append(row)
            row += 1
        return sources, frames, times, untils, counts

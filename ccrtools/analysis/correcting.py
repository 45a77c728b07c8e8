"""Corrections applied to a stream of records. They hold names and times, so they outlive the reviewed model."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from ccrtools import console
from ccrtools.analysis.timeline import AS_RUN, animal_regions, animals_in, group_regions, held_names
from ccrtools.labels.corrections import (
    ADD,
    REJECT,
    REMOVE,
    Correction,
    Waypoint,
    by_reviewed_file,
    read_corrections,
    rounds_of,
)
from ccrtools.labels.reviewed import Finder
from ccrtools.labels.spans import pieces_of
from ccrtools.labels.tags import NOT_NAMES, SLACK_SECONDS, STRANGER, UNKNOWN
from ccrtools.records import Record, Region, require, was_looked_at
from ccrtools.stages.overlap import overlaps

LEAST_OVERLAP = 0.1
"""Of an unnamed region with the place of a reviewed animal, for it to be that animal."""

Schedule = tuple[list[float], list[list[list[Correction]]]]
"""The times at which what holds changes, and the rounds that hold from each."""


class Corrector:
    def __init__(self, path: Path) -> None:
        self.path, self.corrections = path, read_corrections(path)
        self._by_file = by_reviewed_file(self.corrections)
        self._finder = Finder(self._by_file)
        self._schedules: dict[str, Schedule | None] = {}
        self._matched: set[str] = set()
        self._used: set[str] = set()
        self._known: set[str] = {"", *NOT_NAMES}
        self._open_streams = 0

    def corrected(self, records: Iterable[Record]) -> Iterator[Record]:
        """Once the last such stream has ended, the rows that met no record are reported."""
        self._open_streams += 1
        return self._stream(records)

    @property
    def applied(self) -> list[Correction]:
        """The rows that have met a record so far."""
        return [one for one in self.corrections if one.place in self._used]

    def _stream(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if record["source"] not in self._schedules:
                self._schedules[record["source"]] = self._schedule(record)
            if (schedule := self._schedules[record["source"]]) and was_looked_at(record):
                require(record, "time")
                for own in schedule[1][bisect_right(schedule[0], record["time"] + SLACK_SECONDS) - 1]:
                    _apply(record, own)
                    self._used.update(one.place for one in own)
            yield record
        self._open_streams -= 1
        if not self._open_streams:
            self._report()

    def _schedule(self, first: Record) -> Schedule | None:
        if not (files := self._finder.of(first["source"])):
            return None
        spellings = {name.casefold(): name for name in first.get("scores", ())}
        self._known.update(spellings, map(str.casefold, first.get("names", ())))
        own = [one.respelt(spellings) for file in files for one in self._by_file[file]]
        self._matched.update(one.place for one in own)
        pieces = [(-1.0, []), *((start, rounds_of(holding)) for start, _, holding in pieces_of(own))]
        return [*(start for start, _ in pieces), max(one.end for one in own)], [*(rounds for _, rounds in pieces), []]

    def _report(self) -> None:
        names = (name for one in self.applied for name in (one.predicted, one.individual))
        if new := sorted({name for name in names if name.casefold() not in self._known}):
            console.note(f"{self.path}: names that the model does not know: {console.some(new)}.")
        unused = self._matched - self._used
        if missed := [one.place for one in self.corrections if one.place in unused]:
            console.warn(f"{console.some(missed, 3)}: no record covers that time, so it changes nothing.")
        if absent := list(
            dict.fromkeys(one.file.listed_as for one in self.corrections if one.place not in self._matched)
        ):
            say = console.note if self._matched else console.warn
            say(f"{self.path}: not among the sources, so not corrected: {console.some(absent, 3)}.")


def box_at(waypoints: Sequence[Waypoint], frame: int) -> list[float]:
    """On the straight line between two waypoints, or at the nearer end."""
    after = bisect_right(waypoints, frame, key=lambda waypoint: waypoint[0])
    (first, here), (last, there) = waypoints[max(after - 1, 0)], waypoints[min(after, len(waypoints) - 1)]
    share = (frame - first) / (last - first) if last > first else 0
    return [a + share * (b - a) for a, b in zip(here, there, strict=True)]


def _apply(record: Record, corrections: Sequence[Correction]) -> None:
    """One round. `reviewed` gains true for each name that a person vouched for, and false for each ruled out."""
    record.setdefault(AS_RUN, (record.get("names", []), held_names(record, animals_in(record))))
    record.pop("looked", None)  # a person has, even if no name is left to show it
    reviewed = record.get("reviewed", {})
    before = {*record.get("names", ()), *([STRANGER] if reviewed.get(STRANGER) else [])}
    verdicts = {one.ruled_out: False for one in corrections if one.ruled_out}
    kept = before - set(verdicts)
    verdicts |= {one.individual: True for one in corrections if one.individual}
    after = {name for name in {*before, *verdicts} if verdicts.get(name, True)}

    animals, chosen, taken = max(animals_in(record), len(before)), [], list[Region]()
    for one in corrections:
        chosen.append(regions := _regions_of(record, one, before, taken))
        taken += regions
    for one, regions in zip(corrections, chosen, strict=True):
        if one.action == ADD:
            animals += one.individual in NOT_NAMES or one.individual not in kept
        elif one.action == REMOVE or (one.action == REJECT and one.predicted == UNKNOWN):
            animals -= _remove(record, one, regions, before)
        else:
            _name_regions(record, one, regions, taken)

    record |= {"reviewed": reviewed | verdicts, "names": sorted(after.difference(NOT_NAMES))}
    if "scores" in record:
        certain = {name: float(is_there) for name, is_there in verdicts.items() if name not in NOT_NAMES}
        record["scores"] = record["scores"] | certain
    if located := record.get("locations"):
        moved = {one.individual: located[one.predicted] for one in corrections if one.predicted in located}
        record["locations"] = {name: place for name, place in (located | moved).items() if name in record["names"]}
    animals = max(animals, len(after - {UNKNOWN}))  # an unknown may be the one that has a stray name in this frame
    if "count" in record or animals != animals_in(record):
        record["count"] = animals


def _remove(record: Record, one: Correction, regions: list[Region], before: set[str]) -> bool:
    """Whether the record had that animal. An unnamed one that was given a place must have been found there."""
    if regions:
        others = [region for region in animal_regions(record) if not any(region is own for own in regions)]
        record["regions"] = [*group_regions(record), *others]  # so that no weak detection takes its place
        return True
    is_elsewhere = bool(one.boxes and animal_regions(record))
    return one.predicted in before or (
        one.predicted == UNKNOWN and animals_in(record) > len(before) and not is_elsewhere
    )


def _regions_of(record: Record, one: Correction, before: set[str], taken: list[Region]) -> list[Region]:
    """The reviewed animal: by its name, else the unnamed region at its place. Another's name is never taken."""
    free = [region for region in animal_regions(record) if not any(region is other for other in taken)]
    if one.action == ADD:
        return []
    if named := [region for region in free if region.get("name") == one.predicted]:
        return named
    if one.individual in before - {STRANGER} and one.predicted != UNKNOWN:
        return []
    unnamed = [region for region in free if not region.get("name")]
    if not (unnamed and one.boxes):
        return unnamed if len(unnamed) == 1 and one.predicted == UNKNOWN else []
    shared = overlaps(np.array([box_at(one.boxes, record["frame"])]), np.array([r["box"] for r in unnamed], float))[0]
    return [unnamed[shared.argmax()]] if shared.max() >= LEAST_OVERLAP else []


def _name_regions(record: Record, one: Correction, regions: list[Region], reviewed: list[Region]) -> None:
    name = None if one.individual in ("", *NOT_NAMES) else one.individual
    for region in regions:
        if region.get("name") != name and "match" in region:
            region["match"] = None
        region["name"] = name
        if "scores" in region:
            kept = {other: score for other, score in region["scores"].items() if other != one.ruled_out}
            region["scores"] = {name: 1.0} if name else kept
        for other in record["regions"]:  # one name, one animal
            is_rival = name and other.get("name") == name and other.get("kind") == region.get("kind")
            if is_rival and not any(other is own for own in reviewed):
                other["name"] = None

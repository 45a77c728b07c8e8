"""Records gathered into arrays, a source at a time."""

import sys
from array import array
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ccrtools.records import Record, Region, require


class Sighting(NamedTuple):
    """A region that `tri-id` has judged, with its likeliest names first, in lower case."""

    box: list[float]
    kind: str
    scores: list[tuple[str, float]]

    @property
    def best_name(self) -> str | None:
        return self.scores[0][0] if self.scores else None


@dataclass
class SourceResults:
    """Typed arrays rather than records, so that millions of frames fit in memory."""

    frames: array = field(default_factory=lambda: array("q"))
    times: array = field(default_factory=lambda: array("d"))
    untils: array = field(default_factory=lambda: array("d"))
    counts: array = field(default_factory=lambda: array("q"))
    scores: dict[str, array] = field(default_factory=dict)
    named: dict[str, array] = field(default_factory=dict)
    """For each name, the rows that have it in `names`."""
    points: dict[int, dict[str, list[float] | None]] = field(default_factory=dict)
    """By frame, where each named individual was put; kept only when asked for."""
    boxes: dict[int, dict[str, list[list[float]]]] = field(default_factory=dict)
    """By frame and kind, the corners and score of each region that was not carried; likewise."""
    sightings: dict[int, list[Sighting]] = field(default_factory=dict)
    kinds: set[str] = field(default_factory=set)
    has_regions: bool = False
    end_seconds: float | None = None
    used_for: str | None = None
    models: set[tuple[str, str]] = field(default_factory=set)

    def add(self, record: Record, boxed_frames: Container[int]) -> None:
        row = len(self.frames)
        self.frames.append(record["frame"])
        self.times.append(record["time"])
        self.untils.append(record["until"])
        self.counts.append(record.get("count", -1))
        for name, score in record.get("scores", {}).items():
            if (column := self.scores.get(name)) is None:
                column = self.scores[name] = array("d")
            if len(column) < row:
                column.extend([np.nan] * (row - len(column)))
            column.append(score)
        for name in record.get("names", ()):
            self.named.setdefault(name, array("q")).append(row)
        if judged := [region for region in record.get("regions", ()) if region.get("scores")]:
            self.sightings[record["frame"]] = list(map(_sighting, judged))
        self.has_regions |= "regions" in record
        if record["frame"] in boxed_frames:
            self._add_places(record)
        if record.get("last"):
            self.end_seconds = record["until"]
        self.used_for = record.get("used_for", self.used_for)
        self.models.update(record.get("models", {}).items())

    def _add_places(self, record: Record) -> None:
        if (located := record.get("locations")) is not None:
            self.points[record["frame"]] = {n: located.get(n, {}).get("point") for n in record.get("names", ())}
        by_kind = self.boxes[record["frame"]] = {}
        for region in record.get("regions", ()):
            if not region.get("carried"):
                by_kind.setdefault(region.get("kind", ""), []).append([*region["box"], region.get("score", 1)])
        self.kinds.update(by_kind)

    def seen_in(self, frame: int, kind: str | None) -> list[Sighting]:
        return [sighting for sighting in self.sightings.get(frame, ()) if kind in (None, sighting.kind)]

    def score_matrix(self, names: Sequence[str]) -> NDArray[np.float64]:
        """NaN where a record has no score for the name."""
        matrix = np.full((len(self.frames), len(names)), np.nan)
        for column, name in enumerate(names):
            matrix[: len(self.scores.get(name, ())), column] = self.scores.get(name, ())
        return matrix

    def named_matrix(self, names: Sequence[str]) -> NDArray[np.bool_]:
        matrix = np.zeros((len(self.frames), len(names)), bool)
        for column, name in enumerate(names):
            matrix[np.array(self.named.get(name, ()), np.int64), column] = True
        return matrix


def _sighting(region: Region) -> Sighting:
    scores = [(sys.intern(name.casefold()), score) for name, score in region["scores"].items()]
    return Sighting(region["box"], region.get("kind", ""), sorted(scores, key=lambda pair: -pair[1]))


Results = dict[str, SourceResults]


def gather(records: Iterable[Record], boxed_frames: Container[int] = ()) -> Results:
    results: Results = {}
    for record in records:
        require(record, "time", "until")
        if record["source"] not in results:
            results[record["source"]] = SourceResults()
        results[record["source"]].add(record, boxed_frames)
    return results


def pooled_or_apart(files: Sequence[tuple[str, Results]]) -> list[tuple[str, list[tuple[str, SourceResults]]]]:
    """Files that share no frame are parts of one result; otherwise they are rivals, to be scored side by side."""
    seen: dict[Path, list[array]] = {}
    for _, results in files:
        for source, found in results.items():
            if any(np.isin(found.frames, earlier).any() for earlier in seen.get(Path(source).resolve(), ())):
                return [(name, list(results.items())) for name, results in files]
            seen.setdefault(Path(source).resolve(), []).append(found.frames)
    return [(" + ".join(name for name, _ in files), [item for _, results in files for item in results.items()])]

"""Records gathered into arrays, a source at a time."""

from array import array
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ccrtools.records import Record, Region, require

MOST_COUNT = 0x7FFF


class Sighting(NamedTuple):
    """A region that `tri-id` has judged, with its likeliest names first, in lower case."""

    kind: str
    scores: list[tuple[str, float]]
    box: list[float] | None
    """Only in a frame that has true boxes."""

    @property
    def best_name(self) -> str | None:
        return self.scores[0][0] if self.scores else None


class _Block(NamedTuple):
    """The scores of neighbouring rows that have the same names, row by row."""

    first_row: int
    names: list[str]
    scores: array


@dataclass(slots=True)
class SourceResults:
    """Typed arrays rather than records, so that millions of frames fit in memory. A row is a record, as it came."""

    frames: array = field(default_factory=lambda: array("q"))
    times: array = field(default_factory=lambda: array("d"))
    untils: array = field(default_factory=lambda: array("d"))
    counts: array = field(default_factory=lambda: array("h"))
    blocks: list[_Block] = field(default_factory=list)
    named: dict[str, array] = field(default_factory=dict)
    """For each name, the rows that have it in `names`."""
    points: dict[int, dict[str, list[float] | None]] = field(default_factory=dict)
    """By frame, where each named individual was put; kept only when asked for."""
    boxes: dict[int, dict[str, list[list[float]]]] = field(default_factory=dict)
    """By frame and kind, the corners and score of each region that was not carried; likewise."""
    boxed_sightings: dict[int, list[Sighting]] = field(default_factory=dict)
    sightings: dict[int, list[Sighting]] = field(default_factory=dict)
    """By the row from which they hold. Scores stay the same along a track, so these seldom change."""
    kinds: set[str] = field(default_factory=set)
    has_regions: bool = False
    end_seconds: float | None = None
    used_for: str | None = None
    models: set[tuple[str, str]] = field(default_factory=set)
    is_corrected: bool = False
    _names: list[str] | None = None
    _judged: list[tuple[str, dict[str, float]]] = field(default_factory=list)
    _models: dict[str, str] | None = None

    def add(self, record: Record, boxed_frames: Container[int]) -> None:
        get, row = record.get, len(self.frames)
        self.frames.append(record["frame"])
        self.times.append(record["time"])
        self.untils.append(record["until"])
        self.counts.append(count if (count := get("count", -1)) < MOST_COUNT else MOST_COUNT)
        if (names := [*(scores := get("scores", {}))]) != self._names:
            self.blocks.append(_Block(row, names, array("f")))
            self._names = names
        self.blocks[-1].scores.fromlist([*scores.values()])
        for name in get("names", ()):
            if name not in self.named:
                self.named[name] = array("I")
            self.named[name].append(row)
        if "regions" in record:
            self.has_regions = True
        if (judged := [(r.get("kind", ""), r["scores"]) for r in get("regions", ()) if "scores" in r]) != self._judged:
            self.sightings[row], self._judged = (
                [_sighting(r, None) for r in get("regions", ()) if r.get("scores")],
                judged,
            )
        if record["frame"] in boxed_frames:
            self._add_places(record)
        if get("last"):
            self.end_seconds = record["until"]
        if "reviewed" in record:
            self.is_corrected = True
        if get("models") != self._models or "used_for" in record:
            self.used_for, self._models = get("used_for", self.used_for), get("models")
            self.models.update(get("models", {}).items())

    def _add_places(self, record: Record) -> None:
        if (located := record.get("locations")) is not None:
            self.points[record["frame"]] = {n: located.get(n, {}).get("point") for n in record.get("names", ())}
        by_kind = self.boxes[record["frame"]] = {}
        for region in (regions := record.get("regions", ())):
            if not region.get("carried"):
                by_kind.setdefault(region.get("kind", ""), []).append([*region["box"], region.get("score", 1)])
        self.boxed_sightings[record["frame"]] = [_sighting(r, r["box"]) for r in regions if r.get("scores")]
        self.kinds.update(by_kind)

    @property
    def has_sightings(self) -> bool:
        return any(self.sightings.values())

    @property
    def scored_names(self) -> set[str]:
        return {name for block in self.blocks for name in block.names}

    def scores_of(self, name: str) -> NDArray[np.float32]:
        """NaN where a record has no score for the name."""
        column = np.full(len(self.frames), np.nan, np.float32)
        for first, names, scores in self.blocks:
            if name in names:
                own = np.asarray(scores)[names.index(name) :: len(names)]
                column[first : first + len(own)] = own
        return column

    def is_named(self, name: str) -> NDArray[np.bool_]:
        column = np.zeros(len(self.frames), bool)
        column[np.asarray(self.named.get(name, ()), np.uint32)] = True
        return column


def _sighting(region: Region, box: list[float] | None) -> Sighting:
    scores = [(name.casefold(), score) for name, score in region["scores"].items()]
    return Sighting(region.get("kind", ""), sorted(scores, key=lambda pair: -pair[1]), box)


Results = dict[str, SourceResults]


def gather(records: Iterable[Record], boxed_frames: Container[int] = ()) -> Results:
    results: Results = {}
    source = None
    for record in records:
        if "time" not in record or "until" not in record:
            require(record, "time", "until")
        if record["source"] != source:
            own = results.get(source := record["source"]) or results.setdefault(source, SourceResults())
        own.add(record, boxed_frames)
    return results


def pooled_or_apart(files: Sequence[tuple[str, Results]]) -> list[tuple[str, list[tuple[str, SourceResults]]]]:
    """Files that share no frame are parts of one result; otherwise they are rivals, to be scored side by side."""
    seen: dict[Path, list[array]] = {}
    for _, results in files:
        for source, found in results.items():
            earlier = seen.setdefault(Path(source).resolve(), [])
            if any(np.isin(found.frames, frames).any() for frames in earlier):
                return [(name, list(results.items())) for name, results in files]
            earlier.append(found.frames)
    return [(" + ".join(name for name, _ in files), [item for _, results in files for item in results.items()])]

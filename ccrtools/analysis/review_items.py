"""What a reviewer is asked about: each bout, cut where it passes to another track or shot, with its best views."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from ccrtools.analysis.bouts import Bout, SourceBouts, bouts_of
from ccrtools.analysis.timeline import animal_regions
from ccrtools.labels.corrections import Waypoint
from ccrtools.labels.tags import NOT_NAMES
from ccrtools.records import Record, Region

VIEWS = 4
SHARED_FRAME_BONUS = 1.25
"""A view is this much better if its frame is to be decoded for another animal anyway."""
MOST_WAYPOINTS, MOST_GLIMPSES = 16, 3
FLAW_WEIGHT, CARRIED_WEIGHT = 0.4, 0.05

Sighting = tuple[Record, Region | None]
"""The region is None where the animal has no box of its own in that frame."""


@dataclass
class Item:
    individual: str
    sightings: list[Sighting] = field(default_factory=list)
    track: int | None = None
    views: list[Sighting] = field(default_factory=list)
    """The best of each part of it, in the order of time."""

    @property
    def start(self) -> float:
        return self.sightings[0][0]["time"]

    @property
    def end(self) -> float:
        return self.sightings[-1][0]["until"]

    @property
    def certainty(self) -> float:
        """As for a bout."""
        return sum(self._score(record) for record, _ in self.sightings) / len(self.sightings)

    @property
    def reviewed(self) -> bool:
        return all(record.get("reviewed", {}).get(self.individual) for record, _ in self.sightings)

    @property
    def best(self) -> Sighting:
        return max(self.views, key=self.quality)

    def quality(self, sighting: Sighting) -> float:
        record, region = sighting
        sureness = 0.1 + self._score(record)
        if region is None:
            return sureness * CARRIED_WEIGHT**2
        x1, y1, x2, y2 = region["box"]
        belief = CARRIED_WEIGHT if region.get("carried") else region.get("score", 1)
        return sureness * belief * FLAW_WEIGHT ** len(region.get("flaws", ())) * ((x2 - x1) * (y2 - y1)) ** 0.25

    def likeliest(self) -> str | None:
        """For an animal with no name, the one that came nearest."""
        totals: Counter[str] = Counter()
        for record, region in self.views:
            scores = (region or {}).get("scores") or record.get("scores", {})
            totals.update({name: score for name, score in scores.items() if name not in record["names"]})
        return next((name for name, total in totals.most_common(1) if total > 0), None)

    def waypoints(self) -> list[Waypoint]:
        """The views. An animal with no name is known only by its place, so it gets as many more as its path needs."""
        shown = {record["frame"] for record, region in self.views if region}
        path = [(record["frame"], tuple(region["box"])) for record, region in self.sightings if region]
        chosen = [at for at, (frame, _) in enumerate(path) if frame in shown]
        if chosen and self.individual in NOT_NAMES and len(chosen) < len(path):
            frames, boxes = (np.array(column, float) for column in zip(*path, strict=True))
            sides = np.tile(boxes[:, 2:] - boxes[:, :2], 2)
            while len(chosen) < MOST_WAYPOINTS:
                straight = np.stack([np.interp(frames, frames[chosen], edge[chosen]) for edge in boxes.T], 1)
                if (misses := (np.abs(straight - boxes) / sides).max(1)).max() < 1 / 3:
                    break
                chosen = sorted([*chosen, int(misses.argmax())])
        return [path[at] for at in chosen]

    def _score(self, record: Record) -> float:
        return record.get("scores", {}).get(self.individual, 1) if self.individual in record["names"] else 0


def items_of(source: SourceBouts, records: Sequence[Record]) -> list[Item]:
    """`records` are the source's, by frame."""
    times, taken = [record["time"] for record in records], set[int]()
    items: list[Item] = []
    for bout in sorted(source.bouts or _glimpses(source, records), key=lambda bout: bout.individual in NOT_NAMES):
        first = bisect_left(times, bout.start)
        items += _followed(bout.individual, records[first : max(bisect_left(times, bout.end), first + 1)], taken)
    items = _rejoined(items)
    wanted: set[int] = set()
    for item in items:
        count = len(item.sightings)
        edges = sorted({count * part // VIEWS for part in range(VIEWS + 1)})

        def worth(sighting: Sighting, item: Item = item) -> float:
            return item.quality(sighting) * (SHARED_FRAME_BONUS if sighting[0]["frame"] in wanted else 1)

        views = [max(item.sightings[a:b], key=worth) for a, b in pairwise(edges)]
        item.views = [view for view in views if view[1]] or views
        wanted.update(record["frame"] for record, _ in item.views)
    return items


def _glimpses(source: SourceBouts, records: Sequence[Record]) -> list[Bout]:
    """The surest sightings that were too brief for a bout. An animal may leave as a camera trap's clip begins."""
    brief = next(bouts_of(records, min_length=0, max_gap=0)).bouts if source.doubtful else []
    return sorted(brief, key=lambda bout: (-bout.certainty, bout.start - bout.end))[:MOST_GLIMPSES]


def _followed(individual: str, records: Sequence[Record], taken: set[int]) -> Iterator[Item]:
    item, latest = Item(individual), None
    for record in records:
        region = _next_region(individual, record, None if record.get("cut") else latest, taken)
        track = region.get("track") if region else None
        is_another = bool(region and latest and (_distance(latest, region) > 1))
        if individual not in NOT_NAMES:  # a name holds a bout together wherever its box jumps to
            is_another = None not in (track, item.track) and track != item.track
        if item.sightings and (is_another or record.get("cut")):
            yield item
            item, latest = Item(individual), None
        item.sightings.append((record, region))
        if region:
            taken.add(id(region))
            item.track, latest = item.track if track is None else track, region
    yield item


def _next_region(individual: str, record: Record, latest: Region | None, taken: set[int]) -> Region | None:
    animals = animal_regions(record)
    own = [region for region in animals if region.get("name") == individual]
    if not own:
        kinds = Counter(region.get("kind") for region in animals)  # the body under a named face is no further animal
        kind = max(kinds, key=kinds.__getitem__, default=None)
        own = [r for r in animals if not r.get("name") and r.get("kind") == kind and id(r) not in taken]
        if individual not in NOT_NAMES:
            own = [region for region in own if latest and _distance(latest, region) <= 1]
    return min(own, key=lambda region: _distance(latest, region) if latest else 0, default=None)


def _distance(earlier: Region, later: Region) -> float:
    """Between centres, in box sides. Where there are tracks, they decide."""
    if earlier.get("track") is not None and later.get("track") is not None:
        return 0 if earlier["track"] == later["track"] else math.inf
    (a1, b1, a2, b2), (x1, y1, x2, y2) = earlier["box"], later["box"]
    return math.hypot((x1 + x2 - a1 - a2) / (a2 - a1), (y1 + y2 - b1 - b2) / (b2 - b1)) / 2


def _rejoined(items: Sequence[Item]) -> list[Item]:
    """One unnamed track can lie in several bouts, which only count how many animals have no name."""
    joined: list[Item] = []
    latest: dict[tuple[str, int | None], Item] = {}
    for item in sorted(items, key=lambda item: item.start):
        before = latest.get((item.individual, item.track))
        if before and item.track is not None and before.end == item.start:
            before.sightings += item.sightings
        else:
            joined.append(item)
            latest[item.individual, item.track] = item
    return joined

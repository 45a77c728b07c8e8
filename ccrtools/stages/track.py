"""Track: which regions, from frame to frame, are one animal."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ccrtools.records import Record, Region, clip_box, require, size_of
from ccrtools.stages.frame import Frame, shots
from ccrtools.stages.motion import LONGEST_GAP_SECONDS, MotionTracker

Corners = Sequence[float]
Move = tuple[float, float, bool]
"""How far a box has gone in x and y since the frame before, and whether its own pixels showed that."""
Follow = Callable[[Frame, dict[Hashable, Corners]], list[Move]]
"""Called with each frame of one shot in turn, and with the boxes in the frame before.

A box keeps its key for as long as it is carried, and has a new one whenever it has been detected.
"""

WEAK_SCORE = 0.5
COUNTED_KINDS = ("animal", "group")  # the counter has already decided that these are animals, so none is weak
MOST_HELD_FRAMES = 100_000


@dataclass(eq=False, slots=True)
class _Track:
    kind: str | None
    began: float
    box: Corners
    """Where it was last found, moved on by any movement seen since."""
    found_at: float = 0.0
    found_until: float = 0.0
    credit: float = 0.0
    """The seconds in which it was found, less those that were filled in blind."""
    gap: "list[tuple[_Held, Corners]]" = field(default_factory=list)
    is_in_sight: bool = True
    id: int = 0


@dataclass(slots=True)
class _Held:
    record: Record
    found: list[tuple[Region, _Track | None]] = field(default_factory=list)
    carried: dict[_Track, Corners] = field(default_factory=dict)


def track_records(
    frames: Iterable[Frame], min_seconds: float = 0.0, new_follower: Callable[[], Follow] | None = None
) -> Iterator[Record]:
    """Records come out a second and `min_seconds` late, once their gaps are filled and their strays are known."""
    held: deque[_Held] = deque()
    ids_used: Counter[str] = Counter()
    for own in shots(frames, lambda frame: frame.record):
        shot = _Shot(new_follower and new_follower())
        for frame in own:
            record = frame.record
            require(record, "regions", "time", "until", "width", "height")
            held.append(shot.add(frame))
            settled = record["time"] - LONGEST_GAP_SECONDS - min_seconds
            while held and (held[0].record["until"] < settled or record.get("last") or len(held) > MOST_HELD_FRAMES):
                yield _finished(held.popleft(), min_seconds, ids_used)
        while held:
            yield _finished(held.popleft(), min_seconds, ids_used)


def _finished(held: _Held, min_seconds: float, ids_used: Counter[str]) -> Record:
    record, regions = held.record, []
    for track, box in held.carried.items():
        added = {"box": list(clip_box(box, size_of(record))), "kind": track.kind, "carried": True}
        held.found.append(({key: value for key, value in added.items() if value is not None}, track))
    for region, own in held.found:
        if (own.found_until - own.began if own else 0) >= min_seconds - 1e-6:
            if own and not own.id:
                ids_used[record["source"]] += 1
                own.id = ids_used[record["source"]]
            region["track"] = own and own.id
            regions.append(region)
    record["regions"] = regions
    return record


class _Shot:
    """Each kind of region has a tracker of its own, so that a face never continues a body."""

    def __init__(self, follow: Follow | None) -> None:
        self._follow = follow
        self._trackers: dict[str | None, MotionTracker] = {}
        self._tracks: dict[tuple[str | None, int], _Track] = {}

    def add(self, frame: Frame) -> _Held:
        held = _Held(frame.record)
        regions = [region for region in frame.record["regions"] if not region.get("carried")]
        if self._follow:
            self._move(self._follow(frame, {(key, t.found_at): t.box for key, t in self._tracks.items()}))
        tracks = self._assigned(frame.record, regions)
        held.found = list(zip(regions, tracks, strict=True))
        for region, track in held.found:
            if track:
                self._note_found(track, region["box"], frame.record)
        for (kind, number), track in list(self._tracks.items()):
            if number not in self._trackers[kind]:
                del self._tracks[kind, number]
            elif track.found_at != frame.record["time"]:
                track.gap.append((held, track.box))
                # Where the detector found others, it did look: the box is kept only if the animal is found again.
                track.is_in_sight &= bool(self._follow) and all(region.get("kind") != kind for region in regions)
                if track.is_in_sight:
                    held.carried[track] = track.box
        return held

    def _move(self, moves: list[Move]) -> None:
        for ((kind, number), track), (x, y, is_seen) in zip(self._tracks.items(), moves, strict=True):
            self._trackers[kind].move(number, x, y)
            track.box = [corner + shift for corner, shift in zip(track.box, (x, y, x, y), strict=True)]
            track.is_in_sight &= is_seen

    def _assigned(self, record: Record, regions: list[Region]) -> list[_Track | None]:
        time, is_still = record["time"], record["time"] == record["until"]
        places: dict[str | None, list[int]] = {kind: [] for kind in self._trackers}
        for place, region in enumerate(regions):
            places.setdefault(region.get("kind"), []).append(place)
        tracks: list[_Track | None] = [None] * len(regions)
        for kind, own in places.items():
            if kind not in self._trackers:
                self._trackers[kind] = MotionTracker()
            boxes = [regions[place]["box"] for place in own]
            scores = () if is_still or kind in COUNTED_KINDS else (regions[place].get("score", 1) for place in own)
            weak = [at for at, score in enumerate(scores) if score < WEAK_SCORE]
            for at, number in self._trackers[kind].track_ids(time, boxes, weak).items():
                if (kind, number) not in self._tracks:
                    self._tracks[kind, number] = _Track(kind, time, boxes[at])
                tracks[own[at]] = self._tracks[kind, number]
        return tracks

    def _note_found(self, track: _Track, box: Corners, record: Record) -> None:
        """Fills the gap that this ends, sharing out over it whatever the carried box has drifted."""
        if track.gap:
            blind_seconds = 0 if self._follow else record["time"] - track.found_until
            if record["time"] > track.found_at and blind_seconds <= track.credit + 1e-6:
                track.credit -= blind_seconds
                drift = [found - expected for found, expected in zip(box, track.box, strict=True)]
                for held, guess in track.gap:
                    share = (held.record["time"] - track.found_at) / (record["time"] - track.found_at)
                    held.carried[track] = [corner + share * by for corner, by in zip(guess, drift, strict=True)]
            track.gap = []
        track.box, track.found_at, track.found_until, track.is_in_sight = box, record["time"], record["until"], True
        track.credit += record["until"] - record["time"]

"""Named photos, each cut down to one face or one body."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ccrtools import console
from ccrtools.arrays import spread
from ccrtools.errors import SetupError
from ccrtools.labels.reading import Labels
from ccrtools.labels.table import respelt
from ccrtools.labels.tags import NOT_NAMES, STRANGER, Interval, Tags
from ccrtools.media.metadata import taken_at
from ccrtools.media.picture import View
from ccrtools.media.sources import is_still, sources_in
from ccrtools.media.stills import as_jpeg
from ccrtools.networks.cards import Photo
from ccrtools.networks.matcher import NOBODY
from ccrtools.outputs.images import MATCH_ENDING
from ccrtools.records import Record
from ccrtools.stages.frame import Frame
from ccrtools.stages.inputs import Records
from ccrtools.stages.pixels import with_pixels
from ccrtools.stages.read import Reading
from ccrtools.training.boxed import NOMINAL_FPS, inside
from ccrtools.training.material import check_at_hand

THUMBNAIL_SIDE = 160
MOST_BOXES_EACH = 60  # from videos, whose frames are near copies
MOST_PHOTOS = 20_000


@dataclass(frozen=True)
class Cropper:
    """Gives photos their regions, by the boxes or the detector in `source`."""

    source: Path
    frames: Callable[[Records], Iterable[Frame]]


@dataclass(frozen=True)
class Portrait:
    photo: Photo
    view: View
    thumbnail: bytes

    @classmethod
    def of(cls, name: str, record: Record, view: View) -> "Portrait":
        source, (picture, box) = record["source"], view
        x1, y1, x2, y2 = box or (0, 0, *picture.size)
        scale = THUMBNAIL_SIDE / max(x2 - x1, y2 - y1)
        size = max(round((x2 - x1) * scale), 1), max(round((y2 - y1) * scale), 1)
        small = picture.in_full.resized(size, box)  # galleries know a photo again by these very pixels
        digest = hashlib.sha256(small.tobytes()).hexdigest()[:16]
        if is_still(source):
            return cls(Photo(name, source, digest, taken=taken_at(source)), view, as_jpeg(small))
        label, seconds = f"{source}, frame {record['frame']}", record["frame"] / NOMINAL_FPS
        return cls(Photo(name, label, digest, source, seconds), view, as_jpeg(small))


@dataclass(frozen=True)
class Listing:
    """Records of what to read: with named regions, or else with the `name` of a whole photo."""

    records: list[Record]
    others: list[Record]

    @property
    def sources(self) -> list[Path]:
        return list(map(Path, dict.fromkeys(record["source"] for record in self.records)))

    @property
    def names(self) -> list[str]:
        return sorted({named["name"] for record in self.records for named in record.get("regions", [record])})

    @property
    def is_boxed(self) -> bool:
        return any("regions" in record for record in self.records)

    def portraits(self, reading: Reading, cropper: Cropper | None) -> Iterator[Portrait]:
        cropper = None if self.is_boxed else cropper  # validation may have boxes where training has none
        if cropper:
            console.note(f"cropping the photos by {cropper.source}")
            yield from _cropped(cropper.frames(Records("photos", map(dict, self.records))))
        for frame in with_pixels([*(() if cropper else self.records), *self.others], reading):
            record = frame.record
            if "regions" not in record:
                yield Portrait.of(record["name"], record, (frame.whole, None))
            for region in record.get("regions", ()):
                box = inside(np.array([region["box"]]), record)[0].tolist()
                yield Portrait.of(region["name"], record, frame.view({"box": box}))


def list_portraits(photos: Labels | None, others: Path | None, known: Sequence[str]) -> Listing:
    """`known` names keep their spelling. A `stranger` is a photo of nobody; an `unknown` is left out."""
    records = [] if photos is None else _boxed(photos, known) if photos.says_where else _whole(photos, known)
    nobody = [source for source in sources_in(str(others)) if is_still(source)] if others else []
    if others and not nobody:
        raise SetupError(f"--others {others}: holds no photos. Give a folder of crops that show nobody.")
    if photos and not records:
        raise SetupError(f"{photos}: names nobody. Give a folder for each name, or boxes with an `individual` column.")
    if len(records) + len(nobody) > MOST_PHOTOS:
        raise SetupError(f"{photos or others}: over {MOST_PHOTOS:,} photos. Keep the most varied of each individual.")
    return Listing(records, [{"source": source, "frame": 0, "name": NOBODY} for source in nobody])


def _whole(photos: Labels, known: Sequence[str]) -> list[Record]:
    listed = [tags for tags in respelt(photos.tags(), known) if not tags.path.name.endswith(MATCH_ENDING)]
    check_at_hand(photos, listed)
    if videos := [tags.listed_as for tags in listed if not is_still(tags.path)]:
        raise SetupError(f"{photos}: tags do not say where in {videos[0]} anyone is. Give photos, or named boxes.")
    owners = {str(tags.path): {interval.individual for interval in tags.intervals} for tags in listed}
    if several := [source for source, names in owners.items() if len(names) > 1]:
        console.fail(f"{console.some(several)}: more than one animal is named, so left out. Give named boxes.")
    return [
        {"source": source, "frame": 0, "name": name}
        for source, names in owners.items()
        if len(names) == 1 and (name := _name_of(min(names))) is not None
    ]


def _boxed(table: Labels, known: Sequence[str]) -> list[Record]:
    listed = table.boxes(only_names_matter=True)
    check_at_hand(table, listed)
    used = Counter(t.individual for boxes in listed for own in boxes.frames.values() for t in own if t.individual)
    (spelt,) = respelt([Tags(Path(), "", list(map(Interval, used)))], [*known, *(n for n, _ in used.most_common())])
    names = {name: _name_of(interval.individual) for name, interval in zip(used, spelt.intervals, strict=True)}
    found: dict[tuple[str, bool], list[tuple[str, int, tuple[float, ...]]]] = defaultdict(list)
    for boxes in listed:
        for frame, own in sorted(boxes.frames.items()):
            for true in own:
                if (name := names.get(true.individual or "")) is not None:
                    found[name, is_still(boxes.path)].append((str(boxes.path), frame, true.box))
    regions = defaultdict(list)
    for (name, are_photos), places in found.items():
        for source, frame, box in places if are_photos else spread(places, MOST_BOXES_EACH):
            regions[source, frame].append({"box": list(box), "name": name})
    return [{"source": source, "frame": frame, "regions": own} for (source, frame), own in sorted(regions.items())]


def _name_of(word: str) -> str | None:
    return NOBODY if word == STRANGER else None if word in NOT_NAMES else word


def _cropped(frames: Iterable[Frame]) -> Iterator[Portrait]:
    """A photo with several animals is left out: enrolling the wrong one would misname it for good."""
    unclear: dict[str, list[str]] = defaultdict(list)
    for frame in frames:
        if len(regions := frame.record["regions"]) == 1:
            yield Portrait.of(frame.record["name"], frame.record, frame.view(regions[0]))
        else:
            unclear["several animals were" if regions else "no animal was"].append(frame.record["source"])
    for problem, sources in unclear.items():
        console.fail(
            f"{console.some(sources)}: {problem} found, so left out. "
            "Give named boxes or, for photos that are already cropped, --whole-frame.",
            sources,
        )


def without_copies(
    portraits: Iterable[Portrait], earlier: Sequence[Photo], report: Callable[[Photo, Photo], None]
) -> Iterator[Portrait]:
    """A copy is reported with the photo that it copies, unless it is that very photo under the same name.

    A photo of nobody that comes again with a name is no copy: its animal has been named since.
    """
    seen = {photo.digest: photo for photo in earlier}
    for portrait in portraits:
        if (first := seen.get(portrait.photo.digest)) is None or (first.name == NOBODY != portrait.photo.name):
            seen[portrait.photo.digest] = portrait.photo
            yield portrait
        elif first.name != portrait.photo.name or not first.label.startswith(portrait.photo.label):
            report(portrait.photo, first)

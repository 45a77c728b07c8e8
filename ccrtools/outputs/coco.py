"""Boxes as a COCO data set, with a category for each individual and `videos` as its tracking variants have them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from msgspec.json import encode  # each result of orjson would keep a buffer of 4 kB

from ccrtools import console
from ccrtools.analysis.animals import animals_of
from ccrtools.errors import SetupError
from ccrtools.files import frame_stem
from ccrtools.labels.tags import NOT_NAMES, UNKNOWN
from ccrtools.media.sources import is_still
from ccrtools.outputs.label_table import path_in_table
from ccrtools.outputs.tables import write_output
from ccrtools.records import Record, Region, place_of, require, was_looked_at


def write_coco(records: Iterable[Record], out: Path | None) -> None:
    """A frame in which an animal has no box is left out, since COCO would say that it was not there."""
    videos: dict[str, int] = {}
    images: list[bytes] = []
    boxes: list[tuple[str, bytes]] = []
    names: set[str] = set()
    unboxed = []
    for record in filter(was_looked_at, records):
        names.update(record.get("scores", ()))
        animals = animals_of(record)
        if not all(animal.region for animal in animals):
            unboxed.append(place_of(record))
            continue
        images.append(encode({"id": len(images) + 1} | _image(record, videos, out)))
        for name, _, region in animals:
            ids = {"id": len(boxes) + 1, "image_id": len(images)}
            boxes.append((name or UNKNOWN, encode(ids | _annotation(region))))
    if unboxed:
        problem = f"an animal has no box in {console.some(unboxed, 1)}"
        if not boxes:
            raise SetupError(f"{problem}, so COCO cannot hold it. Pipe it through `ccrtools localise`, or use csv.")
        console.warn(f"{problem}, so left out. --format csv holds those too.")
    ordered = sorted(names | {name for name, _ in boxes}, key=lambda name: (name in NOT_NAMES, name))
    categories = {name: number for number, name in enumerate(ordered, 1)}
    head = {
        "info": {"description": "Model-labelled by ccrtools."},
        "licenses": [],
        "categories": [{"id": n, "name": name, "supercategory": "animal"} for name, n in categories.items()],
        "videos": [{"id": n, "file_name": path_in_table(Path(source), out)} for source, n in videos.items()],
    }
    annotations = (b'%s,"category_id":%d}' % (text[:-1], categories[name]) for name, text in boxes)
    lists = chain(_member("images", images), _member("annotations", annotations))
    write_output(chain([encode(head)[:-1]], lists, [b"}\n"]), out)


def _member(key: str, items: Iterable[bytes]) -> Iterator[bytes]:
    """Items are kept as JSON, which takes far less memory than they would."""
    yield b',\n"%s":[' % key.encode()
    yield from (b"%s\n%s" % (b"," * bool(place), item) for place, item in enumerate(items))
    yield b"]"


def _image(record: Record, videos: dict[str, int], out: Path | None) -> dict[str, Any]:
    require(record, "width", "height")
    source, size = record["source"], {"width": record["width"], "height": record["height"]}
    if is_still(source):
        return {"file_name": path_in_table(Path(source), out), **size}
    name = f"{frame_stem(source, record['frame'])}.png"  # as `frames --out` names it
    name = path_in_table(Path(record["image"]), out) if "image" in record else name
    video = videos.setdefault(source, len(videos) + 1)
    return {"file_name": name, **size, "video_id": video, "frame_id": record["frame"]}


def _annotation(region: Region) -> dict[str, Any]:
    x1, y1, x2, y2 = region["box"]
    extras = {"score": region.get("score"), "track_id": region.get("track"), "kind": region.get("kind")}
    shape = {"bbox": [x1, y1, x2 - x1, y2 - y1], "area": (x2 - x1) * (y2 - y1), "iscrowd": 0}
    return shape | {key: value for key, value in extras.items() if value is not None}

"""The frames of a box table, small and cached, with their boxes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.labels.boxes import Boxes, read_boxes
from ccrtools.media.picture import Picture, Size
from ccrtools.records import Record, place_of, size_of
from ccrtools.stages.frame import Frame
from ccrtools.stages.pixels import with_pixels
from ccrtools.stages.read import Reading, first_size
from ccrtools.training.cache import PixelCache
from ccrtools.training.provenance import check_at_hand
from ccrtools.training.samples import Rows, spread
from ccrtools.training.split import Split, held_out, split_off

Floats = NDArray[np.float64]

SOURCES_LOOKED_AT = 60
PHOTO_BLOCKS = 24
NOMINAL_FPS = 25  # only to keep training frames a moment away from validation frames


@dataclass(frozen=True)
class BoxedFrames:
    records: list[Record]
    boxes: list[Floats]
    """In the pixels of the full frame."""
    animals: list[list[str | None]]
    """For each box, its track or else its individual, where the table has them."""
    cache: PixelCache

    def size(self, row: int) -> Floats:
        return np.array(size_of(self.records[row]), float)

    def frames(self, rows: Iterable[int]) -> Iterator[Frame]:
        return (Frame(dict(self.records[row]), Picture.of(self.cache[row])) for row in rows)

    def split(self, held: Sequence[Boxes], validation: Path | None, seed: int) -> Split:
        has_box = np.array([len(boxes) > 0 for boxes in self.boxes])
        if validation is None:
            blocks = PHOTO_BLOCKS if not any(record["frame"] for record in self.records) else None
            split = split_off(self.records, np.column_stack([has_box, ~has_box]), seed, blocks)
        else:
            split = held_out(self.records, [boxes.path for boxes in held], validation)
        for use in ("training", "validation"):
            if not has_box[getattr(split, use)].any():
                raise SetupError(f"no frame for {use} has a box. Label more frames.")
        return split


def boxes_at_hand(table: Path) -> list[Boxes]:
    listed = read_boxes(table)
    check_at_hand(table, listed)
    if not any(any(boxes.frames.values()) for boxes in listed):
        raise SetupError(f"{table}: has no boxes, so there is nothing to learn. Fill in x1, y1, x2 and y2.")
    return listed


def survey(listed: Sequence[Boxes]) -> tuple[Floats, Floats]:
    """From some sources: the usual width and height, and box sides as shares of the side of their frame's area."""
    boxed = [boxes for boxes in listed if any(boxes.frames.values())]
    sizes, shares = [], []
    for row in spread(np.arange(len(boxed)), SOURCES_LOOKED_AT):
        if size := first_size(str(boxed[row].path)):
            corners = np.array([true.box for own in boxed[row].frames.values() for true in own])
            sizes.append(size)
            shares += np.sqrt((corners[:, 2:] - corners[:, :2]).prod(1) / np.prod(size)).tolist()
    if not sizes:
        raise SetupError(f"{boxed[0].path}: cannot be read, and nor can the others. Check the files.")
    return np.median(sizes, axis=0), np.array(shares)


def cache_size(usual: Floats, side: float) -> Size:
    """The usual shape, with the area of a square of that side; never more than the frames have."""
    width, height = np.ceil(usual * min(side / np.sqrt(usual.prod()), 1)).astype(int).tolist()
    return width, height


def read_boxed(listed: Sequence[Boxes], reading: Reading, cache: PixelCache, most: int) -> BoxedFrames:
    """At most `most` of the listed frames, evenly spread."""
    truth = {(str(boxes.path), frame): own for boxes in listed for frame, own in sorted(boxes.frames.items())}
    keys = list(truth)
    chosen: Rows = spread(np.arange(len(keys)), min(most, cache.capacity))
    if len(chosen) < len(keys):
        console.note(f"using {len(chosen):,} of the {len(keys):,} listed frames, evenly spread.")
    wanted = ({"source": keys[row][0], "frame": keys[row][1]} for row in chosen)
    result = BoxedFrames([], [], [], cache)
    with console.progress("reading") as advance:
        for row, frame in enumerate(with_pixels(wanted, replace(reading, prepared_size=cache.size))):
            record, own = frame.record, truth[frame.record["source"], frame.record["frame"]]
            cache[row] = frame.whole.resized(cache.size)
            result.records.append(record | {"time": record["frame"] / NOMINAL_FPS})
            result.boxes.append(inside(np.reshape([true.box for true in own], (-1, 4)), record))
            result.animals.append([true.track or true.individual for true in own])
            advance((row + 1) / len(chosen), row + 1)
    if not result.records:
        raise SetupError("none of the listed frames could be read, so there is nothing to train on.")
    return result


def inside(boxes: Floats, record: Record) -> Floats:
    size = size_of(record)
    clipped = boxes.clip(0, (*size, *size))
    if ((clipped[:, 2:] - clipped[:, :2]) <= 0).any():
        raise SetupError(
            f"{place_of(record)}: a box lies outside its {size[0]} x {size[1]} pixels. "
            "Were the boxes drawn on a larger or a turned copy?"
        )
    return clipped

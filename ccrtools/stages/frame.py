"""What flows between stages inside one process: a record, with its pixels while they are needed."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING

from ccrtools.records import Box, Record, Region, follows

if TYPE_CHECKING:
    import numpy as np

    from ccrtools.media.picture import Picture, View

HD_PIXELS = 1920 * 1088


@dataclass(frozen=True)
class Attention:
    """Why a region was given a name."""

    name: str
    box: list[float]
    method: str
    view: "View"
    heat: "np.ndarray"


@dataclass
class Frame:
    record: Record
    picture: "Picture | None" = None
    crops: "dict[Box, Picture]" = field(default_factory=dict)
    """Regions whose pixels came from images of their own."""
    attention: list[Attention] = field(default_factory=list)

    @property
    def whole(self) -> "Picture":
        assert self.picture is not None, "this frame was read without its pixels"
        return self.picture

    def view(self, region: Region) -> "View":
        box = box_of(region)
        return (self.crops[box], None) if box in self.crops else (self.whole, box)


def box_of(region: Region) -> Box:
    x1, y1, x2, y2 = map(round, region["box"])
    return x1, y1, x2, y2


def batches[T](items: Iterable[T], size: int, record_of: Callable[[T], Record]) -> Iterator[list[T]]:
    """Lists of `size` frames, or fewer where they are larger than HD, so that memory does not follow resolution."""
    batch: list[T] = []
    load = 0.0
    for item in items:
        batch.append(item)
        record = record_of(item)
        load += max(1, record.get("width", 0) * record.get("height", 0) / HD_PIXELS)
        if load >= size:
            yield batch
            batch, load = [], 0
    if batch:
        yield batch


def shots[T](
    items: Iterable[T], record_of: Callable[[T], Record], most_seconds: float = math.inf
) -> Iterator[Iterator[T]]:
    """Runs of frames that go straight on from one another. Each must be used up before the next is taken."""
    previous, began, number = None, 0.0, 0

    def number_of(item: T) -> int:
        nonlocal previous, began, number
        record = record_of(item)
        if previous is None or not follows(previous, record) or record["time"] - began >= most_seconds - 1e-6:
            began, number = record.get("time", 0), number + 1
        previous = record
        return number

    return (shot for _, shot in groupby(items, number_of))


def frame_batches(frames: Iterable[Frame], size: int) -> Iterator[list[Frame]]:
    return batches(frames, size, lambda frame: frame.record)

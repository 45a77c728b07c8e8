"""The first pass over the labelled footage: small whole frames, each with its record and its truth."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.labels.tags import Tags, Truth
from ccrtools.media.picture import Picture, Pixels
from ccrtools.records import Record
from ccrtools.stages.frame import Frame
from ccrtools.stages.read import Reading, read_footage
from ccrtools.training.cache import PixelCache

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class Samples:
    records: list[Record]
    truth: Truth
    cache: PixelCache
    slots: list[int]

    def pixels(self, row: int) -> Pixels:
        return self.cache[self.slots[row]]

    def frames(self, rows: Iterable[int]) -> Iterator[Frame]:
        """As the first stage would get them, already at its input size."""
        return (Frame(dict(self.records[row]), Picture.of(self.pixels(row))) for row in rows)


def read_samples(listed: Sequence[Tags], names: Sequence[str], reading: Reading, cache: PixelCache) -> Samples:
    """One decode of each source. Whenever the cache fills, every second sample goes, so the rest stay evenly spread."""
    tags_of = {str(tags.path): tags for tags in listed}
    kept: list[tuple[Record, int]] = []
    free: list[int] = []
    stride, shot = 1, 0
    reading = replace(reading, prepared_size=cache.size)
    for number, frame in enumerate(read_footage(list(tags_of), reading)):
        if frame.record.get("last"):
            _check_times(tags_of[frame.record["source"]], frame.record["until"])
        shot += bool(frame.record.get("cut"))
        if number % stride == 0 and len(kept) == cache.capacity:
            kept, free, stride = kept[::2], [slot for _, slot in kept[1::2]], stride * 2
        if number % stride == 0:
            slot = free.pop() if free else len(kept)
            cache[slot] = frame.whole.resized(cache.size)
            kept.append((frame.record | {"shot": shot}, slot))
    if not kept:
        raise SetupError("none of the listed footage could be read, so there is nothing to train on.")
    if stride > 1:
        console.note(f"keeping one sampled frame in {stride}, to fit the cache. --cache-gb raises its cap.")
    records = [record for record, _ in kept]
    for earlier, later in pairwise(records):  # thinned samples still follow one another within a shot
        if earlier["source"] == later["source"]:
            earlier["until"], later["cut"] = later["time"], earlier["shot"] != later["shot"]
    truths = [
        tags_of[source].at(np.array([record["time"] for record in own]), names)
        for source, own in groupby(records, lambda record: record["source"])
    ]
    return Samples(records, Truth.joined(truths), cache, [slot for _, slot in kept])


def _check_times(tags: Tags, end_seconds: float) -> None:
    """Tags that begin after the end are in the wrong unit or video, and would have its animals taught as scenery."""
    if overrun := tags.overrun(end_seconds):
        if any(interval.start > end_seconds + 1 for interval in tags.intervals):
            raise SetupError(overrun)
        console.warn(overrun)


def spread(rows: Rows, most: int, offset: int = 0) -> Rows:
    """At most `most` of the rows, evenly spaced; another `offset` gives others."""
    step = -(-len(rows) // most) or 1
    return rows[offset % step :: step]

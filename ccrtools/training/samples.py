"""The first pass over the labelled footage: small whole frames, each with its record and its truth."""

import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from ccrtools import console
from ccrtools.errors import InputError, SetupError
from ccrtools.labels.tags import Tags, Truth
from ccrtools.media.facts import facts_of
from ccrtools.media.picture import Picture, Pixels, Size
from ccrtools.media.sources import is_still
from ccrtools.media.video import Sampling
from ccrtools.networks.mask import Mask, blanked
from ccrtools.records import Record
from ccrtools.stages.frame import Frame
from ccrtools.stages.read import Reading, read_footage
from ccrtools.training.cache import CacheFolder, Order, PixelCache

FRAMES_SHARE = 0.5  # of the cache; crops have the rest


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


def read_samples(
    listed: Sequence[Tags], names: Sequence[str], reading: Reading, folder: CacheFolder, size: Size, mask: Mask
) -> Samples:
    """One decode of each source, or none if they are cached. Tags play no part in that, so may change freely."""
    tags_of = {str(tags.path): tags for tags in listed}
    sampling, expected = _thinned(list(tags_of), reading, folder.capacity(size, FRAMES_SHARE))
    reading = replace(reading, sampling=sampling, prepared_size=size)
    order = Order("frames", tags_of, (sampling, reading.decoding.decoder, mask), size, expected, FRAMES_SHARE)
    cache, (records, slots, ends) = folder.filled(order, partial(_fill, list(tags_of), reading, mask))
    for source, end_seconds in ends.items():
        _check_times(tags_of[source], end_seconds)
    truths = [
        tags_of[source].at(np.array([record["time"] for record in own]), names)
        for source, own in groupby(records, lambda record: record["source"])
    ]
    return Samples(records, Truth.joined(truths), cache, slots)


def _thinned(sources: list[str], reading: Reading, capacity: int) -> tuple[Sampling, int]:
    """A sampling whose frames should fit, and their number, going by the videos' headers."""
    sampling = reading.sampling

    def frames_in(source: str) -> float:
        with suppress(InputError):
            facts = facts_of(Path(source))
            seconds = max(min(facts.seconds or 0, sampling.end_seconds) - sampling.start_seconds, 0)
            return seconds * min(sampling.fps or math.inf, (facts.rate or 0) / (1 if sampling.fps else sampling.every))
        return 0

    with ThreadPoolExecutor(reading.jobs) as pool:
        frames = sum(pool.map(frames_in, [source for source in sources if not is_still(source)]))
    stride = math.ceil(frames / max(capacity - len(sources), capacity / 2)) or 1
    _note_thinning(stride)
    thinned = replace(sampling, every=sampling.every * stride, fps=sampling.fps and sampling.fps / stride)
    return thinned, round(frames / stride) + len(sources)


def _fill(
    sources: list[str], reading: Reading, mask: Mask, cache: PixelCache
) -> tuple[list[Record], list[int], dict[str, float]]:
    """If the cache fills all the same, every second sample goes, so that the rest stay evenly spread."""
    kept: list[tuple[Record, int]] = []
    free: list[int] = []
    stride, shot, ends = 1, 0, {}
    for number, frame in enumerate(read_footage(sources, reading)):
        if frame.record.get("last"):
            ends[frame.record["source"]] = frame.record["until"]
        shot += bool(frame.record.get("cut"))
        if number % stride == 0 and len(kept) == cache.capacity:
            kept, free, stride = kept[::2], [slot for _, slot in kept[1::2]], stride * 2
        if number % stride == 0:
            slot = free.pop() if free else len(kept)
            cache[slot] = blanked(frame.whole.resized(cache.size), mask, frame.whole.size)
            kept.append((frame.record | {"shot": shot}, slot))
    if not kept:
        raise SetupError("none of the listed footage could be read, so there is nothing to train on.")
    _note_thinning(stride)
    records = [record for record, _ in kept]
    for earlier, later in pairwise(records):  # thinned samples still follow one another within a shot
        if earlier["source"] == later["source"]:
            earlier["until"], later["cut"] = later["time"], earlier["shot"] != later["shot"]
    return records, [slot for _, slot in kept], ends


def _note_thinning(stride: int) -> None:
    if stride > 1:
        console.note(f"keeping one sampled frame in {stride}, to fit the cache. --cache-gb raises its cap.")


def _check_times(tags: Tags, end_seconds: float) -> None:
    """Tags that begin after the end are in the wrong unit or video, and would have its animals taught as scenery."""
    if overrun := tags.overrun(end_seconds):
        if any(interval.start > end_seconds + 1 for interval in tags.intervals):
            raise SetupError(overrun)
        console.warn(overrun)

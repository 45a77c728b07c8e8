"""The second pass over the footage: a crop of each animal that the counter finds, at full resolution."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ccrtools import console
from ccrtools.networks.ccr import PeakCounter
from ccrtools.records import Record, clip_box
from ccrtools.stages.crop import crop_frames
from ccrtools.stages.frame import box_of
from ccrtools.stages.pixels import with_pixels
from ccrtools.training.cache import PixelCache
from ccrtools.training.job import Job
from ccrtools.training.samples import Rows, spread

MARGIN = 1.25  # a training crop is this much larger than its region, so that it can be shifted and turned
FAINT_PEAK = 0.05
MOST_VALIDATION_SHARE = 0.3  # of the cache


@dataclass(frozen=True)
class Crops:
    """The regions of some samples. Region by region, their pixels fill the cache's slots in order."""

    rows: Rows
    records: list[Record]
    cache: PixelCache
    boxes: NDArray[np.float64]
    """Where each region lies in its cached picture."""


def animal_crops(job: Job, counter: PeakCounter) -> tuple[Crops, Crops]:
    """For training, as many peaks as the frame has tags, and one more as a decoy; for validation, what `crop` gives."""
    counts, side = job.samples.truth.count, job.card.recogniser.width
    training = [frame.record for frame in crop_frames(job.counted(counter, job.split.training), FAINT_PEAK)]
    for record, count in zip(training, counts[job.split.training], strict=True):
        sure = sum(region["score"] > job.card.map_threshold for region in record["regions"])
        del record["regions"][sure if count < 0 else count + 1 :]
    validation = [frame.record for frame in crop_frames(job.counted(counter, job.split.validation))]
    job.samples.cache.close()
    padded = round(side * MARGIN)
    return (
        _cut(
            job, job.split.training, training, job.recipe.new_cache((padded, padded), 1 - MOST_VALIDATION_SHARE), MARGIN
        ),
        _cut(job, job.split.validation, validation, job.recipe.new_cache((side, side), MOST_VALIDATION_SHARE), 1),
    )


def _cut(job: Job, rows: Rows, records: list[Record], cache: PixelCache, margin: float) -> Crops:
    regions = sum(len(record["regions"]) for record in records)
    chosen = spread(np.arange(len(rows)), max(len(rows) * cache.capacity // max(regions, cache.capacity), 1))
    wanted = (records[place] | {"row": int(rows[place])} for place in chosen)
    kept: list[Record] = []
    boxes: list[NDArray[np.float64]] = []
    with console.progress("cutting crops") as advance:
        for frame in with_pixels(wanted, job.reading, lambda record: record["regions"]):
            if len(boxes) + len(frame.record["regions"]) > cache.capacity:
                break
            for region in frame.record["regions"]:
                box = np.array(box_of(region))
                spare = (box[2:] - box[:2]) * (margin - 1) / 2
                outer = clip_box(box + np.append(-spare, spare), frame.whole.size)
                cache[len(boxes)] = frame.whole.resized(cache.size, outer)
                boxes.append((box - outer[:2] * 2) * np.tile(cache.size / np.subtract(outer[2:], outer[:2]), 2))
            kept.append(frame.record)
            advance(len(kept) / len(chosen), len(kept))
    return Crops(np.array([record["row"] for record in kept], int), kept, cache, np.array(boxes).reshape(-1, 4))

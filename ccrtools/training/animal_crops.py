"""The second pass over the footage: a crop of each animal that the counter finds, at full resolution."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ccrtools import console
from ccrtools.arrays import Floats, Rows, spread
from ccrtools.networks.ccr import PeakCounter
from ccrtools.networks.mask import blanked
from ccrtools.records import Record, clip_box
from ccrtools.stages.frame import box_of
from ccrtools.stages.pixels import with_pixels
from ccrtools.training.cache import Order, PixelCache
from ccrtools.training.job import Job
from ccrtools.training.samples import FRAMES_SHARE

MARGIN = 1.25  # a training crop is this much larger than its region, so that it can be shifted and turned
FAINT_PEAK = 0.05
MOST_VALIDATION_SHARE = 0.3  # of the cache for crops


@dataclass(frozen=True)
class Crops:
    """The regions of some samples. Region by region, their pixels fill the cache's slots in order."""

    rows: Rows
    records: list[Record]
    cache: PixelCache
    boxes: Floats
    """Where each region lies in its cached picture."""


def animal_crops(job: Job, counter: PeakCounter) -> tuple[Crops, Crops]:
    """For training, as many peaks as the frame has tags, and one more as a decoy; for validation, what `crop` gives."""
    training = job.cropped("training regions", counter, job.split.training, FAINT_PEAK)
    for record, count in zip(training, job.samples.truth.count[job.split.training], strict=True):
        sure = sum(region["score"] > job.card.map_threshold for region in record["regions"])
        del record["regions"][sure if count < 0 else count + 1 :]
    validation = job.cropped("validation regions", counter, job.split.validation)
    return (
        cut_crops(job, "crops to train on", training, 1 - MOST_VALIDATION_SHARE, MARGIN),
        cut_crops(job, "crops to validate on", validation, MOST_VALIDATION_SHARE),
    )


def cut_crops(job: Job, what: str, records: list[Record], share: float = 1.0, margin: float = 1.0) -> Crops:
    """Of as many of the records, evenly spread, as that share of the cache for crops will hold."""
    side, share = round(job.card.recogniser.width * margin), share * (1 - FRAMES_SHARE)
    regions, capacity = sum(len(r["regions"]) for r in records), job.recipe.cache.capacity((side, side), share)
    most = max(len(records) * capacity // max(regions, capacity), 1)
    wanted = spread(records, most)
    recipe = wanted, margin, job.card.mask, job.reading.decoding.decoder
    order = Order(what, dict.fromkeys(r["source"] for r in wanted), recipe, (side, side), regions, share)
    fill = partial(_fill, job, wanted, margin)
    cache, (kept, boxes) = job.course.team.leader_first(lambda: job.recipe.cache.filled(order, fill))
    job.course.check_same(what, kept)
    return Crops(np.array([record["row"] for record in kept], int), kept, cache, np.reshape(boxes, (-1, 4)))


def _fill(job: Job, wanted: list[Record], margin: float, cache: PixelCache) -> tuple[list[Record], list[list[float]]]:
    kept: list[Record] = []
    boxes: list[list[float]] = []
    with console.progress("cutting crops") as advance:
        for frame in with_pixels(wanted, job.reading, lambda record: record["regions"]):
            if len(boxes) + len(frame.record["regions"]) > cache.capacity:
                break
            for region in frame.record["regions"]:
                box = np.array(box_of(region))
                spare = (box[2:] - box[:2]) * (margin - 1) / 2
                outer = clip_box(box + np.append(-spare, spare), size := frame.whole.size)
                cache[len(boxes)] = blanked(frame.whole.resized(cache.size, outer), job.card.mask, size, outer)
                scale = np.tile(cache.size / np.subtract(outer[2:], outer[:2]), 2)
                boxes.append(((box - outer[:2] * 2) * scale).tolist())
            kept.append(frame.record)
            advance(len(kept) / len(wanted), len(kept))
    return kept, boxes

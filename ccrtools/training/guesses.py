"""From the counter's maps and the tags, the boxes that its next round will be taught."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ccrtools.arrays import Rows
from ccrtools.media.picture import Pixels
from ccrtools.records import Record
from ccrtools.stages.cam import Cam
from ccrtools.stages.crop import peaks_in
from ccrtools.training.augment import boxed
from ccrtools.training.job import Job
from ccrtools.training.outline import animal_colours, fitted
from ccrtools.training.peak_batches import Guess
from ccrtools.training.whose import Features, first_targets

DECOYS = 2
CROP_SIDE, NAME_WEIGHT = 64, 2


def guesses_in(job: Job, rows: Rows, cams: Iterable[Cam], features: Features, fitting_rounds: int) -> list[Guess]:
    counts, size, pixels = job.samples.truth.count, job.samples.cache.size, job.samples.pixels
    records = []
    for row, cam in zip(rows.tolist(), cams, strict=True):
        peaks = peaks_in(cam, 0, counts[row] + DECOYS)
        if len(peaks) >= counts[row]:  # else an animal would be taught as background
            regions = [{"box": box * (*size, *size), "score": height} for box, height in peaks]
            records.append(job.samples.records[row] | {"row": row, "regions": regions})
    rough = []
    for record, belief in zip(records, _beliefs(job, records, features), strict=True):
        boxes = np.array([region["box"] for region in record["regions"]]).reshape(-1, 4)[np.argsort(-belief)]
        rough.append(Guess(record["row"], *np.split(boxes, [counts[record["row"]]])))
    colours = animal_colours((pixels(guess.row), guess.animals) for guess in rough)
    return [replace(g, animals=fitted(pixels(g.row), g.animals, colours, fitting_rounds)) for g in rough]


def _beliefs(job: Job, records: list[Record], features: Features) -> list[np.ndarray]:
    """How surely each peak is a tagged animal. By height alone, a plain animal can lose out to scenery for good."""
    found = [(record["row"], region) for record in records for region in record["regions"]]

    def crop(place: int) -> Pixels:
        row, region = found[place]
        return boxed(job.samples.pixels(row), region["box"], (CROP_SIDE, CROP_SIDE))

    heights = np.array([region["score"] for _, region in found])
    if found:
        truth = job.samples.truth[np.array([record["row"] for record in records])]
        named = first_targets(job.outputs(features, crop, np.arange(len(found))).astype(float), records, truth)
        heights = heights + NAME_WEIGHT * named[:, :-1].sum(1)
    return np.split(heights, np.cumsum([len(record["regions"]) for record in records])[:-1]) if records else []

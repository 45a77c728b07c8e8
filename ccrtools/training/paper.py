"""Training as Bain et al. 2019 describe it: a counter of classes, and a multi-label recogniser."""

import math
from dataclasses import replace

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from ccrtools.analysis.precision import mean_average_precision
from ccrtools.arrays import Rows
from ccrtools.training.animal_crops import cut_crops
from ccrtools.training.augment import as_in_the_paper
from ccrtools.training.cache import PixelCache
from ccrtools.training.job import Job
from ccrtools.training.lesson import Lesson, Sample
from ccrtools.training.loop import Schedule, fit
from ccrtools.training.summary import Validated

BATCH = 64
RATE, HEAD_RATE = 1e-3, 3e-3


def train_class_counter(job: Job, counter: nn.Module) -> None:
    assert job.card.counter is not None
    counts = np.minimum(job.samples.truth.count, job.card.counter.outputs - 1)
    training, validation = (rows[counts[rows] >= 0] for rows in (job.split.training, job.split.validation))
    slots = np.array(job.samples.slots)

    def accuracy() -> float:
        return float((job.outputs(counter, job.samples.pixels, validation).argmax(1) == counts[validation]).mean())

    lesson = _lesson(job, job.samples.cache, slots, training, counts)
    schedule = _schedule("counter", training, math.ceil(job.recipe.passes / 2))  # longer gave no better crops
    fit(counter, lesson, cross_entropy, schedule, job.course, accuracy if len(validation) else None)


def group_crops(job: Job, counter: nn.Module) -> tuple[PixelCache, Rows]:
    """Every sample's region, cut at full resolution in a second decode; and its slot, or -1 if it could not be read."""
    slots = np.full(len(job.samples.records), -1)
    crops = cut_crops(job, "crops", job.cropped("regions", counter, np.arange(len(slots))))
    slots[crops.rows] = np.arange(len(crops.rows))
    return crops.cache, slots


def train_frame_recogniser(job: Job, recogniser: nn.Module, cache: PixelCache, slots: Rows) -> Validated:
    truth = job.samples.truth
    training, held = job.split.training[slots[job.split.training] >= 0], job.split.validation
    weights = class_weights(truth.present[training])

    def scores() -> np.ndarray:
        return (
            expit(job.outputs(recogniser, cache.__getitem__, slots[held].clip(0)).astype(float))
            * (slots[held] >= 0)[:, None]
        )

    def validate() -> float:
        return mean_average_precision(scores(), truth.present[held], truth.scored[held])

    lesson = _lesson(job, cache, slots, training, truth.present.astype(np.float32), truth.taught * weights)
    schedule = _schedule("recogniser", training, job.recipe.passes)
    epoch = fit(recogniser, lesson, weighted_bce, schedule, job.course, validate)
    job.card = replace(job.card, training=job.card.training | {"best_epoch": epoch})
    return Validated(scores(), np.ones_like(truth.present[held]))


def class_weights(present: np.ndarray) -> np.ndarray:
    """f_max / f_i; 0 for an individual with no frames to learn from."""
    frequency = present.sum(0)
    return (frequency.max() / np.maximum(frequency, 1) * (frequency > 0)).astype(np.float32)


def weighted_bce(logits: Tensor, present: Tensor, weights: Tensor) -> Tensor:
    return torch.mean(weights * binary_cross_entropy_with_logits(logits, present, reduction="none"))


def _schedule(task: str, rows: Rows, epochs: int) -> Schedule:
    return Schedule(task, math.ceil(len(rows) / BATCH) * epochs, RATE, HEAD_RATE, epochs)


def _lesson(job: Job, cache: PixelCache, slots: Rows, rows: Rows, *targets: np.ndarray) -> Lesson:
    is_empty = job.samples.truth.count == 0

    def sample(row: int, rng: np.random.Generator) -> Sample:
        return as_in_the_paper(cache[int(slots[row])], rng, is_empty[row]), *(target[row] for target in targets)

    return Lesson(rows, min(BATCH, max(len(rows), 2)), sample)

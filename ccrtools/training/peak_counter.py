"""Teaching a counter to find each animal from counts alone.

In each round, a frame with N tags keeps its N likeliest peaks as its animals, their boxes are fitted to the picture,
and the counter is trained on them. A wrong guess differs from frame to frame while animals look alike, so each round
is better than the last.
"""

import copy
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ccrtools.arrays import Rows, spread
from ccrtools.errors import SetupError
from ccrtools.networks.ccr import PeakCounter
from ccrtools.stages.cam import Cam
from ccrtools.stages.crop import peaks_in
from ccrtools.training.first_guesses import first_maps
from ccrtools.training.guesses import guesses_in
from ccrtools.training.job import Job
from ccrtools.training.loop import Schedule, fit
from ccrtools.training.peak_batches import Guess, peak_lesson, peak_loss
from ccrtools.training.trust import about_as_good
from ccrtools.training.whose import Features

ROUND_SHARES = (0.2, 0.2, 0.6)
"""Of all training steps."""
STEPS_A_SAMPLE, FEWEST_STEPS, MOST_STEPS = 0.42, 300, 6000
ROUND_SAMPLES, LAST_ROUND_SAMPLES, MOST_VALIDATION_SAMPLES = 720, 6000, 2000
FIRST_ROUND_PIXELS = 200_000_000  # its features are all in memory at once
RATE = 1e-3
THRESHOLDS = np.arange(0.1, 0.71, 0.025).round(3)
NOBODY_FOUND = "the counter found no animal. Check the tags' times; for tiny animals, raise --count-width."


def train_peak_counter(job: Job, counter: PeakCounter, is_new: bool) -> None:
    counts = job.samples.truth.count
    rows = job.split.training[counts[job.split.training] >= 0]
    if not counts[rows].any() or (is_new and np.ptp(counts[rows]) == 0):
        raise SetupError(
            "the counter learns by comparing frames with different numbers of animals, and these all have the same. "
            "List some footage with nobody in it or, for photos that are already cropped, use --preset baseline."
        )
    features = Features(copy.deepcopy(counter.backbone))
    counter.backbone.freeze_early_layers()
    steps = np.clip(len(rows) * STEPS_A_SAMPLE, FEWEST_STEPS, MOST_STEPS) * job.recipe.passes / job.recipe.values.epochs
    shares = ROUND_SHARES if is_new else ROUND_SHARES[-2:]
    for number, share in enumerate(shares):
        is_first, is_last = is_new and number == 0, number == len(shares) - 1
        most = max(min(len(rows) // 2, LAST_ROUND_SAMPLES), ROUND_SAMPLES) if is_last else ROUND_SAMPLES
        chosen = spread(
            rows, min(most, FIRST_ROUND_PIXELS // math.prod(job.samples.cache.size)) if is_first else most, number
        )
        schedule = Schedule(f"counter, round {number + 1} of {len(shares)}", round(steps * share), RATE)
        found = job.course.remembered(f"guesses {number}", partial(_guessed, job, counter, chosen, features, is_first))
        guesses = [
            Guess(row, np.reshape(animals, (-1, 4)), np.reshape(decoys, (-1, 4))) for row, animals, decoys in found
        ]
        fit(counter, peak_lesson(job.samples, guesses, job.recipe.mirrors), peak_loss, schedule, job.course)
    job.card = replace(job.card, map_threshold=job.course.remembered("threshold", partial(_threshold, job, counter)))


def _guessed(job: Job, counter: PeakCounter, rows: Rows, features: Features, is_first: bool) -> list[list]:
    """At first a peak that lost out is still often an animal, so only empty frames give decoys."""
    cams = first_maps(job, counter, rows) if is_first else _cams(job, counter, rows)
    guesses = guesses_in(job, rows, cams, features, fitting_rounds=8 if is_first else 4)
    if not any(len(guess.animals) for guess in guesses):
        raise SetupError(NOBODY_FOUND)
    return [[g.row, g.animals.tolist(), [] if is_first and len(g.animals) else g.decoys.tolist()] for g in guesses]


def _cams(job: Job, counter: PeakCounter, rows: Rows) -> Iterator[Cam]:
    return (Cam.of_record(frame.record) for frame in job.counted(counter, rows))


def _threshold(job: Job, counter: PeakCounter) -> float:
    counts = job.samples.truth.count
    rows = spread(job.split.validation[counts[job.split.validation] >= 0], MOST_VALIDATION_SAMPLES)
    heights = [np.array([height for _, height in peaks_in(cam, THRESHOLDS[0])]) for cam in _cams(job, counter, rows)]
    exact = np.array(
        [(own[:, None] > THRESHOLDS).sum(0) == n for own, n in zip(heights, counts[rows], strict=True)]
    ).mean(0)
    return float(np.median(about_as_good(THRESHOLDS, exact)).round(3))

"""Training the recogniser of single animals, and calibrating it."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from ccrtools.analysis.precision import mean_average_precision
from ccrtools.errors import SetupError
from ccrtools.media.picture import Pixels
from ccrtools.networks.ccr import Classifier, PeakCounter
from ccrtools.stages.naming import SHARPNESS
from ccrtools.training.animal_crops import Crops, animal_crops
from ccrtools.training.augment import boxed, degraded, mirroring, recoloured, strangely_coloured, window
from ccrtools.training.job import Job
from ccrtools.training.lesson import Lesson, Sample
from ccrtools.training.loop import Schedule, fit
from ccrtools.training.peak_counter import NOBODY_FOUND
from ccrtools.training.summary import Validated
from ccrtools.training.trust import calibrated_card, chosen_sure_peak, upheld, validated
from ccrtools.training.whose import Features, first_targets, targets_from

BATCH = 32
RATE, HEAD_RATE = 5e-4, 3e-3
FEWEST_STEPS_AN_EPOCH = 40
MARGIN = 0.2
LOG_ZOOM, LOG_STRETCH, SHIFT, DEGREES = 0.2, 0.12, 0.08, 15
STRANGE_SHARE = 0.4  # of the crops that show nobody known
FIRST_SHARE = 1 / 3


def train_animal_recogniser(job: Job, counter: PeakCounter, recogniser: Classifier) -> Validated:
    """After a first pass, what the recogniser has learnt corrects which region is whom."""
    training, validation = animal_crops(job, counter)
    with closing(training.cache), closing(validation.cache):
        job.split = replace(job.split, validation=validation.rows)
        job.card = replace(job.card, calibration=[])
        truth, held = job.samples.truth[training.rows], job.samples.truth[validation.rows]
        if not len(training.boxes) or not held.scored[[bool(r["regions"]) for r in validation.records]].any():
            raise SetupError(NOBODY_FOUND)

        def validate() -> float:
            scores = validated(job.card, validation.records, _outputs(job, recogniser, validation)).scores
            return mean_average_precision(scores, held.present, held.scored)

        def whose(task: str, make: Callable[[], np.ndarray]) -> np.ndarray:
            return job.course.remembered(task, lambda: torch.from_numpy(make())).numpy()

        recogniser.backbone.freeze_early_layers()
        loss = _loss(recogniser, job.kept)
        targets = whose(
            "first names",
            lambda: first_targets(_outputs(job, Features(recogniser.backbone), training), training.records, truth),
        )
        steps = max(math.ceil(len(targets) / BATCH), FEWEST_STEPS_AN_EPOCH)
        if first := math.floor(job.recipe.passes * FIRST_SHARE):
            schedule = Schedule("recogniser, first pass", steps * first, RATE, HEAD_RATE)
            fit(recogniser, _lesson(job, training, targets), loss, schedule, job.course)
            targets = whose(
                "names", lambda: targets_from(SHARPNESS * _outputs(job, recogniser, training), training.records, truth)
            )
        epochs = job.recipe.passes - first
        schedule = Schedule("recogniser", steps * epochs, RATE, HEAD_RATE, epochs)
        epoch = fit(recogniser, _lesson(job, training, targets), loss, schedule, job.course, validate)
        outputs = _outputs(job, recogniser, validation)
        sure_peak = chosen_sure_peak(validation.records, outputs, held)
        records, outputs = upheld(validation.records, outputs, sure_peak)
        card = calibrated_card(replace(job.card, sure_peak=sure_peak), records, outputs, held)
        job.card = replace(card, training=card.training | {"best_epoch": first + epoch})
        return validated(job.card, records, outputs)


def _loss(recogniser: Classifier, is_kept: np.ndarray) -> Callable[..., Tensor]:
    """Cross-entropy with a margin. The earlier model's idea of an individual stands in for one that has no tags."""
    kept = torch.from_numpy(np.flatnonzero(is_kept))
    ideas = recogniser.head.weight.detach()[kept].clone()

    def loss(cosines: Tensor, targets: Tensor, is_ruled_out: Tensor) -> Tensor:
        wrongness = ruled_out_loss(SHARPNESS * cosines, is_ruled_out)
        if len(kept):
            cosines = torch.cat([cosines, recogniser.outputs_of(ideas.to(cosines.device))])
            targets = torch.cat([targets, torch.eye(targets.shape[1])[kept].to(targets.device)])
        return cross_entropy(SHARPNESS * (cosines - MARGIN * targets), targets) + wrongness

    return loss


def ruled_out_loss(logits: Tensor, is_ruled_out: Tensor) -> Tensor:
    """Where a review says only whom an animal is not: the surprise at its being anyone else."""
    return (logits.logsumexp(1) - logits.masked_fill(is_ruled_out, -torch.inf).logsumexp(1)).mean()


def _outputs(job: Job, network: nn.Module, crops: Crops) -> np.ndarray:
    slots, size = np.arange(len(crops.boxes)), job.card.recogniser.size
    return job.outputs(network, lambda slot: _view(crops, slot, size), slots).astype(float)


def _view(
    crops: Crops, slot: int, size: tuple[int, int], rng: np.random.Generator | None = None, mirrors: bool = False
) -> Pixels:
    """A region at the recogniser's size; with `rng`, as if the counter had placed it a little differently."""
    box = crops.boxes[slot]
    if rng is None:
        return boxed(crops.cache[slot], box, size)
    centre, sides = (box[:2] + box[2:]) / 2, box[2:] - box[:2]
    zoom = np.exp(rng.uniform(-LOG_ZOOM, LOG_ZOOM) + rng.uniform(-LOG_STRETCH, LOG_STRETCH, 2)) * mirroring(
        rng, mirrors
    )
    centre = centre + rng.uniform(-SHIFT, SHIFT, 2) * sides
    return recoloured(
        degraded(window(crops.cache[slot], size, centre, zoom * size / sides, rng.uniform(-DEGREES, DEGREES)), rng), rng
    )


def _lesson(job: Job, crops: Crops, targets: np.ndarray) -> Lesson:
    """Rare individuals are drawn more often, by the square root of their rarity."""
    absent = job.samples.truth.absent[crops.rows].repeat([len(record["regions"]) for record in crops.records], 0)
    is_ruled_out = np.pad(absent, ((0, 0), (0, 1)))
    often = targets @ (1 / np.sqrt(targets.sum(0) + 10))
    often = np.maximum(often, absent.any(1) * often.mean())

    def sample(slot: int, rng: np.random.Generator) -> Sample:
        pixels = _view(crops, slot, job.card.recogniser.size, rng, job.recipe.mirrors)
        is_strange = targets[slot, -1] > 0.9 and rng.random() < STRANGE_SHARE
        return (
            strangely_coloured(pixels, rng) if is_strange else pixels,
            targets[slot].astype(np.float32),
            is_ruled_out[slot],
        )

    return Lesson(np.repeat(np.arange(len(targets)), np.rint(4 * often / often.mean()).astype(int)), BATCH, sample)

"""`train detector`: from a box table and its pictures to a model file."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from ccrtools import console
from ccrtools.analysis.box_precision import BoxRanking
from ccrtools.arrays import Rows, spread
from ccrtools.labels.boxes import Boxes
from ccrtools.networks.backbones import pretrained
from ccrtools.networks.calibration import fit_calibration
from ccrtools.networks.cards import DetectorCard
from ccrtools.networks.detector import Detector
from ccrtools.networks.model_file import write_model
from ccrtools.networks.runtime import Runtime
from ccrtools.stages.detect import Finder, detect_frames, evidence_in
from ccrtools.stages.read import Reading
from ccrtools.training.boxed import BoxedFrames, boxed_course, cache_size, survey
from ccrtools.training.detector_batches import MOST_ZOOM, detector_sample, window_size
from ccrtools.training.detector_plan import PRESETS, planned_detector
from ccrtools.training.lesson import Lesson
from ccrtools.training.loop import Schedule, fit
from ccrtools.training.material import Material, how_made
from ccrtools.training.recipe import DetectorRecipe

MOST_EPOCHS = 100
POOR_PRECISION = 0.5
MOST_VALIDATION_FRAMES = 400


def train_detector(
    material: Material[Boxes], folder: Path, recipe: DetectorRecipe, reading: Reading, runtime: Runtime
) -> DetectorCard:
    torch.manual_seed(recipe.seed)
    (usual, shares), preset = survey(material), PRESETS[recipe.preset, recipe.arch]
    source = pretrained(recipe.backbone or preset.card.backbone)
    card = replace(planned_detector(recipe.kind, preset, source.name, recipe.side, shares), mask=recipe.mask)
    network = Detector(card)
    network.backbone.load(source)
    network.backbone.freeze_early_layers()

    size, most_frames = cache_size(usual, card.side * MOST_ZOOM), preset.pictures // 3
    begun = boxed_course(material, folder, card.role, recipe, reading, runtime, size, most_frames)
    with begun as (course, frames, split):
        pictures = len(split.training) * (recipe.epochs or MOST_EPOCHS)
        steps = -(-(pictures if recipe.epochs else min(pictures, preset.pictures)) // preset.batch)
        sample = partial(detector_sample, frames, card, window_size(card, preset.window, usual, shares))
        schedule = Schedule(f"{card.kind} detector", steps, preset.rate, preset.head_rate)
        fit(network, Lesson(split.training, preset.batch, sample), None, schedule, course)
        course.team.dismiss_followers()

        ranking = _ranking(Finder.of(card, network, runtime), frames, spread(split.validation, MOST_VALIDATION_FRAMES))
        console.note(f"box AP {ranking.average_precision:.3f} on the {ranking.wanted.sum()} boxes of validation")
        if ranking.average_precision < POOR_PRECISION:
            console.warn("this detector will miss much, or find what is not there. Give it more boxes or --epochs.")
        card = replace(
            card,
            usual_box=round(float(np.median(shares)) * card.side, 1),
            calibration=fit_calibration(evidence_in(ranking.scores), ranking.is_right, card.calibration),
            used_for=material.uses(frames.records, split),
            training=how_made(recipe.seed, split) | {"preset": recipe.preset, "box_ap": ranking.average_precision},
        )
        return write_model(folder, card, network.state_dict())


def _ranking(finder: Finder, frames: BoxedFrames, rows: Rows) -> BoxRanking:
    """By the detect stage itself."""
    found = (frame.record["regions"] for frame in detect_frames(frames.frames(rows), finder, 0))
    boxes = ([[*region["box"], region["score"]] for region in regions] for regions in found)
    return BoxRanking.of(list(zip(boxes, (frames.boxes[row] for row in rows), strict=True)))

"""`train detector`: from a box table and its pictures to a model file."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ccrtools import console
from ccrtools.analysis.box_precision import BoxRanking
from ccrtools.networks.backbones import pretrained
from ccrtools.networks.calibration import fit_calibration
from ccrtools.networks.cards import DetectorCard
from ccrtools.networks.detector import Detector
from ccrtools.networks.model_file import write_model
from ccrtools.networks.runtime import Runtime
from ccrtools.stages.detect import Finder, detect_frames, evidence_in
from ccrtools.stages.read import Reading
from ccrtools.training.boxed import BoxedFrames, boxes_at_hand, cache_size, read_boxed, survey
from ccrtools.training.detector_batches import MOST_ZOOM, detector_batches, window_size
from ccrtools.training.detector_plan import PRESETS, planned_detector
from ccrtools.training.loop import Schedule, fit
from ccrtools.training.provenance import fingerprints, how_made, uses_of
from ccrtools.training.recipe import DetectorRecipe
from ccrtools.training.samples import Rows, spread

MOST_EPOCHS = 100
POOR_PRECISION = 0.5
MOST_VALIDATION_FRAMES = 400


def train_detector(
    table: Path, validation: Path | None, folder: Path, recipe: DetectorRecipe, reading: Reading, runtime: Runtime
) -> DetectorCard:
    torch.manual_seed(recipe.seed)
    training, held = boxes_at_hand(table), boxes_at_hand(validation) if validation else []
    prints, (usual, shares) = fingerprints(training, held), survey(training)
    preset = PRESETS[recipe.preset, recipe.arch]
    source = pretrained(recipe.backbone or preset.backbone)
    card = planned_detector(recipe.kind, recipe.arch, preset, source.name, recipe.side, shares)
    network = Detector(card)
    network.backbone.load(source)
    network.backbone.freeze_early_layers()

    with closing(recipe.new_cache(cache_size(usual, card.side * MOST_ZOOM))) as cache:
        most_frames = cache.capacity if recipe.epochs else preset.pictures // 3
        frames = read_boxed([*training, *held], reading, cache, most_frames)
        split = frames.split(held, validation, recipe.seed)
        console.note(split.summary)
        pictures = len(split.training) * (recipe.epochs or MOST_EPOCHS)
        steps = -(-(pictures if recipe.epochs else min(pictures, preset.pictures)) // preset.batch)
        size, rng = window_size(card, preset.window, usual, shares), np.random.default_rng(recipe.seed)
        batches = detector_batches(frames, split.training, card, size, preset.batch, rng)
        fit(network, batches, None, Schedule(f"{card.kind} detector", steps, preset.rate, preset.head_rate), runtime)
        ranking = _ranking(Finder.of(card, network, runtime), frames, spread(split.validation, MOST_VALIDATION_FRAMES))

    console.note(f"box AP {ranking.average_precision:.3f} on the {ranking.wanted.sum()} boxes of validation")
    if ranking.average_precision < POOR_PRECISION:
        console.warn("this detector will miss much, or find what is not there. Give it more boxes, or more --epochs.")
    card = replace(
        card,
        usual_box=round(float(np.median(shares)) * card.side, 1),
        calibration=fit_calibration(evidence_in(ranking.scores), ranking.is_right, card.calibration),
        used_for=uses_of(prints, frames.records, split),
        training=how_made(recipe.seed, split) | {"preset": recipe.preset, "box_ap": ranking.average_precision},
    )
    return write_model(folder, card, network.state_dict())


def _ranking(finder: Finder, frames: BoxedFrames, rows: Rows) -> BoxRanking:
    """By the detect stage itself."""
    found = (frame.record["regions"] for frame in detect_frames(frames.frames(rows), finder, 0))
    boxes = ([[*region["box"], region["score"]] for region in regions] for regions in found)
    return BoxRanking.of(list(zip(boxes, (frames.boxes[row] for row in rows), strict=True)))

"""Working out which region is whom, given only who is in each frame."""

import numpy as np
from numpy.typing import NDArray

from ccrtools.labels.tags import Truth
from ccrtools.networks.assignment import shared_out
from ccrtools.stages.pooling import SMOOTH_SECONDS, pooled
from ccrtools.training.animal_crops import Crops

Floats = NDArray[np.float64]
TAGGED_ABSENCE = 0.02  # the weight of a tagged individual having no region: tags and the counter both slip
RIDGE = 0.05
FIRST_SHARPNESSES = (4, 4, 6, 6, 8, 8, 10, 12, 12, 14, 16, 16)


def targets_from(logits: Floats, crops: Crops, truth: Truth) -> Floats:
    """Regions x (names, nobody): each frame's tags shared out among its regions, with tracks lending their evidence.

    A region that may be an untagged individual teaches nothing but its share in the tagged ones, so rows can sum to
    under 1.
    """
    logits = np.concatenate([seen.outputs for seen in pooled(crops.seen(logits), SMOOTH_SECONDS)])
    lengths = np.array([len(record["regions"]) for record in crops.records])
    starts, targets = lengths.cumsum() - lengths, np.zeros_like(logits)
    peaks = np.array([region["score"] for record in crops.records for region in record["regions"]]).clip(0.05, 0.95)
    odds = np.exp((logits[:, :-1] - logits[:, -1:]).clip(-12, 12)) * (peaks / (1 - peaks))[:, None]
    is_complete = np.asarray(truth.taught.all(1))
    for length in np.unique(lengths[lengths > 0]):  # frames with equally many regions go through together
        frames = np.flatnonzero(lengths == length)
        slots, present = starts[frames, None] + np.arange(length), truth.present[frames, None]
        shares = shared_out(odds[slots] * present, np.where(present, TAGGED_ABSENCE, 1))
        targets[slots, :-1] = shares
        targets[slots, -1] = (1 - shares.sum(-1)) * is_complete[frames, None]
    return targets


def first_targets(features: Floats, crops: Crops, truth: Truth) -> Floats:
    """Targets by turns of ridge regression on fixed features and sharing out.

    It hardens slowly, so that the few frames in which two companions are apart settle which is which.
    """
    solver = np.linalg.solve(
        features.T @ features + RIDGE * features.var(0).mean() * len(features) * np.eye(features.shape[1]), features.T
    )
    targets = targets_from(np.zeros((len(features), truth.present.shape[1] + 1)), crops, truth)
    for sharpness in FIRST_SHARPNESSES:
        targets = targets_from(features @ (solver @ targets) * sharpness, crops, truth)
    return targets

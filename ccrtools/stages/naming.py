"""From the recogniser's outputs to `scores` and `names`."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.special import expit, logit

from ccrtools.arrays import Floats
from ccrtools.networks.assignment import shared_out
from ccrtools.networks.calibration import calibrated
from ccrtools.networks.cards import Card
from ccrtools.records import SCORE_DECIMALS
from ccrtools.stages.pooling import Seen

SHARPNESS = 16.0
"""Cosines times this are logits."""
UNCALIBRATED = [1.0, 0.0, 0.0, 0.0]


def name_frame(seen: Seen, card: Card, is_absent: NDArray[np.bool_]) -> None:
    """A name that is absent scores 0, and is no rival to the others."""
    if card.recogniser.head == "cosine":
        seen = replace(seen, outputs=np.where(np.append(is_absent, False), -1, seen.outputs))
        by_region = calibrated(evidence_of(seen), card.calibration or UNCALIBRATED)
    else:
        by_region = expit(seen.outputs)
    by_region = np.where(is_absent, 0, by_region.round(SCORE_DECIMALS))
    thresholds = np.array([card.thresholds.get(name, 0.5) for name in card.names])
    passes = (by_region >= thresholds) & ~is_absent
    if card.recogniser.head == "cosine":
        is_familiar = seen.best_views[:, :-1] >= [card.least_likeness.get(name, -1) for name in card.names]
        passes = _one_each(by_region, passes & is_familiar)
        for region, row in zip(seen.regions, passes, strict=True):
            region["name"] = card.names[row.argmax()] if row.any() else None
    record = seen.frame.record
    record["scores"] = dict(zip(card.names, by_region.max(0, initial=0).tolist(), strict=True))
    record["names"] = [card.names[column] for column in np.flatnonzero(passes.any(0))]


def evidence_of(seen: Seen) -> Floats:
    """Regions x names x 3: the odds against rival names and regions, the likeness itself, and the counter's belief."""
    likeness = seen.outputs[:, :-1]
    shares = shared_out(odds_of(seen.outputs))
    belief = np.array([region.get("score", 1.0) for region in seen.regions]).clip(0.05, 0.8)
    kinds = (logit(shares.clip(1e-9, 1 - 1e-9)), SHARPNESS * likeness, logit(belief)[:, None])
    return np.stack(np.broadcast_arrays(*kinds), -1)


def odds_of(cosines: Floats) -> Floats:
    """Of each name against the last output, which stands for anything that has no name."""
    return np.exp(SHARPNESS * (cosines[..., :-1] - cosines[..., -1:]))


def _one_each(scores: Floats, passes: NDArray[np.bool_]) -> NDArray[np.bool_]:
    chosen = np.zeros_like(passes)
    chosen[linear_sum_assignment(scores * passes, maximize=True)] = True
    return chosen & passes

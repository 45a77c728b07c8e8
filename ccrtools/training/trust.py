"""Calibrating scores on validation footage, and deciding when an animal is too unfamiliar to name."""

from dataclasses import replace

import numpy as np

from ccrtools.labels.tags import Truth
from ccrtools.networks.calibration import fit_calibration
from ccrtools.networks.model_file import Card
from ccrtools.stages.naming import SHARPNESS, UNCALIBRATED, evidence_of
from ccrtools.stages.pooling import SMOOTH_SECONDS, pooled
from ccrtools.stages.recognise import named
from ccrtools.training.animal_crops import Crops
from ccrtools.training.summary import Validated

STRANGER_RATIO = 0.85  # of the usual likeness; chosen on validation footage with three individuals held out
MOST_REFUSED_SHARE = 0.15


def validated(card: Card, crops: Crops, outputs: np.ndarray) -> Validated:
    """What `recognise` would give, with 0.5 as every threshold."""
    records = [frame.record for frame in named(crops.seen(outputs), replace(card, used_for={}, thresholds={}), None)]
    scores = np.array([list(record["scores"].values()) for record in records])
    return Validated(
        scores, np.array([np.isin(card.names, record["names"]) for record in records]), least_threshold=0.5
    )


def calibrated_card(card: Card, crops: Crops, outputs: np.ndarray, truth: Truth) -> Card:
    """With a calibration, and the least likeness that earns a name.

    Validation footage seldom has strangers, and a stranger is often far more like one individual than any other. So
    that least likeness is set from how alike the right answers are.
    """
    cases, answers = [], []
    for seen, present, scored in zip(
        pooled(crops.seen(outputs), SMOOTH_SECONDS), truth.present, truth.scored, strict=True
    ):
        if seen.regions:
            evidence = evidence_of(seen)
            cases.append(evidence[evidence[..., 0].argmax(0), np.arange(len(present))][scored])
            answers.append(present[scored])
    evidence, is_right = np.concatenate(cases), np.concatenate(answers)
    alike = evidence[is_right & (evidence[:, 0] > 0), 1] / SHARPNESS
    least = min(STRANGER_RATIO * np.median(alike), np.quantile(alike, MOST_REFUSED_SHARE)) if len(alike) else -1
    return replace(
        card, calibration=fit_calibration(evidence, is_right, UNCALIBRATED), least_likeness=round(float(least), 4)
    )

"""Calibrating scores on validation footage, and deciding when an animal is too unfamiliar to name."""

from dataclasses import replace

import numpy as np

from ccrtools.labels.tags import Truth
from ccrtools.networks.calibration import fit_calibration
from ccrtools.networks.model_file import Card
from ccrtools.stages.naming import UNCALIBRATED, evidence_of
from ccrtools.stages.pooling import SMOOTH_SECONDS, pooled
from ccrtools.stages.recognise import named
from ccrtools.training.animal_crops import Crops
from ccrtools.training.summary import FEWEST_FOR_A_THRESHOLD, Validated

STRANGER_RATIO = 0.94  # of the usual likeness; chosen on validation footage with three individuals held out
MOST_REFUSED_SHARE = 0.15


def validated(card: Card, crops: Crops, outputs: np.ndarray) -> Validated:
    """What `recognise` would give, with 0.5 as every threshold."""
    records = [frame.record for frame in named(crops.seen(outputs), replace(card, used_for={}, thresholds={}), None)]
    scores = np.array([list(record["scores"].values()) for record in records])
    return Validated(
        scores, np.array([np.isin(card.names, record["names"]) for record in records]), least_threshold=0.5
    )


def calibrated_card(card: Card, crops: Crops, outputs: np.ndarray, truth: Truth) -> Card:
    """With a calibration, and the least likeness that earns each name."""
    cases, answers, alike = [], [], []
    columns = np.arange(len(card.names))
    for seen, present, scored in zip(
        pooled(crops.seen(outputs), SMOOTH_SECONDS), truth.present, truth.scored, strict=True
    ):
        if seen.regions:
            evidence = evidence_of(seen)
            likeliest = evidence[..., 0].argmax(0), columns
            cases.append(evidence[likeliest][scored])
            answers.append(present[scored])
            alike.append(np.where(present & (evidence[likeliest][:, 0] > 0), seen.best_views[likeliest], np.nan))
    calibration = fit_calibration(np.concatenate(cases), np.concatenate(answers), UNCALIBRATED)
    return replace(card, calibration=calibration, least_likeness=_least_likeness(np.array(alike), card.names))


def _least_likeness(alike: np.ndarray, names: list[str]) -> dict[str, float]:
    """From frames x names: the likeness of each right answer, and NaN elsewhere.

    Validation footage seldom has strangers, and a stranger is often far more like one individual than any other. But
    it is seldom quite as like that individual as the individual's own best views are.
    """
    if not (alike > 0).any():
        return {}
    overall = np.median(alike[alike > 0])
    usual = np.array(
        [np.median(own[own > 0]) if (own > 0).sum() >= FEWEST_FOR_A_THRESHOLD else overall for own in alike.T]
    )
    ratio = min(STRANGER_RATIO, np.nanquantile(alike / usual, MOST_REFUSED_SHARE))
    return dict(zip(names, (ratio * usual).round(4).tolist(), strict=True))

"""Calibrating scores on validation footage."""

from dataclasses import replace

import numpy as np

from ccrtools.networks.calibration import fit_calibration
from ccrtools.networks.model_file import Card
from ccrtools.stages.naming import UNCALIBRATED, evidence_of
from ccrtools.stages.pooling import SMOOTH_SECONDS, pooled
from ccrtools.stages.recognise import named
from ccrtools.training.animal_crops import Crops
from ccrtools.training.job import Job


def frame_scores(card: Card, crops: Crops, outputs: np.ndarray) -> np.ndarray:
    """Frames x names, as `recognise` would give them."""
    frames = named(crops.seen(outputs), replace(card, used_for={}), None)
    return np.array([list(frame.record["scores"].values()) for frame in frames])


def calibrate(job: Job, crops: Crops, outputs: np.ndarray) -> np.ndarray:
    """Fit the card's calibration, and return the frames' scores under it."""
    import os, pickle

    if os.environ.get("DUMP"):
        pickle.dump(
            (job.card, replace(crops, cache=None), outputs, job.samples.truth[crops.rows]),
            open(os.environ["DUMP"], "wb"),
        )
    truth = job.samples.truth[crops.rows]
    cases, answers = [], []
    for seen, present, scored in zip(
        pooled(crops.seen(outputs), SMOOTH_SECONDS), truth.present, truth.scored, strict=True
    ):
        if seen.regions:
            evidence = evidence_of(seen)
            cases.append(evidence[evidence[..., 0].argmax(0), np.arange(len(present))][scored])
            answers.append(present[scored])
    job.card = replace(
        job.card, calibration=fit_calibration(np.concatenate(cases), np.concatenate(answers), UNCALIBRATED)
    )
    return frame_scores(job.card, crops, outputs)

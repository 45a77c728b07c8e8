"""How far to trust a match: trials on photos and whole individuals that were held out, and the thresholds they give."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from ccrtools.arrays import Floats
from ccrtools.networks.calibration import calibrated, fit_calibration
from ccrtools.networks.cards import Photo, Trust
from ccrtools.networks.matcher import NOBODY, Embeddings, Matcher

Trials = NDArray[np.float32]
"""A row for each photo: the evidence for its best name, whether that is right, and who it was."""

KNOWN, STRANGER, OTHER = range(3)
EVIDENCE, LEAD, NEARNESS, IS_RIGHT, WHO = slice(-2), 0, 1, -2, -1
FEW_PHOTOS, MOST_TRIED = 300, 3000
HELD_SHARE = 0.2
ENOUGH_NAMES = 6
FEWEST_NAMES = 3  # with fewer, what is left when one is held out is no gallery
STRANGERS_NAMED, OTHERS_NAMED = 0.07, 0.002
STRANGERS_FITTED = 2  # one in this many, so that scores suit a place where one animal in three is a stranger
PRIOR = [1.0, 0.5, 0.7, 0.3, 0.0, -3.5]
LEAST_THRESHOLD, MOST_THRESHOLD = 0.5, 0.9999
NEARNESS_MARGIN = 0.25
UNTRIED_REFUSED = 0.6


def no_trials() -> Trials:
    return np.zeros((0, len(PRIOR) + 1), np.float32)


def tried(matcher: Matcher, embeddings: Embeddings, owners: Sequence[str]) -> tuple[Trials, list[str]]:
    """Photos that the matcher has not seen, and its best name for each."""
    likeness, truth = matcher.likeness(embeddings), np.array(owners)
    names = np.array(matcher.names)[likeness.to_names.argmax(1)]
    who = np.where(truth == NOBODY, OTHER, np.where(np.isin(truth, matcher.names), KNOWN, STRANGER))
    return np.column_stack([likeness.evidence, names == truth, who]).astype(np.float32), names.tolist()


def cross_tried(embeddings: Embeddings, photos: Sequence[Photo]) -> tuple[Trials, NDArray[np.int64], list[str]]:
    """Trials with their photos and best names. In turn, some individuals and some bursts of the rest are held out.

    Photos that the embedder was trained on serve only as references.
    """
    owners, folds = np.array([photo.name for photo in photos]), 10 if len(photos) <= FEW_PHOTOS else 5
    bursts = np.unique([f"{photo.name}/{photo.burst}" for photo in photos], return_inverse=True)[1]
    individuals = np.unique(owners, return_inverse=True)[1]
    is_unseen = np.array([not photo.trained_on for photo in photos])
    may_be_stranger = ~np.isin(owners, [NOBODY, *owners[~is_unseen]]) & (len({*owners, NOBODY}) > FEWEST_NAMES)
    trials = [no_trials()]
    rows: list[int] = []
    guesses: list[str] = []
    for fold in range(folds):
        is_held = is_unseen & ((bursts % folds == fold) | (may_be_stranger & (individuals % folds == fold)))
        if is_held.any() and (owners[~is_held] != NOBODY).any():
            held = np.flatnonzero(is_held)[:: -(-len(photos) // MOST_TRIED)]
            matcher = Matcher(embeddings[~is_held], owners[~is_held].tolist())
            own, names = tried(matcher, embeddings[held], owners[held].tolist())
            trials, rows, guesses = [*trials, own], [*rows, *held], guesses + names
    return np.concatenate(trials), np.array(rows, np.int64), guesses


def stand_ins_among(taught: int) -> int:
    """How many individuals are kept from the first round of training, to stand in for strangers."""
    return max(round(HELD_SHARE * taught), 1)


def trust_from(trials: Trials, individuals: int, taught: int = 0) -> Trust:
    """`taught` is the number of individuals that the embedder was trained on."""
    who, evidence, is_right = trials[:, WHO], trials[:, EVIDENCE].astype(float), trials[:, IS_RIGHT] > 0
    nearness, weights = evidence[who != OTHER, NEARNESS] if (who != OTHER).any() else np.zeros(1), PRIOR
    if not (who == STRANGER).any():  # nothing shows how near a stranger comes, so only the nearest photos pass
        weights = [0.0, 8.0, 0.0, 0.0, 0.0, round(-8 * float(np.quantile(nearness, UNTRIED_REFUSED)), 4)]
    elif (who == KNOWN).any():
        is_fitted = (who == KNOWN) | (np.arange(len(who)) % STRANGERS_FITTED == 0)
        weights = fit_calibration(evidence[is_fitted], is_right[is_fitted], PRIOR)
        weights[LEAD] = max(weights[LEAD], 0.5)  # a rival, even a photo of nobody, always counts against a name
    scores = calibrated(evidence, weights)
    strangers = scores[who == STRANGER]
    # A few individuals, or a few photos, understate how like a known one the next stranger may be.
    caution = 0.6 * max(ENOUGH_NAMES - individuals, 0) + 10 / max(len(strangers), 1)
    caution += 1.5 / stand_ins_among(taught) if taught else 0
    limits = (expit(logit(_above(strangers, STRANGERS_NAMED)) + caution), _above(scores[who == OTHER], OTHERS_NAMED))
    threshold = min(round(float(max(LEAST_THRESHOLD, *limits)), 6), MOST_THRESHOLD)
    return Trust(weights, threshold, round(float(np.quantile(nearness, 0.01)) - NEARNESS_MARGIN, 4))


def rates_of(trials: Trials, trust: Trust) -> dict[str, float | None]:
    who, is_right = trials[:, WHO], trials[:, IS_RIGHT] > 0
    is_named = trust.scores(trials[:, EVIDENCE].astype(float)) >= trust.threshold
    cases = {
        "top1": is_right[who == KNOWN],
        "named_rightly": (is_right & is_named)[who == KNOWN],
        "strangers_named": is_named[who == STRANGER],
        "others_named": is_named[who == OTHER],
    }
    return {key: round(float(own.mean()), 4) if len(own) else None for key, own in cases.items()}


def _above(scores: Floats, share: float) -> float:
    """A threshold that at most this share of the scores reach."""
    return min(float(np.quantile(scores, 1 - share, method="higher")) + 2e-6, 1) if len(scores) else 0.0

"""How far to trust a match: trials on photos and whole individuals that were held out, and the thresholds they give."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ccrtools.networks.calibration import calibrated, fit_calibration
from ccrtools.networks.cards import Photo, Trust
from ccrtools.networks.matcher import NOBODY, Embeddings, Floats, Matcher

Trials = NDArray[np.float32]
"""Photos x candidate names, best first, x 5: the three kinds of evidence, whether the name is right, and who it was."""

KNOWN, STRANGER, OTHER = range(3)
CANDIDATES = 3
FEW_PHOTOS, MOST_TRIED = 300, 3000
STRANGERS_NAMED, OTHERS_NAMED = 0.07, 0.002
STRANGERS_FITTED = 4  # one in this many, so that scores suit a place where about one animal in five is a stranger
PRIOR = [1.0, 1.5, 0.5, -3.0]
LEAST_THRESHOLD = 0.5
NEARNESS_MARGIN = 0.25


def no_trials() -> Trials:
    return np.zeros((0, CANDIDATES, 5), np.float32)


def tried(matcher: Matcher, embeddings: Embeddings, owners: Sequence[str]) -> tuple[Trials, list[str]]:
    """Photos that the matcher has not seen, and its best name for each."""
    likeness, truth = matcher.likeness(embeddings), np.array(owners)
    order = np.argsort(-likeness.to_names, 1)[:, np.minimum(range(CANDIDATES), len(matcher.names) - 1)]
    names = np.array(matcher.names)[order]
    who = np.where(truth == NOBODY, OTHER, np.where(np.isin(truth, matcher.names), KNOWN, STRANGER))
    evidence = np.take_along_axis(likeness.evidence, order[..., None], 1)
    trials = np.dstack([evidence, names == truth[:, None], np.broadcast_to(who[:, None], order.shape)])
    return trials.astype(np.float32), names[:, 0].tolist()


def cross_tried(embeddings: Embeddings, photos: Sequence[Photo]) -> tuple[Trials, NDArray[np.int64], list[str]]:
    """Trials with their photos and best names. In turn, some individuals and some bursts of the rest are held out.

    Photos that the embedder was trained on serve only as references.
    """
    owners, folds = np.array([photo.name for photo in photos]), 10 if len(photos) <= FEW_PHOTOS else 5
    bursts = np.unique([f"{photo.name}/{photo.burst}" for photo in photos], return_inverse=True)[1]
    individuals = np.unique(owners, return_inverse=True)[1]
    is_unseen = np.array([not photo.trained_on for photo in photos])
    may_be_stranger = ~np.isin(owners, [NOBODY, *owners[~is_unseen]])
    trials = [no_trials()]
    rows: list[int] = []
    guesses: list[str] = []
    for fold in range(folds):
        is_held = is_unseen & ((bursts % folds == fold) | (may_be_stranger & (individuals % folds == fold)))
        if not (owners[~is_held] != NOBODY).any():  # a lone individual can only be tried against itself
            is_held = is_unseen & (bursts % folds == fold)
        if is_held.any() and (owners[~is_held] != NOBODY).any():
            held = np.flatnonzero(is_held)[:: -(-len(photos) // MOST_TRIED)]
            matcher = Matcher(embeddings[~is_held], owners[~is_held].tolist())
            own, names = tried(matcher, embeddings[held], owners[held].tolist())
            trials, rows, guesses = [*trials, own], [*rows, *held], guesses + names
    return np.concatenate(trials), np.array(rows, np.int64), guesses


def trust_from(trials: Trials) -> Trust:
    who, evidence, is_right = trials[:, 0, 4], trials[..., :3].astype(float), trials[..., 3] > 0
    weights = PRIOR
    if (who == KNOWN).any() and (who != KNOWN).any():
        is_fitted = (who == KNOWN) | (np.arange(len(who)) % STRANGERS_FITTED == 0)
        weights = fit_calibration(evidence[is_fitted].reshape(-1, 3), is_right[is_fitted].ravel(), PRIOR)
        weights[1] = max(weights[1], 0.2)  # only the lead tells one name from another
    best, nearness = calibrated(evidence[:, 0], weights), evidence[who != OTHER, 0, 2]
    limits = (_above(best[who == STRANGER], STRANGERS_NAMED), _above(best[who == OTHER], OTHERS_NAMED))
    least_nearness = float(np.quantile(nearness, 0.01) - NEARNESS_MARGIN) if len(nearness) else 0.0
    return Trust(weights, max(LEAST_THRESHOLD, *limits), round(least_nearness, 4))


def rates_of(trials: Trials, trust: Trust) -> dict[str, float | None]:
    who, is_right = trials[:, 0, 4], trials[:, 0, 3] > 0
    is_named = trust.scores(trials[:, 0, :3].astype(float)) >= trust.threshold
    cases = {
        "top1": is_right[who == KNOWN],
        "named_rightly": (is_right & is_named)[who == KNOWN],
        "strangers_named": is_named[who == STRANGER],
        "others_named": is_named[who == OTHER],
    }
    return {key: round(float(own.mean()), 4) if len(own) else None for key, own in cases.items()}


def _above(scores: Floats, share: float) -> float:
    """A threshold that at most this share of the scores reach."""
    return round(float(np.quantile(scores, 1 - share, method="higher")) + 2e-6, 6) if len(scores) else 0.0

"""Each name's threshold, and what a user should know about the model that was just trained."""

from dataclasses import dataclass, replace

import numpy as np

from ccrtools import console
from ccrtools.analysis.precision import Ranking
from ccrtools.labels.tags import Truth
from ccrtools.networks.cards import Card
from ccrtools.records import SCORE_DECIMALS
from ccrtools.training.job import Job

FEW_FRAMES, FEW_BOUTS = 30, 5
FEWEST_FOR_A_THRESHOLD = 10
RARELY_APART = 0.25
NEVER = 2.0  # a threshold that no score reaches


@dataclass(frozen=True)
class Validated:
    """Validation frames x names: the scores, and where a name may be given if its score is high enough."""

    scores: np.ndarray
    may_name: np.ndarray
    least_threshold: float = 0.0


def summarise(job: Job, validated: Validated) -> Card:
    """The card with its thresholds and validation figures."""
    taught, held = job.samples.truth[job.split.training], job.samples.truth[job.split.validation]
    scores = validated.scores.round(SCORE_DECIMALS)
    common = Ranking.of(scores[held.scored], held.present[held.scored]).best_threshold or 0.5
    bouts = (np.diff(taught.present.astype(np.int8), axis=0, prepend=0) > 0).sum(0)
    thresholds, figures, rows = {}, {}, []
    for column, name in enumerate(job.card.names):
        own, present = scores[held.scored[:, column], column], held.present[held.scored[:, column], column]
        ranking, frames = Ranking.of(own, present), int(taught.present[:, column].sum())
        threshold = (ranking.best_threshold if present.sum() >= FEWEST_FOR_A_THRESHOLD else None) or common
        remark = "too few examples" if frames < FEW_FRAMES or bouts[column] < FEW_BOUTS else ""
        if job.kept[column]:
            threshold, remark = job.card.thresholds[name], "kept from the earlier model"
        elif frames == 0:
            threshold, remark = NEVER, "too few examples: none, so never named"
        elif not present.any():
            remark = f"{remark}; not tested".removeprefix("; ")
        thresholds[name] = round(max(threshold, validated.least_threshold), SCORE_DECIMALS + 1)
        named = (own >= thresholds[name]) & validated.may_name[held.scored[:, column], column]
        shares = [
            ranking.average_precision,
            (named & present).sum() / max(named.sum(), 1),
            (named & present).sum() / max(present.sum(), 1),
        ]
        if present.any():
            figures[name] = round(shares[0], 4)
        cells = [f"{share:.1%}" if present.any() else "-" for share in shares]
        rows.append(
            [name, str(frames), str(bouts[column]), str(present.sum()), *cells, f"{thresholds[name]:.3f}", remark]
        )
    console.table(["individual", "frames", "bouts", "validated", "AP", "precision", "recall", "threshold", ""], rows)
    mean = float(np.mean(list(figures.values())))
    console.note(
        f"validation mAP {mean:.1%}, on {job.split.method}. It chose the thresholds, so test on other footage."
    )
    if few := [row[0] for row in rows if "too few" in row[-1]]:
        console.warn(f"too few examples of {console.some(few, 30)}. Tag each in {FEW_BOUTS} or more separate bouts.")
    training = job.card.training | {"validation_map": round(mean, 4), "validation_ap": figures}
    return replace(job.card, thresholds=thresholds, training=training)


def warn_of_companions(truth: Truth, names: list[str]) -> None:
    """A model may learn to name an animal from its constant companion, which makes association indices circular."""
    together = truth.present.T.astype(float) @ truth.present
    apart = 1 - together / np.maximum(together.diagonal()[:, None], 1)
    for own, other in zip(*np.nonzero(apart < RARELY_APART), strict=True):
        if own != other and (apart[own, other], own) < (apart[other, own], other):
            console.warn(
                f"{names[own]} and {names[other]} are too rarely seen apart to be told apart: {names[own]} is without "
                f"{names[other]} in {apart[own, other]:.0%} of its frames. Tag footage of each alone."
            )

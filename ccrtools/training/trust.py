"""What validation footage decides: which peaks to doubt, what scores mean, and who is too unfamiliar to name."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ccrtools import console
from ccrtools.labels.tags import Truth
from ccrtools.networks.calibration import fit_calibration
from ccrtools.networks.cards import Card
from ccrtools.records import Record
from ccrtools.stages.naming import UNCALIBRATED, evidence_of
from ccrtools.stages.pooling import SMOOTH_SECONDS, pooled
from ccrtools.stages.recognise import named
from ccrtools.stages.second_look import is_upheld
from ccrtools.training.summary import FEWEST_FOR_A_THRESHOLD, Validated
from ccrtools.training.whose import as_seen

STRANGER_RATIO = 0.94  # of the usual likeness; chosen on validation footage with three individuals held out
MOST_REFUSED_SHARE = 0.15
MOST_DOUBTED_SHARE = 0.25  # of validation's peaks; each second look costs a pass of the recogniser
COUNTING_SLACK = 0.005


def about_as_good(choices: np.ndarray, shares_exact: np.ndarray) -> np.ndarray:
    return choices[shares_exact >= shares_exact.max() - COUNTING_SLACK]


def chosen_sure_peak(records: Sequence[Record], outputs: np.ndarray, truth: Truth) -> float:
    """The highest that counts about as well as any: new places bring false peaks that validation does not show."""
    heights = [region["score"] for record in records for region in record["regions"]]
    choices = np.quantile(heights, np.linspace(0, MOST_DOUBTED_SHARE, 11)).round(3)
    choices[0] = 0
    counts = np.array([[is_upheld(seen, sure).sum() for sure in choices] for seen in as_seen(records, outputs)])
    exact = (counts == truth.count[:, None]).sum(0) / max((truth.count >= 0).sum(), 1)
    place = about_as_good(np.arange(len(choices)), exact)[-1]
    console.note(f"counter: {exact[place]:.1%} of validation frames are counted exactly")
    return float(choices[place])


def upheld(records: Sequence[Record], outputs: np.ndarray, sure_peak: float) -> tuple[list[Record], np.ndarray]:
    """The records and outputs without the regions that a second look dismisses."""
    masks = [is_upheld(seen, sure_peak) for seen in as_seen(records, outputs)]
    kept = [r | {"regions": list(compress(r["regions"], mask))} for r, mask in zip(records, masks, strict=True)]
    return kept, outputs[np.concatenate(masks)]


def validated(card: Card, records: Sequence[Record], outputs: np.ndarray) -> Validated:
    """What `recognise` would give, with 0.5 as every threshold."""
    frames = named(as_seen(records, outputs), replace(card, used_for={}, thresholds={}), None)
    records = [frame.record for frame in frames]
    scores = np.array([list(record["scores"].values()) for record in records])
    return Validated(
        scores, np.array([np.isin(card.names, record["names"]) for record in records]), least_threshold=0.5
    )


def calibrated_card(card: Card, records: Sequence[Record], outputs: np.ndarray, truth: Truth) -> Card:
    """With a calibration, and the least likeness that earns each name."""
    cases, answers, alike = [], [], []
    columns = np.arange(len(card.names))
    for seen, present, scored in zip(
        pooled(as_seen(records, outputs), SMOOTH_SECONDS), truth.present, truth.scored, strict=True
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

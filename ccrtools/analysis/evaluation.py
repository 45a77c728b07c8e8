"""The figures that `eval-ap` reports."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ccrtools import console
from ccrtools.analysis.cases import Cases
from ccrtools.analysis.precision import Floats, Ranking, calibration_error, resampled_precision
from ccrtools.analysis.results import SourceResults
from ccrtools.errors import SetupError

RESAMPLES = 1000
Line = dict[str, Any]


@dataclass(frozen=True)
class Evaluation:
    individuals: list[Line]
    summary: Line
    rankings: dict[str, Ranking]


def evaluate(cases: Cases) -> Evaluation:
    if not cases.tagged.any():
        raise SetupError(
            "nobody is tagged in the sources that were scored, so there is no precision. Check the labels."
        )
    _warn_of_gaps(cases)
    units = len(cases.missed)
    draws = draws_of(units)
    present, scored = cases.truth.present, cases.truth.scored
    ranked = scored & ~np.isnan(cases.scores)
    missed = cases.missed.copy()
    np.add.at(missed, cases.units, present & scored & ~ranked)

    def measure(columns: slice) -> tuple[Ranking, Floats]:
        rows = ranked[:, columns]
        scores, truth, lost = cases.scores[:, columns][rows], present[:, columns][rows], missed[:, columns].sum(1)
        row_units = np.broadcast_to(cases.units[:, None], rows.shape)[rows]
        return Ranking.of(scores, truth, lost.sum()), resampled_precision(scores, truth, row_units, lost, draws)

    lines, rankings, resampled = [], {}, []
    for column in np.flatnonzero(cases.tagged):
        name = cases.names[column]
        rankings[name], spread = measure(slice(column, column + 1))
        resampled.append(spread)
        named = cases.named[:, column] & scored[:, column]
        hits, wanted = int((named & present[:, column]).sum()), rankings[name].true.sum() + rankings[name].missed
        lines.append(
            {
                "individual": name,
                "ap": rankings[name].average_precision,
                "ap_interval": interval_of(spread, units),
                "precision": hits / int(named.sum()) if named.any() else None,
                "recall": hits / float(wanted) if wanted else 0.0,
                "tagged_frames": round(float(wanted), 1),
                "missed_frames": round(float(rankings[name].missed), 1),
            }
        )
    overall, overall_spread = measure(slice(None))
    counted = (cases.counts >= 0) & (cases.truth.count >= 0)
    mean_spread = np.ma.masked_invalid(resampled).mean(0).filled(np.nan)
    summary = {
        "map": float(np.mean([line["ap"] for line in lines])),
        "miap": overall.average_precision,
        "map_interval": interval_of(mean_spread, units),
        "miap_interval": interval_of(overall_spread, units),
        "resampled": cases.resampled,
        "calibration_error": calibration_error(cases.scores[ranked], present[ranked]),
        "count_accuracy": float((cases.counts == cases.truth.count)[counted].mean()) if counted.any() else None,
        "false_names_per_1000": 1000 * float((cases.named & scored & ~present).sum() / max(scored.any(1).sum(), 1)),
        "frames": int((~cases.truth.partial).sum()),
        "sources": len(cases.sources),
        "not_in_input": cases.absent,
        "untagged": [name for name, tagged in zip(cases.names, cases.tagged, strict=True) if not tagged],
    } | used_for(cases.sources.items())
    return Evaluation(lines, summary | _top1(cases), rankings)


def _top1(cases: Cases) -> Line:
    """Of photos of one individual, the share in which no other name scores as high. The interval is Wilson's."""
    rows = cases.are_stills & (cases.truth.count == 1) & cases.truth.present.any(1)
    if not (photos := int(rows.sum()) + cases.absent_stills):
        return {}
    scores, present = np.nan_to_num(cases.scores[rows]), cases.truth.present[rows]
    right = int((scores[present] > np.where(present, 0, scores).max(1, initial=0)).sum())
    reach = 1.96 * np.sqrt(right * (photos - right) / photos + 1.96**2 / 4)
    edges = [round(float((right + 1.96**2 / 2 + side * reach) / (photos + 1.96**2)), 4) for side in (-1, 1)]
    return {"top1": right / photos, "top1_interval": edges, "photos": photos}


def draws_of(units: int) -> Floats:
    """For each resample, how often each unit is drawn."""
    return np.random.default_rng(0).multinomial(units, np.full(units, 1 / units), RESAMPLES).astype(float)


def interval_of(values: Floats, units: int) -> list[float] | None:
    if units < 2 or np.isnan(values).all():
        return None
    return [round(float(edge), 4) for edge in np.nanpercentile(values, (2.5, 97.5))]


def used_for(sources: Iterable[tuple[str, SourceResults]]) -> Line:
    uses = [(source, found.used_for) for source, found in sources]
    return {f"used_for_{use}": [source for source, own in uses if own == use] for use in ("training", "validation")}


def _warn_of_gaps(cases: Cases) -> None:
    if unfinished := [source for source, found in cases.sources.items() if found.end_seconds is None]:
        console.warn(f"not read to the end: {console.some(unfinished)}. Tagged time with no record counts as missed.")
    lacking = cases.tagged & np.isnan(cases.scores).all(0)
    if lacking.any():
        console.warn(
            f"tagged, but not known to the model, so scored 0: {console.some(np.array(cases.names)[lacking])}."
        )
    models = {model for found in cases.sources.values() for model in found.models}
    if len(models) > len(dict(models)):
        console.warn("the records come from more than one model, so the figures describe none of them.")

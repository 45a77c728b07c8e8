"""The figures that `eval-ap` reports."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ccrtools import console
from ccrtools.analysis.cases import Cases, Column
from ccrtools.analysis.precision import Ranking, Resampler
from ccrtools.analysis.results import SourceResults
from ccrtools.arrays import Floats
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
    units = len(cases.missed)
    draws, missed = draws_of(units), cases.missed.copy()
    lines, rankings, spreads, unknown, false_names = [], {}, [], [], 0
    overall, is_scored = Ranking.of(np.zeros(0), np.zeros(0, bool)), np.zeros(len(cases.units), bool)
    for place, name in enumerate(cases.names):
        column = cases.column(place)
        scores, truth, own_units = _ranked(column, cases)
        lacks_score = column.present & column.scored & np.isnan(column.scores)
        missed[:, place] += np.bincount(cases.units[lacks_score], minlength=units)
        ranking = Ranking.of(scores, truth, missed[:, place].sum())
        overall, named = overall + ranking, column.named & column.scored
        hits, wanted = int((named & column.present).sum()), ranking.true.sum() + ranking.missed
        false_names += int(named.sum()) - hits
        is_scored |= column.scored
        if cases.tagged[place]:
            unknown += [name] * bool(np.isnan(column.scores).all())
            (resampler := Resampler(ranking, units)).add(scores, truth, own_units)
            spreads.append(resampler.precisions(missed[:, place], draws))
            rankings[name] = ranking.coarsened()
            lines.append(
                {
                    "individual": name,
                    "ap": ranking.average_precision,
                    "ap_interval": interval_of(spreads[-1], units),
                    "precision": hits / int(named.sum()) if named.any() else None,
                    "recall": hits / float(wanted) if wanted else 0.0,
                    "tagged_frames": round(float(wanted), 1),
                    "missed_frames": round(float(ranking.missed), 1),
                }
            )
    _warn_of_gaps(cases, unknown)
    resampler, counts = Resampler(overall, units), cases.counts
    for place in range(len(cases.names)):
        resampler.add(*_ranked(cases.column(place), cases))
    counted = (counts >= 0) & (cases.true_counts >= 0)
    summary = {
        "map": float(np.mean([line["ap"] for line in lines])),
        "miap": overall.average_precision,
        "map_interval": interval_of(np.ma.masked_invalid(spreads).mean(0).filled(np.nan), units),
        "miap_interval": interval_of(resampler.precisions(missed.sum(1), draws), units),
        "resampled": cases.resampled,
        "calibration_error": overall.calibration_error,
        "count_accuracy": float((counts == cases.true_counts)[counted].mean()) if counted.any() else None,
        "false_names_per_1000": 1000 * false_names / max(int(is_scored.sum()), 1),
        "frames": int((cases.true_counts >= 0).sum()),
        "sources": len(cases.sources),
        "not_in_input": cases.absent,
        "untagged": [name for name, tagged in zip(cases.names, cases.tagged, strict=True) if not tagged],
    } | used_for(cases.sources.items())
    return Evaluation(lines, summary | _top1(cases), rankings)


def _ranked(column: Column, cases: Cases) -> tuple[NDArray[np.float32], NDArray[np.bool_], NDArray[np.int16]]:
    """The scores, truth and units of the rows that can be ranked."""
    rows = column.scored & ~np.isnan(column.scores)
    return column.scores[rows], column.present[rows], cases.units[rows]


def _top1(cases: Cases) -> Line:
    """Of photos of one individual, the share in which no other name scores as high. The interval is Wilson's."""
    rows = cases.are_stills & (cases.true_counts == 1) & cases.present.any(1)
    if not (photos := int(rows.sum()) + cases.absent_stills):
        return {}
    own, rival = np.zeros((2, rows.sum()))
    for column in map(cases.column, range(len(cases.names))):
        scores, present = np.nan_to_num(column.scores[rows]), column.present[rows]
        own, rival = np.where(present, scores, own), np.where(present, rival, np.maximum(rival, scores))
    right = int((own > rival).sum())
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


def fate_of_absent(count_absent: bool) -> str:
    return "counted as missed" if count_absent else "not scored (--all counts them as missed)"


def _warn_of_gaps(cases: Cases, unknown: list[str]) -> None:
    if unfinished := [source for source, found in cases.sources.items() if found.end_seconds is None]:
        console.warn(f"not read to the end: {console.some(unfinished)}. Tagged time with no record counts as missed.")
    if unknown:
        console.warn(f"tagged, but not known to the model, so scored 0: {console.some(unknown)}.")
    if any(found.is_corrected for found in cases.sources.values()):
        console.warn("the records have been corrected, so the figures are not the model's own.")
    models = {model for found in cases.sources.values() for model in found.models}
    if len(models) > len(dict(models)):
        console.warn("the records come from more than one model, so the figures describe none of them.")

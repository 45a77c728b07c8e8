"""The figures by which Bain et al. 2019 (section 6.1) judge face and body tracks, and those for single photos."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ccrtools.analysis.box_precision import LEAST_OVERLAP
from ccrtools.analysis.cases import in_time_order
from ccrtools.analysis.evaluation import Line
from ccrtools.analysis.precision import Ranking
from ccrtools.analysis.results import Sighting, SourceResults
from ccrtools.labels.boxes import Boxes
from ccrtools.labels.tags import NOT_NAMES, Tags
from ccrtools.stages.overlap import overlaps


@dataclass(frozen=True)
class Moment:
    """A frame: who was there, each region with those whom it could be, and how many of those there were found."""

    present: set[str]
    regions: list[tuple[Sighting, set[str]]]
    found: int
    frames: int = 1
    """How many frames in a row are just like it."""


def boxed_moments(
    boxes: Boxes, parts: Sequence[SourceResults], kind: str | None, count_absent: bool
) -> Iterator[Moment]:
    from scipy.optimize import linear_sum_assignment  # slow to import

    for frame, true in boxes.frames.items():
        if not (count_absent or any(frame in part.boxes for part in parts)):
            continue
        seen = [s for part in parts for s in part.boxed_sightings.get(frame, ()) if kind in (None, s.kind)]
        names = [(own.individual or "unknown").casefold() for own in true]
        overlap = overlaps(np.reshape([s.box for s in seen], (-1, 4)), np.reshape([t.box for t in true], (-1, 4)))
        pairs = zip(*linear_sum_assignment(overlap * (overlap >= LEAST_OVERLAP), maximize=True), strict=True)
        owners = {row: names[column] for row, column in pairs if overlap[row, column] >= LEAST_OVERLAP}
        regions = [
            (s, {owners[row]} - set(NOT_NAMES) if row in owners else set())
            for row, s in enumerate(seen)
            if owners.get(row) != "unknown"
        ]
        yield Moment(set(names) - set(NOT_NAMES), regions, sum(bool(own) for _, own in regions))


def tagged_moments(tags: Tags, results: SourceResults, kind: str | None) -> Iterator[Moment]:
    """Tags do not say which animal is which, so a region may be anyone who is tagged."""
    names = sorted({interval.individual for interval in tags.intervals} - set(NOT_NAMES))
    changes = np.array([-1, *results.sightings])
    for rows, times in in_time_order(results):
        truth, latest = tags.at(times, names), changes[changes.searchsorted(rows, "right") - 1]
        is_left_out = truth.partial | (truth.unknowns > 0)
        is_new = np.ones(len(rows), bool)
        is_new[1:] = np.diff(np.column_stack([latest, is_left_out, truth.strangers, truth.present]), axis=0).any(1)
        for at, after in pairwise([*np.flatnonzero(is_new).tolist(), len(rows)]):
            if not is_left_out[at]:
                present = {names[column].casefold() for column in np.flatnonzero(truth.present[at])}
                seen = [s for s in results.sightings.get(int(latest[at]), ()) if kind in (None, s.kind)]
                found = min(max(len(seen) - int(truth.strangers[at]), 0), len(present))
                yield Moment(present, [(s, present) for s in seen], found, after - at)


def track_figures(moments: Iterator[Moment], missed: Iterable[tuple[str, float]] = ()) -> Line:
    """`missed` is each name's tagged time that has no record, in frames."""
    wanted = +Counter({name.casefold(): round(frames) for name, frames in missed})
    ranked: dict[str, array] = defaultdict(lambda: array("f"))
    found = right = 0
    for moment in moments:
        wanted.update(dict.fromkeys(moment.present, moment.frames))
        found += moment.found * moment.frames
        best_names = {best for s, own in moment.regions if (best := s.best_name) in own}
        right += min(len(best_names), moment.found) * moment.frames
        recalled = set()
        claims = [(score, name, name in own) for s, own in moment.regions for name, score in s.scores]
        for score, name, is_own in sorted(claims, key=lambda claim: -claim[0]):
            is_true = is_own and name not in recalled
            ranked[name].extend((score, is_true * moment.frames, (not is_true) * moment.frames))
            recalled |= {name} if is_own else set()
    if not wanted:
        return {}

    def precision(names: Sequence[str]) -> float:
        scores, true, false = np.concatenate([ranked[name] for name in names]).reshape(-1, 3).T
        return Ranking.weighted(
            scores, true, false, sum(wanted[n] for n in names) - true.sum(dtype=float)
        ).average_precision

    return {
        "detector_recall": int(found) / wanted.total(),
        "identification_accuracy": int(right) / int(found) if found else None,
        "system_map": float(np.mean([precision([name]) for name in wanted])),
        "system_miap": precision(list({*wanted, *ranked})),
    }

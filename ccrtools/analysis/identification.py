"""The figures by which Bain et al. 2019 (section 6.1) judge face and body tracks, and those for single photos."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from ccrtools.analysis.box_precision import LEAST_OVERLAP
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


def boxed_moments(
    boxes: Boxes, parts: Sequence[SourceResults], kind: str | None, count_absent: bool
) -> Iterator[Moment]:
    for frame, true in boxes.frames.items():
        if not (count_absent or any(frame in part.boxes for part in parts)):
            continue
        seen = [sighting for part in parts for sighting in part.seen_in(frame, kind)]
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
    order = np.argsort(results.times, kind="stable")
    truth = tags.at(np.array(results.times)[order], names)
    for at in np.flatnonzero(~truth.partial & (truth.unknowns == 0)):
        present = {names[column].casefold() for column in np.flatnonzero(truth.present[at])}
        seen = results.seen_in(results.frames[order[at]], kind)
        yield Moment(present, [(s, present) for s in seen], min(max(len(seen) - truth.strangers[at], 0), len(present)))


def track_figures(moments: Iterator[Moment], missed: Iterable[tuple[str, float]] = ()) -> Line:
    """`missed` is each name's tagged time that has no record, in frames."""
    wanted = +Counter({name.casefold(): round(frames) for name, frames in missed})
    ranked: dict[str, list[tuple[float, bool]]] = defaultdict(list)
    found = right = 0
    for moment in moments:
        wanted.update(moment.present)
        found += moment.found
        right += min(len({best for s, own in moment.regions if (best := s.best_name) in own}), moment.found)
        recalled = set()
        claims = [(score, name, name in own) for s, own in moment.regions for name, score in s.scores]
        for score, name, is_own in sorted(claims, key=lambda claim: -claim[0]):
            ranked[name].append((score, is_own and name not in recalled))
            recalled |= {name} if is_own else set()
    if not wanted:
        return {}

    def precision(names: Sequence[str]) -> float:
        scores, truth = np.reshape([case for name in names for case in ranked[name]], (-1, 2)).T
        return Ranking.of(scores, truth > 0, sum(wanted[name] for name in names) - truth.sum()).average_precision

    return {
        "detector_recall": int(found) / wanted.total(),
        "identification_accuracy": int(right) / int(found) if found else None,
        "system_map": float(np.mean([precision([name]) for name in wanted])),
        "system_miap": precision(list({*wanted, *ranked})),
    }

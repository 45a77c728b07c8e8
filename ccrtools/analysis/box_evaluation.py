"""The figures that `eval-ap` reports against a box table."""

from collections.abc import Sequence

import numpy as np

from ccrtools import console
from ccrtools.analysis.box_precision import BoxRanking
from ccrtools.analysis.cases import BLOCKS, ENOUGH_VIDEOS, MOST_UNITS
from ccrtools.analysis.evaluation import Line, draws_of, fate_of_absent, interval_of, used_for
from ccrtools.analysis.identification import boxed_moments, track_figures
from ccrtools.analysis.results import SourceResults
from ccrtools.errors import SetupError
from ccrtools.labels.boxes import Boxes
from ccrtools.labels.matching import match_sources

Matched = list[tuple[Boxes, list[SourceResults]]]


def box_figures(
    results: Sequence[tuple[str, SourceResults]], listed: Sequence[Boxes], kind: str | None, count_absent: bool
) -> Line:
    places = match_sources({source for source, _ in results}, [boxes.path for boxes in listed])
    if not places:
        given = console.some(source for source, _ in results) or "none"
        raise SetupError(f"no source in the input ({given}) is in --boxes. Check the paths in the table.")
    matched: Matched = [(boxes, []) for boxes in listed]
    sources = [(source, found) for source, found in results if source in places]
    for source, found in sources:
        matched[places[source]][1].append(found)
    kinds = {kind for _, found in sources for kind in found.kinds}
    if len(kinds - {"group"}) > 1 and kind is None:
        raise SetupError(
            f"the records have regions of several kinds ({console.some(sorted(kinds))}). Choose with --kind."
        )
    if kind and kinds and kind not in kinds:
        raise SetupError(
            f"--kind {kind}: the records have only {console.some(sorted(kinds))} regions. Choose one of those."
        )
    line: Line = {}
    if kinds != {"group"} and any(found.has_regions for _, found in sources):
        line |= _precision(matched, kind or min(kinds - {"group"}, default=""), count_absent)
    if any(found.points for _, found in sources):
        line |= _location_accuracy(matched)
    if any(found.has_sightings for _, found in sources):
        line |= track_figures(m for boxes, parts in matched for m in boxed_moments(boxes, parts, kind, count_absent))
    if not line:
        raise SetupError(
            "a group's box is no animal's, so there is nothing to score. Pipe through `ccrtools localise`."
        )
    return line | used_for(sources)


def _precision(matched: Matched, kind: str, count_absent: bool) -> Line:
    frames, sources, absent = [], [], 0
    for place, (boxes, parts) in enumerate(matched):
        found = {frame: rows for part in parts for frame, rows in part.boxes.items()}
        seen = [frame for part in parts for frame in part.frames]
        if len(set(seen)) < len(seen):
            raise SetupError(f"{boxes.listed_as}: some frames come twice in the input. Give each result its own file.")
        absent += len(boxes.frames.keys() - found.keys())
        for frame in sorted(boxes.frames.keys() if count_absent else boxes.frames.keys() & found.keys()):
            frames.append((found.get(frame, {}).get(kind, ()), [true.box for true in boxes.frames[frame]]))
            sources.append(place)
    ranking = BoxRanking.of(frames)
    if not ranking.wanted.any():
        raise SetupError("no frame in the input has a true box. Check the frames in --boxes, and try --every 1.")
    if absent:
        console.warn(f"{absent:,} frames in --boxes have no record, so they are {fate_of_absent(count_absent)}.")
    units = np.unique(sources, return_inverse=True)[1] % MOST_UNITS
    if units.max() + 1 < ENOUGH_VIDEOS:
        units = np.unique(np.arange(len(frames)) * BLOCKS // len(frames), return_inverse=True)[1]
    count = int(units.max()) + 1
    resampled = np.array([float(ranking.precisions(draw[units]).mean()) for draw in draws_of(count)])
    return {
        "box_ap": ranking.average_precision,
        "box_ap_interval": interval_of(resampled, count),
        "box_recall": float(ranking.is_right.sum() / ranking.wanted.sum()),
        "true_boxes": int(ranking.wanted.sum()),
        "box_frames": len(frames),
        "box_frames_not_in_input": absent,
        "box_precision": ranking.precisions().round(4).tolist(),
    }


def _location_accuracy(matched: Matched) -> Line:
    """Of the individuals named rightly in frames that have true boxes, the share whose point is in their own box."""
    inside = []
    for boxes, found in ((boxes, found) for boxes, parts in matched for found in parts):
        for frame in boxes.frames.keys() & found.points.keys():
            for name, point in found.points[frame].items():
                if own := [t.box for t in boxes.frames[frame] if (t.individual or "").casefold() == name.casefold()]:
                    x, y = point or (np.nan, np.nan)
                    inside.append(any(x1 <= x < x2 and y1 <= y < y2 for x1, y1, x2, y2 in own))
    if not inside:
        console.warn("no rightly named individual has a true box. Check the paths, frames and names in --boxes.")
    return {"location_accuracy": float(np.mean(inside)) if inside else None, "locations": len(inside)}

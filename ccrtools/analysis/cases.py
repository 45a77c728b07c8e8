"""Results laid beside the tags: every scored frame, and every stretch of tagged time that no record covers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ccrtools import console
from ccrtools.analysis.precision import Floats
from ccrtools.analysis.results import SourceResults
from ccrtools.errors import SetupError
from ccrtools.labels.matching import match_sources
from ccrtools.labels.table import respelt
from ccrtools.labels.tags import SLACK_SECONDS, Tags, Truth, names_in
from ccrtools.media.sources import is_still

ENOUGH_VIDEOS, BLOCKS, MOST_UNITS = 10, 20, 1000


@dataclass(frozen=True)
class Cases:
    """Rows are frames and columns are `names`. A unit is a video, or a block of one, that is resampled whole."""

    names: list[str]
    scores: Floats
    named: NDArray[np.bool_]
    counts: NDArray[np.int64]
    truth: Truth
    units: NDArray[np.int64]
    missed: Floats
    """Units x names: tagged time without a record, in frames."""
    tagged: NDArray[np.bool_]
    """For each name, whether any of its tags could be scored."""
    resampled: str
    sources: dict[str, SourceResults]
    absent: list[str]
    matched: list[tuple[Tags, SourceResults]]
    are_stills: NDArray[np.bool_]
    absent_stills: int
    """Listed photos of one individual that count as missed."""


def cases_of(results: Sequence[tuple[str, SourceResults]], listed: list[Tags], count_absent: bool) -> Cases:
    places = match_sources({source for source, _ in results}, [tags.path for tags in listed])
    parts: dict[int, list[SourceResults]] = defaultdict(list)
    for source, part in results:
        if source in places:
            parts[places[source]].append(part)
    if not parts:
        given = console.some(source for source, _ in results) or "none"
        raise SetupError(f"no source in the input ({given}) is in the labels. Check the paths in the table.")
    if unlisted := [source for source, _ in results if source not in places]:
        console.note(f"not in the labels, so not scored: {console.some(unlisted)}.")

    known = sorted({name for found in parts.values() for part in found for name in part.scores})
    listed = respelt(listed, known)
    chosen = [place for place in range(len(listed)) if count_absent or place in parts]
    names = sorted({*known, *names_in([listed[place] for place in chosen])})
    spans = np.concatenate([np.subtract(part.untils, part.times) for found in parts.values() for part in found])
    usual_span = float(np.median(spans[spans > 0])) if spans.any() else 1.0
    blocks = 1 if len(chosen) >= ENOUGH_VIDEOS else -(-BLOCKS // len(chosen))

    rows, truths, absent_stills = [], [], 0
    missed = np.zeros((min(len(chosen) * blocks, MOST_UNITS), len(names)))
    tagged = np.zeros(len(names), bool)
    for number, place in enumerate(chosen):
        tags, found = listed[place], parts.get(place) or [SourceResults()]
        times, untils, *columns = _in_order(tags, found, names)
        starts, lost, any_tags = _uncovered(tags, found, times, untils, names, usual_span)
        length = max(untils.max(initial=0), starts[lost.any(1)].max(initial=0)) + 1e-6
        units, lost_units = (
            (number * blocks + np.minimum(moments * blocks // length, blocks - 1).astype(np.int64)) % len(missed)
            for moments in (times, starts)
        )
        np.add.at(missed, lost_units, lost)
        tagged |= any_tags
        rows.append((*columns, units, np.full(len(times), is_still(tags.path))))
        absent_stills += is_still(tags.path) and lost.sum() == 1
        truths.append(tags.at(times, names))
    scores, named, counts, units, are_stills = map(np.concatenate, zip(*rows, strict=True))
    sources = {source: part for source, part in results if source in places}
    absent = [tags.listed_as for place, tags in enumerate(listed) if place not in parts]
    used = np.flatnonzero((np.bincount(units, minlength=len(missed)) > 0) | missed.any(1))
    resampled = f"{len(used)} {'sources' if blocks == 1 else 'blocks of time'}"
    truth = Truth.joined(truths)
    matched = [(listed[place], part) for place, found in parts.items() for part in found]
    rest = resampled, sources, absent, matched, are_stills, int(absent_stills)
    return Cases(names, scores, named, counts, truth, used.searchsorted(units), missed[used], tagged, *rest)


def _in_order(tags: Tags, found: list[SourceResults], names: list[str]) -> list[NDArray]:
    frames = np.concatenate([part.frames for part in found])
    if len(np.unique(frames)) < len(frames):
        raise SetupError(f"{tags.listed_as}: some frames come twice in the input. Give each result a file of its own.")
    columns = [(p.times, p.untils, p.score_matrix(names), p.named_matrix(names), p.counts) for p in found]
    joined = [np.concatenate(column) for column in zip(*columns, strict=True)]
    order = np.argsort(joined[0], kind="stable")
    return [column[order] for column in joined]


def _uncovered(
    tags: Tags, found: list[SourceResults], times: Floats, untils: Floats, names: list[str], usual_span: float
) -> tuple[Floats, NDArray, NDArray]:
    """Stretches of the source: their starts, the frames of each name missed in each, and which names are tagged."""
    if is_still(tags.path):
        truth = tags.at(np.zeros(1), names)
        wanted = truth.present & truth.scored
        return np.zeros(1), wanted * float(len(times) == 0), wanted[0]
    end = max((part.end_seconds for part in found if part.end_seconds is not None), default=np.inf)
    edges = np.array([edge for i in tags.intervals for edge in (i.start, i.end) if np.isfinite(edge)])
    if overrun := tags.overrun(end):
        console.warn(overrun)
    reach = np.maximum.accumulate(np.concatenate([[0], untils]))
    is_gap = np.append(times, np.inf) - reach > 2 * SLACK_SECONDS
    gap_starts, gap_ends = reach[is_gap], np.append(times, np.inf)[is_gap]
    edges = np.unique(np.minimum(np.concatenate([[0], edges, gap_starts, gap_ends[:-1]]), end))
    middles, lengths = (edges[:-1] + edges[1:]) / 2, np.diff(edges)
    in_gap = (gap_starts.searchsorted(middles) > gap_ends.searchsorted(middles)) & (lengths > 2 * SLACK_SECONDS)
    truth = tags.at(middles, names, slack=0)
    wanted = truth.present & truth.scored
    span = float(np.median(untils - times)) if len(times) else 0
    return edges[:-1], wanted * (in_gap * lengths / (span or usual_span))[:, None], np.asarray(wanted.any(0))

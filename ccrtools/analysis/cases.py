"""Results laid beside the tags: every scored frame, and every stretch of tagged time that no record covers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ccrtools import console
from ccrtools.analysis.results import SourceResults
from ccrtools.arrays import Flags, Floats
from ccrtools.errors import SetupError
from ccrtools.labels.matching import match_sources
from ccrtools.labels.table import respelt
from ccrtools.labels.tags import OPEN_END_SECONDS, SLACK_SECONDS, Tags, names_in
from ccrtools.media.sources import is_still

ENOUGH_VIDEOS, BLOCKS, MOST_UNITS = 10, 20, 1000
ROWS_AT_ONCE = 200_000


class Column(NamedTuple):
    """One name, in every row."""

    scores: NDArray[np.float32]
    named: Flags
    present: Flags
    scored: Flags


@dataclass(frozen=True)
class Cases:
    """Rows are the frames of `matched`, in its order. A unit is a video, or a block of one, that is resampled whole.

    Scores are fetched a name at a time, so that they are never in memory twice.
    """

    names: list[str]
    matched: list[tuple[Tags, SourceResults]]
    present: NDArray[np.uint8]
    """Rows x names, eight to a byte."""
    true_counts: NDArray[np.int16]
    """-1 where the tags may be incomplete."""
    has_unknown: Flags
    units: NDArray[np.int16]
    missed: Floats
    """Units x names: tagged time without a record, in frames."""
    tagged: Flags
    """For each name, whether any of its tags could be scored."""
    resampled: str
    sources: dict[str, SourceResults]
    absent: list[str]
    absent_stills: int
    """Listed photos of one individual that count as missed."""

    def column(self, place: int) -> Column:
        name, parts = self.names[place], [part for _, part in self.matched]
        present = self.present[:, place // 8] & (128 >> place % 8) > 0
        scores = np.concatenate([part.scores_of(name) for part in parts])
        named = np.concatenate([part.is_named(name) for part in parts])
        return Column(scores, named, present, (present | ~self.has_unknown) & (self.true_counts >= 0))

    @property
    def counts(self) -> NDArray[np.int16]:
        return np.concatenate([part.counts for _, part in self.matched])

    @property
    def are_stills(self) -> Flags:
        return np.repeat([is_still(tags.path) for tags, _ in self.matched], [len(p.frames) for _, p in self.matched])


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

    known = sorted({name for found in parts.values() for part in found for name in part.scored_names})
    listed = respelt(listed, known)
    chosen = [place for place in range(len(listed)) if count_absent or place in parts]
    names = sorted({*known, *names_in([listed[place] for place in chosen])})
    spans = np.concatenate([_some_spans(part) for found in parts.values() for part in found])
    usual_span = float(np.median(spans[spans > 0])) if spans.any() else 1.0
    blocks = 1 if len(chosen) >= ENOUGH_VIDEOS else -(-BLOCKS // len(chosen))

    matched = [(listed[place], part) for place in chosen for part in parts.get(place, ())]
    total, row, absent_stills = sum(len(part.frames) for _, part in matched), 0, 0
    present, has_unknown = np.zeros((total, -(-len(names) // 8) or 1), np.uint8), np.zeros(total, bool)
    true_counts, units = np.zeros((2, total), np.int16)
    missed, tagged = np.zeros((min(len(chosen) * blocks, MOST_UNITS), len(names))), np.zeros(len(names), bool)
    for number, place in enumerate(chosen):
        tags, found = listed[place], parts.get(place, [])
        starts, lost, any_tags, end = _uncovered(tags, found, names, usual_span)
        length = max(end, starts[lost.any(1)].max(initial=0)) + 1e-6
        np.add.at(missed, _units(starts, length, number, blocks) % len(missed), lost)
        tagged |= any_tags
        absent_stills += is_still(tags.path) and lost.sum() == 1
        for part in found:
            for rows, times in in_time_order(part):
                truth, rows = tags.at(times, names), rows + row
                present[rows, : -(-len(names) // 8)] = np.packbits(truth.present, 1)
                true_counts[rows], has_unknown[rows] = truth.count, truth.unknowns > 0
                units[rows] = _units(times, length, number, blocks) % len(missed)
            row += len(part.frames)
    sources = {source: part for source, part in results if source in places}
    absent = [tags.listed_as for place, tags in enumerate(listed) if place not in parts]
    is_used = np.asarray(missed.any(1))
    is_used[units] = True
    resampled = f"{is_used.sum()} {'sources' if blocks == 1 else 'blocks of time'}"
    units = (is_used.cumsum() - 1).astype(np.int16)[units]
    rest = missed[is_used], tagged, resampled, sources, absent, int(absent_stills)
    return Cases(names, matched, present, true_counts, has_unknown, units, *rest)


def in_time_order(part: SourceResults) -> Iterator[tuple[NDArray[np.int64], Floats]]:
    """Some rows at a time, with their times ascending, as `Tags.at` takes them."""
    for first in range(0, len(part.times), ROWS_AT_ONCE):
        times = np.asarray(part.times)[first : first + ROWS_AT_ONCE]
        order = np.argsort(times, kind="stable")
        yield order + first, times[order]


def _some_spans(part: SourceResults) -> Floats:
    step = len(part.times) // ROWS_AT_ONCE + 1
    return np.asarray(part.untils)[::step] - np.asarray(part.times)[::step]


def _units(moments: Floats, length: float, number: int, blocks: int) -> NDArray[np.int64]:
    return number * blocks + np.minimum(moments * blocks // length, blocks - 1).astype(np.int64)


def _uncovered(
    tags: Tags, found: list[SourceResults], names: list[str], usual_span: float
) -> tuple[Floats, NDArray, NDArray, float]:
    """Stretches of the source: their starts, and the frames of each name missed in each.

    Then which names are tagged, and where the records end.
    """
    gap_starts, gap_ends = _gaps(tags, found)
    if is_still(tags.path):
        truth = tags.at(np.zeros(1), names)
        wanted = truth.present & truth.scored
        return np.zeros(1), wanted * float(not found), wanted[0], 0
    end = max((part.end_seconds for part in found if part.end_seconds is not None), default=np.inf)
    edges = np.array([edge for i in tags.intervals for edge in (i.start, i.end) if edge < OPEN_END_SECONDS])
    if overrun := tags.overrun(end):
        console.warn(overrun)
    edges = np.unique(np.minimum(np.concatenate([[0], edges, gap_starts, gap_ends[:-1]]), end))
    middles, lengths = (edges[:-1] + edges[1:]) / 2, np.diff(edges)
    in_gap = (gap_starts.searchsorted(middles) > gap_ends.searchsorted(middles)) & (lengths > 2 * SLACK_SECONDS)
    truth = tags.at(middles, names, slack=0)
    wanted = truth.present & truth.scored
    span = float(np.median(np.concatenate(list(map(_some_spans, found))))) if found else 0
    lost = wanted * (in_gap * lengths / (span or usual_span))[:, None]
    return edges[:-1], lost, np.asarray(wanted.any(0)), float(gap_starts[-1])


def _gaps(tags: Tags, found: list[SourceResults]) -> tuple[Floats, Floats]:
    """The starts and ends of the time that has no record. The last has no end."""
    frames = np.concatenate([np.zeros(0, np.int64), *(part.frames for part in found)])
    frames.sort()
    if (frames[1:] == frames[:-1]).any():
        raise SetupError(f"{tags.listed_as}: some frames come twice in the input. Give each result a file of its own.")
    del frames
    starts, ends = (
        np.concatenate([*(p.times for p in found), [np.inf]]),
        np.concatenate([[0.0], *(p.untils for p in found)]),
    )
    starts.sort()
    ends.sort()  # as many records have ended as have begun, wherever the nth end comes before the next start
    is_gap = starts - ends > 2 * SLACK_SECONDS
    return ends[is_gap], starts[is_gap]

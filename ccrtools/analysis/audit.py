"""An error figure to publish: random stretches of the covered time, and what blind answers to them say of the bouts.

A case is one individual in one stretch: predicted if a bout of it overlaps the stretch, and true if it was seen there.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ccrtools import console
from ccrtools.analysis.bouts import SourceBouts
from ccrtools.analysis.shares import Share, share_of
from ccrtools.arrays import Flags
from ccrtools.errors import SetupError
from ccrtools.labels.answers import Answer, read_answers
from ccrtools.labels.reviewed import Finder, ReviewedFile
from ccrtools.labels.tags import NOT_NAMES, SLACK_SECONDS, UNKNOWN

STRETCH_SECONDS = 3.0


class Stretch(NamedTuple):
    source: str
    start: float
    end: float


@dataclass(frozen=True)
class Figures:
    precision: Share | None
    """None where nothing that was predicted could be judged."""
    recall: Share | None
    """None where nobody was seen."""


@dataclass(frozen=True)
class AuditFigures:
    overall: Figures
    individuals: dict[str, Figures]
    answered: int
    skipped: int
    """Stretches that were passed over. The intervals allow for the worst and the best that they could hold."""
    not_reached: int
    """Stretches after the last answer. The order is random, so leaving them out biases nothing."""
    with_unknown: int
    """Answered stretches with an animal that could not be named. The intervals of precision allow for it."""
    out_of: int
    """The stretches and stills that the sample was drawn from."""
    in_results: int
    """Those of the results that were scored. If they are more, the figures hold for only a part of them."""


def draw_stretches(sources: Iterable[SourceBouts], number: int, seed: int) -> tuple[list[Stretch], int]:
    """A simple random sample in random order, and the number drawn from. What was predicted plays no part."""
    spans = sorted(Stretch(source.source, *span) for source in sources for span in source.covered)
    ends = np.cumsum([_parts_of(span.start, span.end) for span in spans], dtype=np.int64)
    total, stretches = int(ends.max(initial=0)), []
    for place in random.Random(seed).sample(range(total), min(number, total)):
        source, start, end = spans[at := int(ends.searchsorted(place, "right"))]
        parts = _parts_of(start, end)
        edges = (round(start + (end - start) * (place - int(ends[at]) + parts + side) / parts, 3) for side in (0, 1))
        stretches.append(Stretch(source, *edges))
    return stretches, total


def _parts_of(start: float, end: float) -> int:
    return max(round((end - start) / STRETCH_SECONDS), 1)


def audit_figures(answers_file: Path, sources: Iterable[SourceBouts]) -> AuditFigures:
    """Precision and recall of the bouts, with 95% intervals. `sources` are the results that were audited."""
    audit = read_answers(answers_file)
    last = max((place for place, answer in enumerate(audit.answers, 1) if answer.seen is not None), default=0)
    if not (answers := audit.answers[:last]):
        raise SetupError(f"{answers_file}: no stretch is answered. Answer them on the audit's page, and save again.")
    predicted, ever_named, out_of = _predictions(answers_file, answers, sources)
    if audit.out_of and abs(out_of - audit.out_of) > audit.out_of / 100:
        console.warn(
            f"{answers_file}: drawn from {audit.out_of:,} stretches, but these results have {out_of:,}. "
            "The figures hold only for the footage that was audited."
        )
    spellings = {name.casefold(): name for name in ever_named}
    met = [*(n for own in predicted for n in own), *(n for answer in answers for n in sorted(answer.seen or ()))]
    names = sorted({spellings.setdefault(name.casefold(), name) for name in met} - set(NOT_NAMES))
    if never := [name for name in names if name not in ever_named]:
        console.warn(f"{answers_file}: the results never name {console.some(never)}, so each sighting is a miss.")

    def flags(groups: Iterable[Iterable[str]]) -> Flags:
        folded = [{name.casefold() for name in group} for group in groups]
        return np.array([[name.casefold() in group for name in names] for group in folded], bool)

    said, seen = flags(predicted), flags(answer.seen or () for answer in answers)
    skipped = np.array([answer.seen is None for answer in answers])
    unsure = np.array([UNKNOWN in (answer.seen or ()) for answer in answers])
    if skipped.any():
        console.warn(
            f"{answers_file}: {skipped.sum()} stretches were skipped, which widens the intervals. Answer them."
        )
    each = {name: figures_of(said[:, [at]], seen[:, [at]], skipped, unsure) for at, name in enumerate(names)}
    counts = int((~skipped).sum()), int(skipped.sum()), len(audit.answers) - last, int(unsure.sum())
    return AuditFigures(figures_of(said, seen, skipped, unsure), each, *counts, audit.out_of or out_of, out_of)


def figures_of(said: Flags, seen: Flags, skipped: Flags, unsure: Flags) -> Figures:
    """Rows are stretches, and columns names.

    A name that was not seen cannot be judged beside an animal that nobody could name, nor any in a skipped stretch.
    Those cases are left out of the estimate, but count as wrong for its lower end and as right for its upper end.
    """
    hits, claims, truths = (said & seen).sum(1), said.sum(1), seen.sum(1)
    undecided = np.where(skipped | unsure, claims - hits, 0)
    hidden = skipped * max(truths.max(), 1)  # at worst as crowded as any that was answered, and all missed
    return Figures(
        _widened((hits, claims - undecided), (hits, claims), (hits + undecided, claims)),
        _widened((hits, truths), (hits, truths + hidden), (hits + skipped * claims, truths + skipped * claims)),
    )


def _widened(*cases: tuple[NDArray, NDArray]) -> Share | None:
    judged, worst, best = (share_of(*case) for case in cases)
    if not (judged and worst and best):
        return None
    return judged._replace(low=min(judged.low, worst.low), high=max(judged.high, best.high))


def _predictions(
    path: Path, answers: Sequence[Answer], sources: Iterable[SourceBouts]
) -> tuple[list[set[str]], set[str], int]:
    """The names in each stretch; and of all the results, their names and their number of stretches."""
    places: dict[ReviewedFile, list[int]] = defaultdict(list)
    for place, answer in enumerate(answers):
        places[answer.file].append(place)
    finder, ever_named, total = Finder(places), set[str](), 0
    predicted: dict[int, set[str]] = {}
    for source in sources:
        ever_named.update(bout.individual for bout in source.bouts)
        total += sum(_parts_of(*span) for span in source.covered)
        for place in (place for file in finder.of(source.source) for place in places[file]):
            start, end = answers[place].start + 2 * SLACK_SECONDS, answers[place].end - 2 * SLACK_SECONDS
            if any(source.is_still or (first < end and start < last) for first, last in source.covered):
                own = (bout for bout in source.bouts if source.is_still or (bout.start < end and start < bout.end))
                predicted.setdefault(place, {bout.individual for bout in own})
    if lacking := dict.fromkeys(a.file.listed_as for place, a in enumerate(answers) if place not in predicted):
        raise SetupError(
            f"{path}: no record covers the stretches of {console.some(lacking, 3)}. Give all the audited results."
        )
    return [predicted[place] for place in range(len(answers))], ever_named, total

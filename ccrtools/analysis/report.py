"""`eval-ap` from end to end: JSON lines for programs, and a table for people."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ccrtools import console
from ccrtools.analysis.box_evaluation import box_figures
from ccrtools.analysis.cases import cases_of
from ccrtools.analysis.evaluation import Evaluation, Line, evaluate
from ccrtools.analysis.identification import tagged_moments, track_figures
from ccrtools.analysis.results import SourceResults, gather, pooled_or_apart
from ccrtools.errors import SetupError
from ccrtools.labels.boxes import Boxes
from ccrtools.labels.tags import Tags
from ccrtools.networks.model_file import read_card
from ccrtools.records import Record, write_records


@dataclass(frozen=True)
class Scoring:
    tags: list[Tags] | None
    boxes: list[Boxes] | None
    kind: str | None
    count_absent: bool
    models: Path


def report(
    files: Sequence[tuple[str, Iterable[Record]]], scoring: Scoring, plot: Path | None
) -> list[tuple[str, Evaluation]]:
    boxed_frames = {frame for boxes in scoring.boxes or () for frame in boxes.frames}
    rivals = pooled_or_apart([(name, gather(records, boxed_frames)) for name, records in files])
    if plot and plot.exists():
        _check_not_an_input(plot, [source for _, results in rivals for source, _ in results], scoring)
    evaluations = []
    for name, results in rivals:
        _mark_used(results, scoring.models)
        boxed = box_figures(results, scoring.boxes, scoring.kind, scoring.count_absent) if scoring.boxes else {}
        evaluation = Evaluation([], {}, {})
        if scoring.tags:
            evaluation = evaluate(cases := cases_of(results, scoring.tags, scoring.count_absent))
            if "system_map" not in boxed and any(found.sightings for _, found in cases.matched):
                moments = (moment for pair in cases.matched for moment in tagged_moments(*pair, scoring.kind))
                boxed |= track_figures(moments, zip(cases.names, cases.missed.sum(0).tolist(), strict=True))
        evaluation = replace(evaluation, summary=boxed | evaluation.summary)
        _warn(evaluation.summary, scoring.count_absent)
        label = {"results": name} if len(rivals) > 1 else {}
        write_records(label | line for line in [*evaluation.individuals, evaluation.summary])
        if sys.stderr.isatty():
            _show(name if label else "individual" if scoring.tags else "", evaluation)
        evaluations.append((name, evaluation))
    return evaluations


def _warn(summary: Line, count_absent: bool) -> None:
    if absent := summary.get("not_in_input"):
        fate = "counted as missed" if count_absent else "not scored (--all counts them as missed)"
        console.warn(f"listed but not in the input, so {fate}: {console.some(absent)}.")
    for use, how in (
        ("training", "was trained on"),
        ("validation", "had its epoch and thresholds chosen by validation on"),
    ):
        if sources := summary[f"used_for_{use}"]:
            console.warn(f"the model {how} {console.some(sources)}, so these figures flatter it. Score unseen footage.")


def _check_not_an_input(plot: Path, sources: list[str], scoring: Scoring) -> None:
    paths = [*map(Path, sources), *(one.path for listed in (scoring.tags, scoring.boxes) for one in listed or ())]
    if any(path.exists() and path.samefile(plot) for path in paths):
        raise SetupError(f"--plot {plot}: that is one of the images being scored. Choose another name.")


def _mark_used(results: Sequence[tuple[str, SourceResults]], models: Path) -> None:
    """Stages mark such records themselves; the model, if it is at hand, covers records that have lost the mark."""
    with suppress(SetupError):
        card = read_card(models)
        for source, found in results:
            if found.scores and found.used_for is None and found.models <= {("ccr", card.id)}:
                found.used_for = card.use_of(source)


def _show(heading: str, evaluation: Evaluation) -> None:
    def cells(value: float, interval: list[float] | None, *others: float | None) -> list[str]:
        shares = ["-" if share is None else f"{share:.1%}" for share in (value, *others)]
        return [shares[0], f"{interval[0]:.1%} to {interval[1]:.1%}" if interval else "-", *shares[1:]]

    rows = [
        [i["individual"], *cells(i["ap"], i["ap_interval"], i["precision"], i["recall"])]
        for i in evaluation.individuals
    ]
    summary = evaluation.summary
    totals = {"map": "mAP", "miap": "miAP", "top1": "top-1", "box_ap": "box AP"}
    rows += [[name, *cells(summary[key], summary[f"{key}_interval"])] for key, name in totals.items() if key in summary]
    console.table([heading, "AP", "95% interval", "precision", "recall"], rows)

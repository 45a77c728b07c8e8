"""`eval-ap` from end to end: JSON lines for programs, and a table for people."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ccrtools import console
from ccrtools.analysis.box_evaluation import box_figures
from ccrtools.analysis.cases import cases_of
from ccrtools.analysis.evaluation import Evaluation, Line, evaluate, fate_of_absent
from ccrtools.analysis.groups import By, Found, group_lines
from ccrtools.analysis.identification import tagged_moments, track_figures
from ccrtools.analysis.results import SourceResults, gather, pooled_or_apart
from ccrtools.errors import SetupError
from ccrtools.files import check_not_an_input
from ccrtools.labels.boxes import Boxes
from ccrtools.labels.sources_table import SourcesTable
from ccrtools.labels.tags import Tags
from ccrtools.networks.model_file import read_card
from ccrtools.stages.inputs import Records, stamps_in

if TYPE_CHECKING:
    from ccrtools.analysis.audit import AuditFigures, Figures


@dataclass(frozen=True)
class Scoring:
    tags: list[Tags]
    boxes: list[Boxes]
    kind: str | None
    count_absent: bool
    models: Path
    by: By | None = None
    table: SourcesTable | None = None

    def evaluation(self, results: Found, tags: list[Tags], boxes: list[Boxes]) -> Evaluation:
        boxed = box_figures(results, boxes, self.kind, self.count_absent) if boxes else {}
        evaluation = Evaluation([], {}, {})
        if tags:
            evaluation = evaluate(cases := cases_of(results, tags, self.count_absent))
            if "system_map" not in boxed and any(found.has_sightings for _, found in cases.matched):
                moments = (moment for pair in cases.matched for moment in tagged_moments(*pair, self.kind))
                boxed |= track_figures(moments, zip(cases.names, cases.missed.sum(0).tolist(), strict=True))
        return replace(evaluation, summary=boxed | evaluation.summary)


def report(
    files: Sequence[Records], scoring: Scoring, outputs: Sequence[Path | None]
) -> tuple[list[Line], list[tuple[str, Evaluation]]]:
    """The lines to write, and each rival's figures. No file of `outputs` may be footage that was scored."""
    boxed_frames = {frame for boxes in scoring.boxes for frame in boxes.frames}
    rivals = pooled_or_apart([(given.name, gather(given.records, boxed_frames)) for given in files])
    for output in outputs:
        listed = (one.path for own in (scoring.tags, scoring.boxes) for one in own)
        check_not_an_input(output, [*(source for _, results in rivals for source, _ in results), *listed])
    lines, evaluations = [], []
    for name, results in rivals:
        _mark_used(results, scoring.models)
        evaluation, groups = scoring.evaluation(results, scoring.tags, scoring.boxes), []
        _warn(evaluation.summary, scoring.count_absent)
        if by := scoring.by:
            labels, rest = (scoring.tags, scoring.boxes), (scoring.table, stamps_in(files), scoring.evaluation)
            groups = list(group_lines(by, results, labels, scoring.count_absent, *rest))
            if untested := [str(line[by]) for line in groups if not line["tested"]]:
                console.warn(f"no labels test {by} {console.some(untested, 30)}, so no figure holds there.")
        label = {"results": name} if len(rivals) > 1 else {}
        lines += [label | line for line in [*evaluation.individuals, *groups, evaluation.summary]]
        if sys.stderr.isatty():
            _show(name if label else "individual" if scoring.tags else "", evaluation, scoring.by, groups)
        evaluations.append((name, evaluation))
    return lines, evaluations


def audit_report(audit: "AuditFigures") -> list[Line]:
    def keys(figures: "Figures") -> Line:
        line: Line = {}
        for key, share in vars(figures).items():
            line[key], line[f"{key}_cases"] = share and share.value, share.cases if share else 0
            line[f"{key}_interval"] = share and [round(share.low, 4), round(share.high, 4)]
        return line

    lines = [{"individual": name} | keys(figures) for name, figures in audit.individuals.items()]
    lines.append(keys(audit.overall) | {key: count for key, count in vars(audit).items() if isinstance(count, int)})
    if sys.stderr.isatty():
        rows = [
            [line.get("individual", "everyone"), *_cells(line, "precision"), *_cells(line, "recall")] for line in lines
        ]
        console.table(["individual", "precision", "95% interval", "recall", "95% interval"], rows)
    return lines


def _warn(summary: Line, count_absent: bool) -> None:
    if absent := summary.get("not_in_input"):
        console.warn(f"listed but not in the input, so {fate_of_absent(count_absent)}: {console.some(absent)}.")
    for use, how in (
        ("training", "was trained on"),
        ("validation", "had its epoch and thresholds chosen by validation on"),
    ):
        if sources := summary[f"used_for_{use}"]:
            console.warn(f"the model {how} {console.some(sources)}, so these figures flatter it. Score unseen footage.")


def _mark_used(results: Sequence[tuple[str, SourceResults]], models: Path) -> None:
    """Stages mark such records themselves; the model, if it is at hand, covers records that have lost the mark."""
    with suppress(SetupError):
        card = read_card(models)
        for source, found in results:
            if found.scored_names and found.used_for is None and found.models <= {("ccr", card.id)}:
                found.used_for = card.use_of(source)


def _show(heading: str, evaluation: Evaluation, by: By | None, groups: list[Line]) -> None:
    rows = [
        [line["individual"], *_cells(line, "ap"), _cells(line, "precision")[0], _cells(line, "recall")[0]]
        for line in evaluation.individuals
    ]
    totals = {"map": "mAP", "miap": "miAP", "top1": "top-1", "box_ap": "box AP"}
    rows += [[name, *_cells(evaluation.summary, key)] for key, name in totals.items() if key in evaluation.summary]
    for line in groups:
        figures = _cells(line, "map" if "map" in line else "box_ap") if line["tested"] else ["not tested"]
        rows.append([f"{by} {line[str(by)]}", *figures])
    console.table([heading, "AP", "95% interval", "precision", "recall"], rows)


def _cells(line: Line, key: str) -> list[str]:
    share, interval = line[key], line.get(f"{key}_interval")
    return ["-" if share is None else f"{share:.1%}", f"{interval[0]:.1%} to {interval[1]:.1%}" if interval else "-"]

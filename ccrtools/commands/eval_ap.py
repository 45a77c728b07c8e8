from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from ccrtools.commands.label_options import Labelling
from ccrtools.commands.options import DEFAULT_MODELS, Models, OutFile
from ccrtools.commands.result_options import Joining, Results, TrueLabels
from ccrtools.commands.study_options import By, Sources
from ccrtools.errors import SetupError


def eval_ap(
    results: Results,
    labelling: Labelling,
    study: Sources,
    joining: Joining,
    labels: TrueLabels = None,
    boxes: Annotated[
        list[Path] | None, Option(metavar="FILE", help="True boxes, to score regions and `localise` against.")
    ] = None,
    by: By = None,
    kind: Annotated[
        Literal["face", "body", "animal"] | None,
        Option(help="The regions to score, where there are several kinds."),
    ] = None,
    every_listed: Annotated[
        bool, Option("--all", help="Count listed videos, and boxed frames, that are not in the input as missed.")
    ] = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw precision-recall curves and AP bars: .png, .pdf or .svg.")
    ] = None,
    models: Models = DEFAULT_MODELS,
    out: OutFile = None,
) -> None:
    """Score results against tags: average precision for each individual, mAP and miAP, with 95% intervals.

    With --boxes, also box AP at an overlap of 0.5. With an audit's answers as --labels, the precision and recall of the
    bouts. With --by, also the years or cameras that no label tests.
    Result files that share frames are scored side by side; others are pooled.

    Example: ccrtools run test/ | ccrtools eval-ap --labels test.csv --plot ap.png
    """
    from ccrtools.analysis.report import Scoring, audit_report, report
    from ccrtools.labels.answers import is_answers
    from ccrtools.outputs.tables import write_output
    from ccrtools.records import line_of

    if not (labels or boxes):
        raise SetupError("nothing to score against. Give --labels FILE or --boxes FILE.")
    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise SetupError(f"--plot {plot}: the ending gives the format. Use .png, .pdf or .svg.")
    for output in (out, plot):
        results.check_out(output, *(labels or ()), *(boxes or ()), *filter(None, [study.sources]))
    if answers := [path for path in labels or () if path.is_file() and is_answers(path)]:
        from ccrtools.analysis.audit import audit_figures

        if labels != answers[:1] or boxes or by or plot:
            raise SetupError(f"{answers[0]}: an audit is scored alone. Leave out other labels, --by and --plot.")
        figures = audit_figures(answers[0], joining.bouts(results.files(is_lean=True)))
        write_output(map(line_of, audit_report(figures)), out)
        return
    truth = labelling.tags(labels) if labels else [], labelling.boxes(boxes) if boxes else []
    files = results.files(*(("scores", "") if labels else ("regions", "locations")), is_lean=True)
    lines, evaluations = report(files, Scoring(*truth, kind, every_listed, models, by, study.table), (out, plot))
    write_output(map(line_of, lines), out)
    if plot:
        from ccrtools.outputs.plots import plot_precision

        plot_precision(plot, evaluations)

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from ccrtools.commands.options import DEFAULT_MODELS, Inputs, Models
from ccrtools.errors import SetupError


def eval_ap(
    labels: Annotated[Path | None, Option(metavar="FILE", help="The label table to score against.")] = None,
    inputs: Inputs = None,
    boxes: Annotated[
        Path | None, Option(metavar="FILE", help="A box table, to score regions and `localise` against.")
    ] = None,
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
) -> None:
    """Score results against tags: average precision for each individual, mAP and miAP, with 95% intervals.

    With --boxes, also box AP at an overlap of 0.5.
    Result files that share frames are scored side by side; others are pooled.

    Example: ccrtools run test/ | ccrtools eval-ap --labels test.csv --plot ap.png
    """
    from ccrtools.analysis.report import Scoring, report
    from ccrtools.labels.boxes import read_boxes
    from ccrtools.labels.table import read_labels
    from ccrtools.stages.inputs import record_inputs

    if not (labels or boxes):
        raise SetupError("nothing to score against. Give --labels FILE or --boxes FILE.")
    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise SetupError(f"--plot {plot}: the ending gives the format. Use .png, .pdf or .svg.")
    scoring = Scoring(
        read_labels(labels) if labels else None, read_boxes(boxes) if boxes else None, kind, every_listed, models
    )
    files = record_inputs(inputs, "scores") if labels else record_inputs(inputs, "regions", "locations")
    evaluations = report([(given.name, given.records) for given in files], scoring, plot)
    if plot:
        from ccrtools.outputs.plots import plot_precision

        plot_precision(plot, evaluations)

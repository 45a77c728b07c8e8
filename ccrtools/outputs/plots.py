"""Precision-recall curves and an AP bar chart, for one result or several side by side."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from ccrtools.analysis.box_precision import RECALLS
from ccrtools.analysis.evaluation import Evaluation
from ccrtools.errors import SetupError
from ccrtools.files import written_whole

COLUMNS, MOST_CURVES = 5, 60
CURVE_AXES: dict[str, Any] = {"xlim": (0, 1.02), "ylim": (0, 1.04), "xlabel": "recall"}


def plot_precision(path: Path, results: Sequence[tuple[str, Evaluation]]) -> None:
    names = sorted({name for _, evaluation in results for name in evaluation.rankings})
    has_boxes = any("box_ap" in evaluation.summary for _, evaluation in results)
    if not (names or has_boxes):
        raise SetupError(f"--plot {path}: these records give no curve. Add --labels FILE.")
    with matplotlib.rc_context({"text.parse_math": False}):  # names are text, even with a $ in them
        heights = [4 + 2.3 * math.ceil(min(len(names), MOST_CURVES) / COLUMNS)] * bool(names) + [4.5] * has_boxes
        figure = Figure(figsize=(13 if names else 6, sum(heights)), layout="constrained")
        parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
        if names:
            _individuals(parts[0], names, results)
        if has_boxes:
            _boxes(parts[-1].add_subplot(), results)
        with written_whole(path) as draft:
            figure.savefig(draft, format=path.suffix[1:].lower(), dpi=110)


def _individuals(figure: SubFigure, names: list[str], results: Sequence[tuple[str, Evaluation]]) -> None:
    curves = names[:MOST_CURVES]
    rows = math.ceil(len(curves) / COLUMNS)
    grid = figure.add_gridspec(rows + 1, COLUMNS, height_ratios=[1.7] + [1] * rows)
    _bars(figure.add_subplot(grid[0, :]), names, results)
    for place, name in enumerate(curves):
        axes = figure.add_subplot(grid[1 + place // COLUMNS, place % COLUMNS])
        axes.set(title=name, ylabel="" if place % COLUMNS else "precision", **CURVE_AXES)
        for number, (_, evaluation) in enumerate(results):
            if name in evaluation.rankings and len((curve := evaluation.rankings[name].curve)[0]):
                axes.step(np.append(0, curve[0]), np.append(curve[1][0], curve[1]), color=f"C{number}")


def _boxes(axes: Axes, results: Sequence[tuple[str, Evaluation]]) -> None:
    lines, labels = [], []
    for number, (label, evaluation) in enumerate(results):
        if "box_ap" in evaluation.summary:
            lines += axes.step(RECALLS, evaluation.summary["box_precision"], color=f"C{number}")
            labels.append(f"{label}: AP {evaluation.summary['box_ap']:.3f}")
    axes.set(title="boxes, at an overlap of 0.5", ylabel="precision", **CURVE_AXES)
    axes.legend(lines, labels, loc="lower left", frameon=False)


def _bars(axes: Axes, names: list[str], results: Sequence[tuple[str, Evaluation]]) -> None:
    width, bars = 0.8 / len(results), []
    for number, (_, evaluation) in enumerate(results):
        figures = {line["individual"]: (line["ap"], line["ap_interval"]) for line in evaluation.individuals}
        entries = [figures.get(name, (np.nan, None)) for name in names]
        entries += [(evaluation.summary[key], evaluation.summary[f"{key}_interval"]) for key in ("map", "miap")]
        places = np.append(np.arange(len(names)), len(names) + np.array([0.5, 1.5])) - 0.4 + width * (number + 0.5)
        bars.append(axes.bar(places, [value for value, _ in entries], width, color=f"C{number}"))
        axes.vlines(
            places, *np.transpose([interval or (np.nan, np.nan) for _, interval in entries]), color="black", lw=1
        )
    ticks = [*range(len(names)), len(names) + 0.5, len(names) + 1.5]
    axes.set_xticks(ticks, [*names, "mAP", "miAP"], rotation=45 if len(names) > 15 else 0)
    axes.set(ylim=(0, 1.02), ylabel="average precision (95% interval)")
    axes.legend(bars, [label for label, _ in results], loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False)

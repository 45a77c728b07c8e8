"""Precision-recall curves and an AP bar chart, for one result or several side by side."""

import math
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ccrtools.analysis.evaluation import Evaluation
from ccrtools.files import written_whole

COLUMNS, MOST_CURVES = 5, 60


def plot_precision(path: Path, results: Sequence[tuple[str, Evaluation]]) -> None:
    names = sorted({name for _, evaluation in results for name in evaluation.rankings})
    curves = names[:MOST_CURVES]
    rows = math.ceil(len(curves) / COLUMNS)
    with matplotlib.rc_context({"text.parse_math": False}):  # names are text, even with a $ in them
        figure = Figure(figsize=(13, 4 + 2.3 * rows), layout="constrained")
        grid = figure.add_gridspec(rows + 1, COLUMNS, height_ratios=[1.7] + [1] * rows)
        _bars(figure.add_subplot(grid[0, :]), names, results)
        for place, name in enumerate(curves):
            axes = figure.add_subplot(grid[1 + place // COLUMNS, place % COLUMNS])
            axes.set(
                title=name,
                xlim=(0, 1.02),
                ylim=(0, 1.04),
                xlabel="recall",
                ylabel="" if place % COLUMNS else "precision",
            )
            for number, (_, evaluation) in enumerate(results):
                if name in evaluation.rankings and len((curve := evaluation.rankings[name].curve)[0]):
                    axes.step(np.append(0, curve[0]), np.append(curve[1][0], curve[1]), color=f"C{number}")
        with written_whole(path) as draft:
            figure.savefig(draft, format=path.suffix[1:].lower(), dpi=110)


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

"""A picture of a social network. Individuals stand in a ring, so no name hides another and years can be compared."""

import warnings
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from ccrtools.analysis.associations import Network
from ccrtools.analysis.windows import Numbers
from ccrtools.files import written_whole

INK, NODE = "#1f4e79", "#e69f00"
LONGEST_NAME = 40
MOST_LINES, MOST_LINES_A_NAME = 190, 4
"""Beyond whichever allows more, the weakest ties are left out, as they would hide the rest."""
LEVEL_NAMES = 20
"""With more individuals, names are written along the ring's spokes."""


def ring_order(together: Numbers) -> Numbers:
    """Companions side by side, from the number of groups that each pair shares."""
    if len(together) < 3:
        return np.arange(len(together))
    either = np.add.outer(together.diagonal(), together.diagonal()) - together
    apart = squareform(1 - together / np.maximum(either, 1), checks=False)
    return leaves_list(linkage(apart, "average", optimal_ordering=True))


def plot_network(path: Path, network: Network, order: Numbers, top: float, title: str) -> None:
    """`top` is the index that gets the widest line."""
    shown = order[network.together.diagonal()[order] > 0]
    angles = np.pi / 2 - 2 * np.pi * np.arange(len(shown)) / len(shown)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    inches = min(max(7, len(shown) / 8), 24)
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():  # names are text, even with a $
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(inches, inches))
        axes = figure.add_axes((0, 0, 1, 1), aspect="equal", xlim=(-1.3, 1.3), ylim=(-1.3, 1.3))
        axes.set_axis_off()
        index = np.triu(np.nan_to_num(network.index("sri")[np.ix_(shown, shown)]), 1)
        ties, most = int(np.count_nonzero(index)), max(MOST_LINES, MOST_LINES_A_NAME * len(shown))
        keys = _edges(axes, points, index, top or 1, min(ties, most))
        _nodes(axes, angles, [network.groups.names[i] for i in shown], network.together.diagonal()[shown])
        figure.draw_without_rendering()
        extent = axes.get_tightbbox().transformed(axes.transAxes.inverted())  # type: ignore[union-attr]
        axes.text(0.5, extent.y1 + 0.01, title, transform=axes.transAxes, ha="center", size=13)
        lines = "Lines" if ties <= most else f"Lines, for the strongest {most:,} of {ties:,} ties"
        caption = f"Area of a circle: groups that the individual was in\n{lines}: simple-ratio index"
        anchor = (0.5, extent.y0)
        key = axes.legend(handles=keys, title=caption, loc="upper center", bbox_to_anchor=anchor, ncols=3)
        key.set_frame_on(False)
        key.get_title().set_multialignment("center")
        with written_whole(path) as draft:
            figure.savefig(draft, format="png", dpi=150, bbox_inches="tight")


def _edges(axes: Axes, points: NDArray, index: NDArray, top: float, count: int) -> list[Line2D]:
    """Chords that bow inwards, the strongest on top; and their key."""
    if not count:
        return [Line2D([], [], linewidth=0, label="no pair was seen together")]
    a, b = np.unravel_index(np.argsort(index, axis=None)[-count:], index.shape)
    widest = min(7, 1 + 70 / len(points))

    def style(values: NDArray) -> tuple[NDArray, NDArray]:
        return 0.3 + widest * values / top, matplotlib.colors.to_rgba_array(INK, 0.12 + 0.78 * values / top)

    along = np.linspace(0, 1, 25)[:, None, None]
    bend = (points[a] + points[b]) / 2 * (1 - 0.3 * np.linalg.norm(points[a] - points[b], axis=1, keepdims=True))
    curves = (1 - along) ** 2 * points[a] + 2 * along * (1 - along) * bend + along**2 * points[b]
    widths, colours = style(index[a, b])
    axes.add_collection(LineCollection(list(curves.transpose(1, 0, 2)), linewidths=widths, colors=colours))
    values = np.array([float(f"{top * share:.2g}") for share in (0.1, 0.5, 1)])
    return [
        Line2D([], [], linewidth=width, color=colour, solid_capstyle="butt", label=f"{value:g}")
        for value, width, colour in zip(values, *style(values), strict=True)
    ]


def _nodes(axes: Axes, angles: NDArray, names: list[str], groups: Numbers) -> None:
    areas = np.maximum(groups / groups.max() * min(700, max(9000 / len(names), 60)), 6)
    axes.scatter(np.cos(angles), np.sin(angles), areas, NODE, edgecolors="white", zorder=3)
    for angle, name, area in zip(angles, names, areas, strict=True):
        x, y, away = np.cos(angle), np.sin(angle), np.sqrt(area) / 2 + 6
        place: dict = {"ha": "left" if x > 0 else "right", "va": "center", "size": 12}
        if len(names) > LEVEL_NAMES:
            place |= {"rotation": np.degrees(angle) + 180 * (x <= 0), "rotation_mode": "anchor", "size": 9}
        elif abs(x) < 0.1:
            place |= {"ha": "center", "va": "bottom" if y > 0 else "top"}
        text = name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"
        axes.annotate(text, (x, y), (x * away, y * away), textcoords="offset points", **place)

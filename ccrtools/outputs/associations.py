"""The edge list, and the folder of matrices for R."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from ccrtools import console
from ccrtools.analysis.agreement import Agreement
from ccrtools.analysis.associations import INDICES, Groups, Matrix, Network
from ccrtools.analysis.social import Society
from ccrtools.analysis.windows import Windows
from ccrtools.arrays import Flags
from ccrtools.files import safe_name
from ccrtools.media.sources import NOT_FOOTAGE
from ccrtools.outputs.tables import Cell, write_output, write_table


def write_edges(society: Society, out: Path | None = None) -> None:
    """Every pair, with the two names first, as igraph wants them."""
    first = next(iter(society.networks))
    header = ["a", "b", *filter(None, [society.by]), "together", "a_only", "b_only", *_measures(society, first)]
    write_table(header, (row for label in society.networks for row in _edges(society, label)), out)


def save_society(society: Society, out: Path) -> None:
    from ccrtools.outputs.network_plot import plot_network, ring_order

    write_output([], out / NOT_FOOTAGE)
    order = ring_order(np.sum([network.together for network in society.networks.values()], axis=0))
    top = max(np.nanmax(network.index("sri")) for network in society.networks.values())
    for label, network in society.networks.items():
        folder = out / safe_name(label) if society.by else out
        for stem, matrix in _matrices(network).items():
            rows = ([name, *map(_figure, row)] for name, row in zip(network.groups.names, matrix.tolist(), strict=True))
            write_table(["individual", *network.groups.names], rows, folder / f"{stem}.csv")
        _save_groups(network.groups, society.windows, folder)
        title = f"{len(network.groups.window):,} groups, in windows of {society.windows.seconds:g} s"
        plot_network(folder / "network.png", network, order, top, f"{label}: {title}" if label else title)
    if society.comparisons:
        rows = (
            [*[label] * bool(society.by), found.measure, *map(_figure, found[1:])]
            for label, found in _agreements(society)
        )
        write_table([*filter(None, [society.by]), *Agreement._fields], rows, out / "agreement.csv")
    write_edges(society, out / "edges.csv")


def report_agreement(society: Society) -> None:
    for label, found in _agreements(society):
        pearson, spearman, error, bias = ("NA" if math.isnan(value) else f"{value:.3f}" for value in found[3:])
        console.warn(
            f"{label and f'{label}: '}{found.measure} agreement with the tags, over {found.pairs:,} pairs in "
            f"{found.windows:,} windows: Pearson {pearson}, Spearman {spearman}, mean absolute error {error}, "
            f"mean error {bias}."
        )


def _agreements(society: Society) -> Iterator[tuple[str, Agreement]]:
    return ((label, found) for label, comparison in society.comparisons.items() for found in comparison.agreements())


def _matrices(network: Network) -> dict[str, Matrix]:
    distance = {} if network.distance is None else {"body_lengths": network.distance}
    return {index: network.index(index) for index in INDICES} | distance


def _measures(society: Society, label: str) -> dict[str, Matrix]:
    measures = _matrices(society.networks[label])
    for index in INDICES if society.comparisons else ():
        untagged = (np.full_like(measures[index], np.nan),) * 2
        both = society.comparisons[label].indices(index) if label in society.comparisons else untagged
        measures[f"predicted_{index}"], measures[f"tagged_{index}"] = both
    return measures


def _edges(society: Society, label: str) -> Iterator[list[Cell]]:
    network, measures = society.networks[label], _measures(society, label).values()
    names, columns = network.groups.names, [network.together, network.alone, network.alone.T, *measures]
    for a, b in combinations(range(len(names)), 2):
        yield [names[a], names[b], *[label] * bool(society.by), *(_figure(column[a, b].item()) for column in columns)]


def _figure(value: float) -> Cell:
    return "NA" if math.isnan(value) else round(value, 6)


def _save_groups(groups: Groups, windows: Windows, folder: Path) -> None:
    """gbi.csv has only noughts and ones, as asnipe wants; groups.csv says, row for row, where each group is from."""
    _save_mask(groups.names, groups.members, folder / "gbi.csv")
    if not groups.possible.all():
        _save_mask(groups.names, groups.possible, folder / "possible.csv")
    columns = (
        windows.source,
        windows.start.round(3),
        windows.filmed.round(3),
        windows.clock[0].astype("datetime64[s]"),
    )

    def rows() -> Iterator[list[Cell]]:
        for window, has_unknown in zip(groups.window, groups.has_unknown, strict=True):
            source, start, seconds, clock = (column[window].item() for column in columns)
            origin = windows.origins[source]
            date, time = (str(clock.date()), str(clock.time())) if origin.is_timed else (origin.period, None)
            yield [windows.sources[source], start, seconds, origin.camera, date, time, int(has_unknown)]

    write_table(("source", "start", "seconds", "camera", "date", "time", "unknown"), rows(), folder / "groups.csv")


def _save_mask(names: Sequence[str], mask: Flags, path: Path) -> None:
    write_table(names, (row.tolist() for row in mask.view(np.uint8)), path)

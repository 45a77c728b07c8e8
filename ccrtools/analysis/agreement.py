"""How well predicted association indices agree with those from tags, on the same windows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ccrtools.analysis.associations import INDICES, Groups, Matrix, Network, labels_of
from ccrtools.analysis.sightings import Sightings
from ccrtools.analysis.windows import Windows
from ccrtools.arrays import Flags
from ccrtools.errors import SetupError
from ccrtools.labels.matching import match_sources
from ccrtools.labels.table import respelt
from ccrtools.labels.tags import PARTIAL, Interval, Tags


class Agreement(NamedTuple):
    measure: str
    windows: int
    pairs: int
    pearson: float
    spearman: float
    mean_absolute_error: float
    mean_error: float
    """Predicted less tagged: below 0 if the predictions miss animals."""


@dataclass(frozen=True)
class Comparison:
    predicted: Network
    tagged: Network

    def indices(self, name: str) -> tuple[Matrix, Matrix]:
        """Predicted and tagged. A pair that only one of them ever saw is 0 in the other."""
        is_defined = self.predicted.is_defined | self.tagged.is_defined
        ours, theirs = (np.nan_to_num(network.index(name)) for network in (self.predicted, self.tagged))
        return np.where(is_defined, ours, np.nan), np.where(is_defined, theirs, np.nan)

    def agreements(self) -> Iterator[Agreement]:
        from scipy.stats import rankdata

        for name in INDICES:
            both = np.array([index[np.triu_indices(len(index), 1)] for index in self.indices(name)])
            both = both[:, ~np.isnan(both[0])]
            errors = both[0] - both[1] if both.size else np.array([np.nan])
            figures = _correlation(both), _correlation(rankdata(both, axis=1)), np.abs(errors).mean(), errors.mean()
            yield Agreement(name, len(self.tagged.groups.window), both.shape[1], *map(float, figures))


def tagged_sightings(listed: Sequence[Tags], predicted: Sightings) -> tuple[Sightings, list[str]]:
    """The tags of the predicted sources, of which the unlisted are `partial`; and the sources that are listed."""
    listed = respelt(listed, predicted.names)
    if not (matches := match_sources(predicted.sources, [tags.path for tags in listed])):
        raise SetupError(f"--labels lists none of the sources, such as {predicted.sources[0]}. Check its paths.")
    unlisted = replace(listed[0], intervals=[Interval(PARTIAL)])
    return Sightings.of((s, listed[matches[s]] if s in matches else unlisted) for s in predicted.sources), list(matches)


def comparisons_of(
    predicted: Groups, tagged: Groups, is_scored: Flags, windows: Windows, by: str | None
) -> dict[str, Comparison]:
    """From the groups of every window. Where a tagger could not name an animal, the true group is not known."""
    is_scored = is_scored & ~tagged.has_unknown & (predicted.members.any(1) | tagged.members.any(1))
    if not is_scored.any():
        raise SetupError("--labels has no window with a name, and without `unknown` or `partial`. Tag more footage.")
    predicted, tagged = predicted[is_scored], tagged[is_scored]
    labels = labels_of(tagged, windows, by)
    return {
        label: Comparison(Network.of(predicted[labels == label]), Network.of(tagged[labels == label]))
        for label in np.unique(labels).tolist()
    }


def _correlation(both: Matrix) -> float:
    return float(np.corrcoef(both).flat[1]) if both.shape[1] > 2 and np.ptp(both, axis=1).all() else np.nan

"""Who is seen with whom: a group for each window, and the association indices of Cairns and Schwager (1987)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ccrtools import console
from ccrtools.analysis.proximity import Places
from ccrtools.analysis.sightings import Sightings
from ccrtools.analysis.windows import Numbers, Windows
from ccrtools.arrays import Flags
from ccrtools.errors import SetupError
from ccrtools.files import natural_key
from ccrtools.labels.roster import Roster
from ccrtools.labels.tags import UNKNOWN

MOST_NAMES, ROWS_AT_ONCE = 2000, 1 << 14
INDICES = ("sri", "hwi")
Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class Groups:
    """A row for each window and a column for each name."""

    names: list[str]
    window: Numbers
    members: Flags
    possible: Flags
    """Who could have been there."""
    has_unknown: Flags

    def __getitem__(self, rows: Flags) -> "Groups":
        return Groups(self.names, self.window[rows], self.members[rows], self.possible[rows], self.has_unknown[rows])


@dataclass(frozen=True)
class Network:
    groups: Groups
    together: Numbers
    alone: Numbers
    """At [a, b], the groups with a and without b, though b could have been there."""
    is_defined: Flags
    distance: Matrix | None = None

    @classmethod
    def of(cls, groups: Groups) -> "Network":
        together, seen = np.zeros((2, len(groups.names), len(groups.names)), np.int64)
        for first in range(0, len(groups.window), ROWS_AT_ONCE):
            members, possible = (m[first : first + ROWS_AT_ONCE].astype("f") for m in (groups.members, groups.possible))
            together += (members.T @ members).astype(np.int64)
            seen += (members.T @ possible).astype(np.int64)
        return cls(groups, together, seen - together, seen + seen.T > 0)

    def index(self, name: str) -> Matrix:
        """`sri` or `hwi`. NaN where there is no evidence; 0 on the diagonal, as asnipe has it."""
        apart = (self.alone + self.alone.T) * {"sri": 1, "hwi": 0.5}[name]
        index = np.divide(self.together, self.together + apart, out=np.full(apart.shape, np.nan), where=self.is_defined)
        np.fill_diagonal(index, 0)
        return index


def sorted_names(names: Sequence[str]) -> list[str]:
    if len(names) > MOST_NAMES:
        raise SetupError(f"there are {len(names):,} names, and the limit is {MOST_NAMES:,}. Check the column of names.")
    return sorted(names, key=natural_key)


def groups_in(windows: Windows, seen: Sightings, names: list[str], roster: Roster | None) -> Groups:
    """For every window, even an empty one. A name at a date that the roster rules out is an unknown animal."""
    members, has_unknown = windows.having(seen, names), windows.having(seen, [UNKNOWN])[:, 0]
    possible = np.ones_like(members)
    if roster:
        earliest, latest = windows.clock
        for column, name in enumerate(names):
            stays = np.array(roster.stays_of(name), "datetime64[ms]")
            possible[:, column] = np.any([(start <= latest) & (earliest < end) for start, end in stays], axis=0)
        ruled_out = members & ~possible
        roster.report(dict(zip(names, ruled_out.sum(0).tolist(), strict=True)), "window")
        members &= possible
        has_unknown |= ruled_out.any(1)
    return Groups(names, np.arange(windows.count), members, possible, has_unknown)


def watched_groups(windows: Windows, seen: Sightings, everything: Groups) -> Groups:
    """The windows that have anybody in them, and that say who was not there."""
    is_group, is_watched = everything.members.any(1), windows.watched(seen)
    if not (is_group & is_watched).any():
        cause = "every window with a name is `partial`" if is_group.any() else "no individual is named in any bout"
        raise SetupError(f"{cause}, so there is no network. Give results or tags that cover everyone in view.")
    if left_out := (is_group & ~is_watched).sum():
        console.warn(f"{left_out:,} of {is_group.sum():,} groups are left out, since their time is partly `partial`.")
    groups = everything[is_group & is_watched]
    if unknowns := groups.has_unknown.sum():
        console.note(f"{unknowns:,} of {len(groups.window):,} groups also had an animal with no name.")
    return groups


def networks_of(groups: Groups, windows: Windows, by: str | None, has_roster: bool) -> dict[str, Network]:
    """By year or camera, or one network under "".

    Only a roster can say that somebody who was not seen in a year was alive in it, and so earns a 0.
    """
    labels = labels_of(groups, windows, by)
    networks = {}
    for label in sorted(np.unique(labels).tolist(), key=natural_key):
        own = groups[labels == label]
        is_known = (groups if has_roster or by == "camera" else own).members.any(0)
        networks[label] = Network.of(replace(own, possible=own.possible & is_known))
    return networks


def labels_of(groups: Groups, windows: Windows, by: str | None) -> NDArray[np.str_]:
    if by == "year":
        return np.datetime_as_string(windows.clock[0, groups.window], "Y").astype("U4")
    if by == "camera":
        return np.array([origin.camera or "" for origin in windows.origins])[windows.source[groups.window]]
    return np.full(len(groups.window), "")


def with_distances(networks: dict[str, Network], places: Places, windows: Windows) -> dict[str, Network]:
    """The median for each pair, over the groups that have both."""
    names = next(iter(networks.values())).groups.names
    owner, members = np.full(windows.count + 1, -1), np.zeros((windows.count + 1, len(names)), bool, order="F")
    for number, network in enumerate(networks.values()):
        owner[network.groups.window], members[network.groups.window] = number, network.groups.members
    sampled, distances = places.windows_of(windows), np.full((len(networks), len(names), len(names)), np.nan)
    are_together = np.sum([network.together for network in networks.values()], axis=0)
    for a, b in combinations(range(len(names)), 2):
        if are_together[a, b]:
            samples, apart = places.apart(names[a], names[b])
            window = sampled[samples]
            owners = np.where(members[window, a] & members[window, b], owner[window], -1)
            for number in np.unique(owners[owners >= 0]):
                distances[number, a, b] = distances[number, b, a] = np.median(apart[owners == number])
    return {label: replace(n, distance=d) for (label, n), d in zip(networks.items(), distances, strict=True)}

"""Who cannot be in a source, going by its date and the roster."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ccrtools.labels.origins import Stamps, origins_of, starts_of
from ccrtools.labels.roster import Roster
from ccrtools.labels.sources_table import SourcesTable
from ccrtools.stages.inputs import Footage, Records


@dataclass
class Absent:
    """With no roster, nobody is."""

    roster: Roster | None = None
    table: SourcesTable | None = None
    _by_source: dict[str, list[str]] = field(default_factory=dict)

    def check(self, names: Iterable[str], inputs: Sequence[Footage | Records]) -> None:
        """Before any work, so that undated footage stops a run at once. Records are checked as they come."""
        if self.roster:
            self.roster.check(names)
            self.look_up([s for given in inputs if isinstance(given, Footage) for s in given.sources], silent=False)

    def look_up(self, sources: Iterable[str], stamps: Stamps | None = None, silent: bool = True) -> None:
        if self.roster and (new := [source for source in sources if source not in self._by_source]):
            origins, listed = origins_of(new, self.table, stamps, silent=silent), set(self.roster.stays)
            for source, start in starts_of(origins, "--roster").items():
                self._by_source[source] = sorted(
                    listed - {*self.roster.possible(listed, start, origins[source].latest)}
                )

    def from_source(self, source: str) -> list[str]:
        """In lower case."""
        self.look_up([source])
        return self._by_source.get(source, [])

    def among(self, names: Sequence[str], source: str) -> NDArray[np.bool_]:
        absent = self.from_source(source)
        return np.array([name.casefold() in absent for name in names]) if absent else np.zeros(len(names), bool)

"""Options that say when and where footage was recorded, and who could be in it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

if TYPE_CHECKING:
    from ccrtools.labels.origins import Origin, Stamps
    from ccrtools.labels.roster import Roster
    from ccrtools.labels.sources_table import SourcesTable

By = Annotated[Literal["year", "camera"] | None, Option(help="Give the figures for each year, or for each camera.")]
OutTables = Annotated[Path | None, Option(metavar="DIR", help="Also write files for R to this new or empty folder.")]


@dataclass(frozen=True)
class Sources:
    """For a command that uses dates or cameras."""

    sources: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A table of `path,camera,recorded,clock_offset`; a folder covers its files. "
            "By default, each file's own metadata.",
        ),
    ] = None

    @cached_property
    def table(self) -> "SourcesTable | None":
        from ccrtools.labels.sources_table import read_sources_table

        return read_sources_table(self.sources) if self.sources else None

    def origins(self, sources: Iterable[str], stamps: "Stamps | None" = None) -> "dict[str, Origin]":
        from ccrtools.labels.origins import origins_of

        return origins_of(sources, self.table, stamps)


@dataclass(frozen=True)
class Study(Sources):
    """For a command that also rules names out by date."""

    roster: Annotated[
        Path | None, Option(metavar="FILE", help="A table of `individual,from,to`: who could be there when.")
    ] = None

    def read_roster(self) -> "Roster | None":
        from ccrtools.labels.roster import read_roster

        return read_roster(self.roster) if self.roster else None

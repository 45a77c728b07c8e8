"""The options that every results command shares. Each group stands for all of its fields: see `with_groups`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ccrtools.commands.options import Inputs, MinLength, seconds_option
from ccrtools.files import check_not_an_input
from ccrtools.records import Record

if TYPE_CHECKING:
    from ccrtools.analysis.bouts import SourceBouts
    from ccrtools.analysis.correcting import Corrector
    from ccrtools.stages.inputs import Records


@dataclass(frozen=True)
class Results:
    """Records, as a review has corrected them."""

    inputs: Inputs = None
    corrections: Annotated[
        Path | None, Option(metavar="FILE", help="Corrections from `review`. They override only what was reviewed.")
    ] = None

    @cached_property
    def corrector(self) -> "Corrector | None":
        if self.corrections is None:
            return None
        from ccrtools.analysis.correcting import Corrector

        return Corrector(self.corrections)

    def files(self, needs: str = "names", instead: str = "", is_lean: bool = False) -> "list[Records]":
        """Each input on its own. `instead` is another key that will do; for `is_lean`, see `read_stream`."""
        from ccrtools.stages.inputs import record_inputs

        corrector, files = self.corrector, record_inputs(self.inputs, needs, instead, is_lean=is_lean)
        return [replace(given, records=corrector.corrected(given.records)) for given in files] if corrector else files

    def records(self, needs: str = "names") -> Iterator[Record]:
        return (record for given in self.files(needs) for record in given.records)

    def check_out(self, out: Path | None) -> None:
        check_not_an_input(out, filter(None, [*(self.inputs or ()), self.corrections]))


@dataclass(frozen=True)
class Joining:
    """How frames become bouts."""

    min_length: MinLength = 0.5
    max_gap: Annotated[
        float, Option(parser=seconds_option, metavar="SECONDS", help="Join bouts that are no further apart than this.")
    ] = 1.0

    def bouts(self, files: "list[Records]") -> "Iterator[SourceBouts]":
        """Of `Results.files()`."""
        from ccrtools.analysis.bouts import bouts_of

        records = (record for given in files for record in given.records)
        unprocessed = (source for given in files for source in given.unprocessed)
        return bouts_of(records, self.min_length, self.max_gap, unprocessed)

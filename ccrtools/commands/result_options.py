"""The options that every results command shares. Each group stands for all of its fields: see `groups.py`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ccrtools.commands.options import Inputs, MinLength, seconds_option
from ccrtools.errors import SetupError
from ccrtools.files import check_not_an_input
from ccrtools.records import Record

if TYPE_CHECKING:
    from ccrtools.analysis.bouts import SourceBouts
    from ccrtools.analysis.correcting import Corrector
    from ccrtools.stages.inputs import Records

TrueLabels = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="What was really there: tags or, where the command says so, the answers to an audit."),
]


@dataclass(frozen=True)
class Results:
    """Records, as a review has corrected them."""

    inputs: Inputs = None
    corrections: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Corrections from `review`. They override only what was reviewed."),
    ] = None
    """A list only so that a second file is refused, and does not silently take the place of the first."""

    @cached_property
    def corrector(self) -> "Corrector | None":
        if not self.corrections:
            return None
        if len(self.corrections) > 1:
            raise SetupError("--corrections takes one file. Give the latest, or put the rows of all of them in one.")
        from ccrtools.analysis.correcting import Corrector

        return Corrector(self.corrections[0])

    def files(self, needs: str = "names", instead: str = "", is_lean: bool = False) -> "list[Records]":
        """Each input on its own. `instead` is another key that will do; for `is_lean`, see `read_stream`."""
        from ccrtools.stages.inputs import record_inputs

        corrector, files = self.corrector, record_inputs(self.inputs, needs, instead, is_lean=is_lean)
        return [replace(given, records=corrector.corrected(given.records)) for given in files] if corrector else files

    def records(self, needs: str = "names", instead: str = "") -> Iterator[Record]:
        from ccrtools.stages.inputs import records_in

        return records_in(self.files(needs, instead))

    def check_out(self, out: Path | None, *other_inputs: Path) -> None:
        check_not_an_input(out, [*(self.inputs or ()), *(self.corrections or ()), *other_inputs])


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
        from ccrtools.stages.inputs import records_in, unprocessed_in

        return bouts_of(records_in(files), self.min_length, self.max_gap, unprocessed_in(files))

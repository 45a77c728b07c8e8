from typing import Annotated

from typer import Option

from ccrtools.commands.options import OutFile
from ccrtools.commands.result_options import Joining, Results


def bouts(
    results: Results,
    joining: Joining,
    summary: Annotated[
        bool, Option("--summary", help="Give the time on screen for each individual and video instead.")
    ] = False,
    out: OutFile = None,
) -> None:
    """Say who was visible from when to when, as a label table.

    Animals that were counted but not named are `unknown`, and time that the records do not cover is `partial`.

    Example: ccrtools run footage/ | ccrtools bouts > bouts.csv
    """
    from ccrtools.outputs.bout_summary import write_summary
    from ccrtools.outputs.label_table import write_label_table

    results.check_out(out)
    found = joining.bouts(results.files(is_lean=True))
    if summary:
        write_summary(found, out)
    else:
        write_label_table((source.tags for source in found), out)

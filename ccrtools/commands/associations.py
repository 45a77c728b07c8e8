from pathlib import Path
from typing import Annotated

from typer import Option

from ccrtools.commands.label_options import Labelling
from ccrtools.commands.options import seconds_option
from ccrtools.commands.result_options import Joining, Results, TrueLabels
from ccrtools.commands.study_options import By, OutTables, Study
from ccrtools.errors import SetupError
from ccrtools.files import check_unused

SHORTEST_WINDOW_SECONDS = 0.01


def associations(
    results: Results,
    window: Annotated[
        float,
        Option(parser=seconds_option, metavar="SECONDS", help="Everyone seen within a window this long is one group."),
    ],
    joining: Joining,
    study: Study,
    labelling: Labelling,
    by: By = None,
    labels: TrueLabels = None,
    out: OutTables = None,
) -> None:
    """Say who is seen with whom: simple-ratio and half-weight indices for each pair, from records or a label table.

    With --out, also matrices, the group-by-individual matrix for R's asnipe, and a picture.
    With --labels, also how well the indices agree with those from the tags.
    Records that have `locations` also give each pair's distance in body lengths.

    Example: ccrtools associations names.jsonl --window 60 --by year --roster roster.csv --out networks/
    """
    from ccrtools.analysis.social import Grouping
    from ccrtools.outputs.associations import report_agreement, save_society, write_edges
    from ccrtools.stages.inputs import holds_labels

    if window < SHORTEST_WINDOW_SECONDS:
        raise SetupError(f"--window {window:g} is shorter than a frame. Give the length of a sampling period.")
    if out:
        check_unused(out)
    grouping = Grouping(window, by, study.table, study.read_roster())
    truth = labelling.tags(labels) if labels else None
    if not (tables := [Path(given) for given in results.inputs or () if holds_labels(given)]):
        society = grouping.of_records(results.files(is_lean=True), joining.bouts, truth)
    elif len(tables) < len(results.inputs or ()):
        raise SetupError(f"{tables[0]}: labels cannot be mixed with records. Make those a table with `ccrtools bouts`.")
    elif results.corrections:
        raise SetupError(
            f"{tables[0]}: --corrections are for records, not labels. Give the records that were reviewed."
        )
    else:
        society = grouping.of_tags(labelling.tags(tables), truth)
    if out:
        save_society(society, out)
    report_agreement(society)
    write_edges(society)

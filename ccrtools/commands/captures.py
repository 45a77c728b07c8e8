from pathlib import Path
from typing import Annotated

from typer import Option

from ccrtools import console
from ccrtools.commands.options import seconds_option
from ccrtools.commands.result_options import Joining, Results
from ccrtools.commands.study_options import OutTables, Study
from ccrtools.files import check_unused


def captures(
    results: Results,
    joining: Joining,
    study: Study,
    independence: Annotated[
        float,
        Option(
            parser=seconds_option,
            metavar="SECONDS",
            help="Merge sightings at a camera that are no further apart than this. 30m is 30 minutes.",
        ),
    ] = 1800,
    deployments: Annotated[
        Path | None,
        Option(metavar="FILE", help="A table of `camera,x,y,start,end`. With it, --out gets the files for R's secr."),
    ] = None,
    occasion: Annotated[int, Option(min=1, max=3660, metavar="DAYS", help="The length of secr's occasions.")] = 1,
    out: OutTables = None,
) -> None:
    """Say who came to which camera when, and whether it was reviewed. Unidentified visits are `unknown`.

    With --deployments and --out, also the capture and trap files for R's secr, with effort.

    Example: ccrtools captures names.jsonl --sources sources.csv --deployments deployments.csv --out secr/
    """
    from ccrtools.analysis.captures import captures_in
    from ccrtools.analysis.effort import effort_of
    from ccrtools.analysis.survey import survey_of
    from ccrtools.labels.deployments import read_deployments
    from ccrtools.outputs.captures import report_captures, save_secr, write_captures
    from ccrtools.stages.inputs import stamps_in

    if out:
        check_unused(out)
    table, roster = study.table, study.read_roster()
    deployed = read_deployments(deployments) if deployments else None
    files = results.files(is_lean=True)
    survey = survey_of(joining.bouts(files), table, stamps_in(files), deployed)
    found = captures_in(survey, independence, roster, deployed.traps if deployed else ())
    effort = effort_of(survey, deployed, occasion) if deployed else None
    report_captures(found, survey, effort)
    if effort and out:
        save_secr(found, effort, out)
    elif effort:
        console.note("add --out DIR to write the files for secr.")
    if out:
        write_captures(found, effort, out / "captures.csv")
    write_captures(found, effort)

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from ccrtools.commands.detect import Detect
from ccrtools.commands.naming import EnrolNew
from ccrtools.commands.options import Compute, Inputs, Out, Sample, Smooth
from ccrtools.commands.route import Route
from ccrtools.commands.study_options import Study
from ccrtools.errors import SetupError

PathName = Annotated[
    Literal["ccr", "faces", "bodies"],
    Option("--path", help="ccr is count, crop and recognise; the others are detect, track and tri-id."),
]
ResultsFolder = Annotated[
    Path | None, Option(metavar="DIR", help="Write a result for each file here. Run again, it does only what is left.")
]
ShardText = Annotated[
    str | None, Option(metavar="I/N", help="With --results, do one of N equal shares. `slurm` reads them from the job.")
]
Status = Annotated[bool, Option("--status", help="Only say how far a results folder has got.")]


def run(
    detect: Detect,
    sample: Sample,
    compute: Compute,
    study: Study,
    inputs: Inputs = None,
    path: PathName = "ccr",
    smooth: Smooth = None,
    enrol_new: EnrolNew = None,
    out: Out = None,
    results: ResultsFolder = None,
    shard: ShardText = None,
    status: Status = False,
) -> None:
    """Do a whole path in one process, decoding once. With --out, also write the crops, a folder a name.

    Example: ccrtools run archive/ --results results/
    """
    from ccrtools.archive.mirror import Found
    from ccrtools.records import write_records
    from ccrtools.stages.absent import Absent
    from ccrtools.stages.inputs import sort_inputs

    if status:
        from ccrtools.archive.status import report_status

        if results is None and len(inputs or ()) != 1:
            raise SetupError("--status is about one results folder. Give it as --results DIR.")
        report_status(results or Path(*inputs or ()), Found.of(inputs) if results and inputs else None)
        return
    if path != "ccr" and smooth is not None:
        raise SetupError(f"--path {path} averages over whole tracks, so takes no --smooth. Leave it out.")
    if path == "ccr" and (detect != Detect() or enrol_new):
        raise SetupError("--from, --local, --threshold and --enrol-new need --path faces or --path bodies.")
    route = Route(path, detect, sample, compute, smooth, Absent(study.read_roster(), study.table))
    if results is None:
        if shard:
            raise SetupError("--shard shares out the work on a results folder. Give --results DIR too.")
        write_records(route.records(sort_inputs(inputs), enrol_new, out))
        return
    from ccrtools.archive.filling import fill
    from ccrtools.archive.shards import Shard

    if out or enrol_new:
        raise SetupError("--out and --enrol-new cannot be resumed or shared out, so do not go with --results.")
    own = Shard.of(shard) if shard else Shard()
    made = route.made()
    fill(results, Found.of(inputs or ["-"]), made, own, route.absent, partial(route.work, seat=own.number - 1))

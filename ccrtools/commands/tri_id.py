from typing import Annotated

from typer import Option

from ccrtools.commands.naming import EnrolNew, Naming
from ccrtools.commands.options import Compute, Inputs, Kind, Out, Sample, WholeFrame
from ccrtools.commands.study_options import Study

RegionKind = Annotated[Kind | None, Option(help="The regions to name. By default those that come first, else face.")]


def tri_id(
    sample: Sample,
    compute: Compute,
    study: Study,
    inputs: Inputs = None,
    kind: RegionKind = None,
    whole_frame: WholeFrame = False,
    enrol_new: EnrolNew = None,
    out: Out = None,
) -> None:
    """Name each face or body, from a gallery or a trained model. With --out, also write each beside its match.

    Example: ccrtools detect-faces vid.mp4 | ccrtools track | ccrtools tri-id > names.jsonl
    """
    from ccrtools.records import write_records
    from ccrtools.stages.absent import Absent
    from ccrtools.stages.describe import described_frames

    absent = Absent(study.read_roster(), study.table)
    naming, frames = Naming.of_inputs(inputs, kind, whole_frame, sample, compute)
    absent.check(naming.gallery.card.names, naming.inputs)
    described = described_frames(frames, naming.describer, naming.gallery.card.kind)
    write_records(naming.records((frame.record for frame in described), absent, enrol_new, out))

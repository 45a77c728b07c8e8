from functools import partial
from typing import Annotated, Literal

from typer import Option

from ccrtools.commands.detect import Detect
from ccrtools.commands.options import Compute, Inputs, Kind, Out, Sample, Smooth
from ccrtools.commands.tri_id import EnrolNew, Naming
from ccrtools.errors import SetupError

Route = Annotated[
    Literal["ccr", "faces", "bodies"],
    Option("--path", help="ccr is count, crop and recognise; the others are detect, track and tri-id."),
]
KINDS: dict[str, Kind] = {"faces": "face", "bodies": "body"}


def run(
    detect: Detect,
    sample: Sample,
    compute: Compute,
    inputs: Inputs = None,
    path: Route = "ccr",
    smooth: Smooth = None,
    enrol_new: EnrolNew = None,
    out: Out = None,
) -> None:
    """Do a whole path in one process, decoding once. With --out, also write the crops, a folder a name.

    Example: ccrtools run footage/ > names.jsonl
    """
    from ccrtools.stages.inputs import sort_inputs

    if path != "ccr":
        from ccrtools.networks.model_file import read_identity_card

        if smooth is not None:
            raise SetupError(f"--path {path} averages over whole tracks, so takes no --smooth. Leave it out.")
        card = read_identity_card(compute.models, KINDS[path])
        frames = detect.frames(KINDS[path], sort_inputs(inputs), sample.reading(), compute, needs_pixels=True)
        naming = Naming.of(card, sample, compute)
        from ccrtools.archive.run import tracked_and_described

        naming.emit(tracked_and_described(frames, naming.describer, card.kind), enrol_new, out)
        return
    if detect != Detect() or enrol_new:
        raise SetupError("--from, --local, --threshold and --enrol-new need --path faces or --path bodies.")
    given, reading, model = sort_inputs(inputs), sample.reading(), compute.model()
    from ccrtools.archive.run import run_frames
    from ccrtools.commands.emit import emit
    from ccrtools.outputs.images import save_by_name
    from ccrtools.stages.pixels import read_frames

    size = (model.card.counter or model.card.recogniser).size
    frames = read_frames(given, compute.tuned(reading, model.runtime, size))
    emit(run_frames(frames, model, smooth, keep_pixels=bool(out)), out, partial(save_by_name, card=model.card))

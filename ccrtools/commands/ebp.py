from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from ccrtools.commands.naming import Naming
from ccrtools.commands.options import Compute, Inputs, Kind, Sample, WholeFrame


def ebp(
    sample: Sample,
    compute: Compute,
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder for the pictures, a folder a name.")],
    inputs: Inputs = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="Explain this name for every region, not the predicted one.")
    ] = None,
    layer: Annotated[
        str | None, Option(metavar="NAME", help="Stop at this layer, such as layer2, not at the pixels.")
    ] = None,
    contrastive: Annotated[bool, Option("--contrastive", help="Show only what sets this individual apart.")] = False,
    kind: Annotated[
        Kind | None, Option(help="Explain tri-id's model of this kind, in a folder that also has a ccr model.")
    ] = None,
    whole_frame: WholeFrame = False,
) -> None:
    """Show what the recogniser looked at, by Excitation Backprop: each crop beside its attention map.

    Example: ccrtools run vid.mp4 --fps 1 | ccrtools ebp --contrastive --out attention/
    """
    from ccrtools.networks.cards import KINDS
    from ccrtools.networks.model_file import has_identity, has_model

    compute = replace(compute, precision="float32")  # the shares are tiny numbers
    has_gallery = any(has_identity(compute.models, own) for own in KINDS)
    if kind or whole_frame or (has_gallery and not has_model(compute.models, "ccr")):
        naming, frames = Naming.of_inputs(inputs, kind, whole_frame, sample, compute)
        from ccrtools.stages.explain import Question
        from ccrtools.stages.explain_identity import explain_identities
        from ccrtools.stages.identify import Judge

        frames = explain_identities(frames, Judge(naming.gallery), naming.describer, Question(name, layer, contrastive))
    else:
        given = compute.inputs_to_recognise(inputs)
        reading, model = sample.reading(), compute.model()
        from ccrtools.stages.explain import Question, explain_frames
        from ccrtools.stages.pixels import read_frames

        frames = read_frames(given, compute.tuned(reading, model.runtime), model.card.regions_seen)
        frames = explain_frames(frames, model, Question(name, layer, contrastive))
    from ccrtools.commands.emit import emit
    from ccrtools.outputs.images import save_attention

    emit(frames, out, save_attention)

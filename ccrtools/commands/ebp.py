from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from ccrtools.commands.options import Compute, Inputs, Sample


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
) -> None:
    """Show what the recogniser looked at, by Excitation Backprop: each crop beside its attention map.

    Example: ccrtools run vid.mp4 --fps 1 | ccrtools ebp --contrastive --out attention/
    """
    from ccrtools.stages.inputs import record_inputs, sort_inputs

    given = record_inputs(inputs, "regions") if compute.card().region_kind else sort_inputs(inputs)
    reading, model = sample.reading(), replace(compute, precision="float32").model()  # the shares are tiny numbers
    from ccrtools.commands.emit import emit
    from ccrtools.outputs.images import save_attention
    from ccrtools.stages.explain import Question, explain_frames
    from ccrtools.stages.pixels import read_frames

    frames = read_frames(given, compute.tuned(reading, model.runtime), model.card.regions_seen)
    emit(explain_frames(frames, model, Question(name, layer, contrastive)), out, save_attention)

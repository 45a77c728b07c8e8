from functools import partial

from ccrtools.commands.options import Compute, Inputs, Out, Sample, Smooth


def recognise(sample: Sample, compute: Compute, inputs: Inputs = None, smooth: Smooth = None, out: Out = None) -> None:
    """Score and name the individuals in each frame's regions. With --out, also write the crops, a folder a name.

    Example: ccrtools count vid.mp4 | ccrtools crop | ccrtools recognise > names.jsonl
    """
    from ccrtools.stages.inputs import record_inputs, sort_inputs

    given = record_inputs(inputs, "regions") if compute.card().region_kind else sort_inputs(inputs)
    reading, model = sample.reading(), compute.model()
    from ccrtools.commands.emit import emit
    from ccrtools.outputs.images import save_by_name
    from ccrtools.stages.pixels import read_frames
    from ccrtools.stages.recognise import recognise_frames

    frames = read_frames(given, compute.tuned(reading, model.runtime), model.card.regions_seen)
    emit(recognise_frames(frames, model, smooth, keep_pixels=bool(out)), out, partial(save_by_name, card=model.card))

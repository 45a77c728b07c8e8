from functools import partial

from ccrtools.commands.options import Compute, Inputs, Out, Sample, Smooth
from ccrtools.commands.study_options import Study


def recognise(
    sample: Sample, compute: Compute, study: Study, inputs: Inputs = None, smooth: Smooth = None, out: Out = None
) -> None:
    """Score and name the individuals in each frame's regions. With --out, also write the crops, a folder a name.

    Example: ccrtools count vid.mp4 | ccrtools crop | ccrtools recognise > names.jsonl
    """
    from ccrtools.stages.absent import Absent

    given = compute.inputs_to_recognise(inputs)
    absent = Absent(study.read_roster(), study.table)
    absent.check(compute.card().names, given)
    reading, model = sample.reading(), compute.model()
    from ccrtools.commands.emit import emit
    from ccrtools.outputs.images import save_by_name
    from ccrtools.stages.pixels import read_frames
    from ccrtools.stages.recognise import recognise_frames

    frames = read_frames(given, compute.tuned(reading, model.runtime), model.card.regions_seen)
    emit(recognise_frames(frames, model, smooth, bool(out), absent), out, partial(save_by_name, card=model.card))

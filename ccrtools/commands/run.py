from functools import partial

from ccrtools.commands.options import Compute, Inputs, Out, Sample, Smooth


def run(sample: Sample, compute: Compute, inputs: Inputs = None, smooth: Smooth = None, out: Out = None) -> None:
    """Count, crop and recognise in one process, decoding once. With --out, also write the crops, a folder a name.

    Example: ccrtools run footage/ > names.jsonl
    """
    from ccrtools.stages.inputs import sort_inputs

    given, reading, model = sort_inputs(inputs), sample.reading(), compute.model()
    from ccrtools.archive.run import run_frames
    from ccrtools.commands.emit import emit
    from ccrtools.outputs.images import save_by_name
    from ccrtools.stages.pixels import read_frames

    card = model.card
    frames = read_frames(given, compute.tuned(reading, model.runtime, (card.counter or card.recogniser).size))
    emit(run_frames(frames, model, smooth, keep_pixels=bool(out)), out, partial(save_by_name, card=card))

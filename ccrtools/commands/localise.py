from ccrtools.commands.options import Compute, Decode, Inputs, Out


def localise(decode: Decode, compute: Compute, inputs: Inputs = None, out: Out = None) -> None:
    """Give a box and a point for each named individual. With --out, also write annotated frames.

    Example: ccrtools run vid.mp4 | ccrtools localise --out annotated/
    """
    from ccrtools.stages.inputs import record_inputs

    given, model = record_inputs(inputs, "names"), compute.model()
    from ccrtools.commands.emit import emit
    from ccrtools.outputs.images import save_annotated
    from ccrtools.stages.localise import localise_frames, named_regions
    from ccrtools.stages.pixels import read_frames

    reading = compute.tuned(decode.reading(), model.runtime)
    frames = read_frames(given, reading, lambda record: None if out else named_regions(record, model.card))
    emit(localise_frames(frames, model), out, save_annotated)

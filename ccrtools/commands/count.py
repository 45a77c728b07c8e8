from ccrtools.commands.options import Compute, Inputs, Out, Sample


def count(sample: Sample, compute: Compute, inputs: Inputs = None, out: Out = None) -> None:
    """Count the animals in each frame, and map where they are. With --out, also write the frames, a folder a count.

    Example: ccrtools count vid.mp4 | ccrtools crop | ccrtools recognise
    """
    from ccrtools.stages.inputs import sort_inputs

    given, reading, model = sort_inputs(inputs), sample.reading(), compute.model()
    from ccrtools.commands.emit import emit
    from ccrtools.outputs.images import save_by_count
    from ccrtools.stages.count import count_frames, counter_of
    from ccrtools.stages.pixels import read_frames

    frames = read_frames(given, compute.tuned(reading, model.runtime, counter_of(model.card).size))
    emit(count_frames(frames, model), out, save_by_count)

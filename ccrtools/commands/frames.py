from ccrtools.commands.options import Inputs, Out, Sample


def frames(sample: Sample, inputs: Inputs = None, out: Out = None) -> None:
    """Give a bare record for each sampled frame. With --out, also write the frames.

    Example: ccrtools frames vid.mp4 --fps 1 --out frames/
    """
    from ccrtools.commands.emit import emit
    from ccrtools.outputs.images import save_frame
    from ccrtools.stages.inputs import sort_inputs
    from ccrtools.stages.pixels import no_pixels, read_frames, whole_frame

    emit(read_frames(sort_inputs(inputs), sample.reading(), whole_frame if out else no_pixels), out, save_frame)

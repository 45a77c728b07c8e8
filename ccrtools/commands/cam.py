from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Annotated

from typer import Option

from ccrtools.commands.options import Compute, Inputs, Out, Sample

Overlay = Annotated[bool, Option("--overlay", help="Draw each map over its frame, instead of as a small grey image.")]


def cam(sample: Sample, compute: Compute, inputs: Inputs = None, out: Out = None, overlay: Overlay = False) -> None:
    """Add the counter's map to records that lack it. With --out, also write the maps.

    Example: ccrtools count vid.mp4 | ccrtools cam --overlay --out maps/
    """
    from ccrtools.commands.emit import emit
    from ccrtools.errors import SetupError
    from ccrtools.outputs.images import save_map
    from ccrtools.stages.frame import Frame
    from ccrtools.stages.inputs import sort_inputs
    from ccrtools.stages.pixels import read_frames

    def with_cams(frames: Iterator[Frame]) -> Iterator[Frame]:
        """No model is loaded until a record needs one."""
        for frame in frames:
            if "cam" in frame.record:
                yield frame
            else:
                from ccrtools.stages.count import count_frames

                yield from count_frames(chain([frame], frames), compute.model(), only_missing_cam=True)

    if overlay and not out:
        raise SetupError("--overlay needs somewhere to write. Add --out DIR.")
    frames = read_frames(sort_inputs(inputs), sample.reading(), lambda r: None if overlay or "cam" not in r else [])
    emit(with_cams(frames), out, partial(save_map, as_overlay=overlay))

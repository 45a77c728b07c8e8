"""The main job in one process: the same stages as the pipe, with one decode."""

from collections.abc import Iterable, Iterator

from ccrtools.networks.ccr import Model
from ccrtools.stages.absent import Absent
from ccrtools.stages.count import count_frames
from ccrtools.stages.crop import crop_frames
from ccrtools.stages.frame import Frame
from ccrtools.stages.recognise import recognise_frames


def run_frames(
    frames: Iterable[Frame], model: Model, smooth_seconds: float | None, keep_pixels: bool, absent: Absent
) -> Iterator[Frame]:
    if model.card.counter is not None:
        frames = crop_frames(count_frames(frames, model))
    return recognise_frames(frames, model, smooth_seconds, keep_pixels, absent)

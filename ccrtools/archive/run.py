"""A whole path in one process: the same stages as the pipe, with one decode."""

from collections.abc import Iterable, Iterator

from ccrtools.networks.ccr import Model
from ccrtools.networks.gallery import Describer
from ccrtools.records import Record
from ccrtools.stages.absent import Absent
from ccrtools.stages.count import count_frames
from ccrtools.stages.crop import crop_frames
from ccrtools.stages.describe import DESCRIPTION, described_frames
from ccrtools.stages.frame import Frame
from ccrtools.stages.quality import checked_faces
from ccrtools.stages.recognise import recognise_frames
from ccrtools.stages.track import track_records


def tracked_and_described(detected: Iterable[Frame], describer: Describer, kind: str) -> Iterator[Record]:
    """Regions are embedded before they are tracked, so that no pixels wait for the tracker."""
    checked = checked_faces(detected, only_usable=False) if kind == "face" else detected
    for record in track_records(described_frames(checked, describer, kind)):
        for region in record["regions"]:
            if region["track"] is None:
                region.pop(DESCRIPTION, None)
        yield record


def run_frames(
    frames: Iterable[Frame], model: Model, smooth_seconds: float | None, keep_pixels: bool, absent: Absent
) -> Iterator[Frame]:
    if model.card.counter is not None:
        frames = crop_frames(count_frames(frames, model))
    return recognise_frames(frames, model, smooth_seconds, keep_pixels, absent)

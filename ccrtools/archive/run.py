"""A whole path in one process: the same stages as the pipe, with one decode."""

from collections import deque
from collections.abc import Iterable, Iterator

from ccrtools.media.picture import Picture
from ccrtools.networks.ccr import Model
from ccrtools.networks.gallery import Describer
from ccrtools.records import Record
from ccrtools.stages.absent import Absent
from ccrtools.stages.count import count_frames
from ccrtools.stages.crop import crop_frames
from ccrtools.stages.describe import described_frames, with_repeats_marked
from ccrtools.stages.frame import Frame
from ccrtools.stages.quality import checked_faces
from ccrtools.stages.recognise import recognise_frames
from ccrtools.stages.track import track_records


def tracked_and_described(detected: Iterable[Frame], describer: Describer, kind: str) -> Iterator[Record]:
    """Pixels wait for the tracker, which is a second late and gives the records back in order."""
    pictures: deque[Picture | None] = deque()

    def waiting(frames: Iterable[Frame]) -> Iterator[Frame]:
        for frame in frames:
            pictures.append(frame.picture if frame.record["regions"] else None)
            yield Frame(frame.record)

    checked = checked_faces(detected, only_usable=False) if kind == "face" else detected
    tracked = with_repeats_marked(track_records(waiting(checked)), kind)
    frames = (Frame(record, pictures.popleft()) for record in tracked)
    return (frame.record for frame in described_frames(frames, describer, kind))


def run_frames(
    frames: Iterable[Frame], model: Model, smooth_seconds: float | None, keep_pixels: bool, absent: Absent
) -> Iterator[Frame]:
    if model.card.counter is not None:
        frames = crop_frames(count_frames(frames, model))
    return recognise_frames(frames, model, smooth_seconds, keep_pixels, absent)

"""`run --path faces` or `bodies`: the pipe's own stages between the detector and the naming, with one decode."""

from collections.abc import Iterable, Iterator

from ccrtools.networks.gallery import Describer
from ccrtools.records import Record
from ccrtools.stages.describe import DESCRIPTION, described_frames
from ccrtools.stages.frame import Frame
from ccrtools.stages.quality import checked_faces
from ccrtools.stages.track import track_records


def tracked_and_described(detected: Iterable[Frame], describer: Describer, kind: str) -> Iterator[Record]:
    """Regions are embedded before they are tracked, so that no pixels wait for the tracker."""
    checked = checked_faces(detected, only_usable=False) if kind == "face" else detected
    for record in track_records(described_frames(checked, describer, kind)):
        for region in record["regions"]:
            if region["track"] is None:
                region.pop(DESCRIPTION, None)
        yield record

"""Boxes that someone else found, from a file of any of the three formats."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.labels.boxes import Boxes
from ccrtools.labels.document import Document
from ccrtools.labels.formats.megadetector import read_megadetector
from ccrtools.labels.formats.mot import is_mot, read_mot
from ccrtools.labels.listing import Asked
from ccrtools.labels.matching import ends_as_listed, match_sources
from ccrtools.labels.reading import Labels


@dataclass(frozen=True)
class Detections:
    path: Path
    listed: list[Boxes]
    are_shares: bool = False
    """Whether corners are shares of the frame, rather than pixels."""
    covers_one_video: bool = False
    """Whether the file names no source, and a frame with no row has nobody in it."""
    threshold: float = 0.0

    def by_source(self, sources: Collection[str]) -> dict[str, Boxes]:
        """A source that the file says nothing about is reported and left out: it must not pass for an empty one."""
        if self.covers_one_video:
            if len(sources) > 1:
                raise SetupError(f"{self.path}: a MOT table is for one video, and {len(sources)} are given. Give one.")
            return dict.fromkeys(sources, self.listed[0])
        places = match_sources(sources, [boxes.path for boxes in self.listed])
        matched = {source: self.listed[places[source]] for source in sources if source in places}
        matched = {s: boxes for s, boxes in matched.items() if ends_as_listed(s, boxes.path, boxes.listed_as)}
        if unlisted := [source for source in sources if source not in matched]:
            console.fail(f"{console.some(unlisted)}: not in {self.path}, so left out. Check the paths in it.", unlisted)
        if failed := {source: f"{source} ({boxes.failure})" for source, boxes in matched.items() if boxes.failure}:
            console.fail(
                f"{console.some(failed.values())}: failed in {self.path}, so left out. Detect them again.", failed
            )
        return {source: boxes for source, boxes in matched.items() if not boxes.failure}

    def step(self, used: Collection[Boxes]) -> int | None:
        """The widest sampling that takes every listed frame; None if any will do."""
        return None if self.covers_one_video else math.gcd(*(frame for own in used for frame in own.frames)) or None


def read_detections(path: Path) -> Detections:
    document = Document(path)
    text = "" if document.is_workbook else document.text
    if text.lstrip().startswith(("{", "[")) or path.suffix.lower() == ".json":
        listed, threshold = read_megadetector(path, text)
        return Detections(path, listed, are_shares=True, threshold=threshold)
    if is_mot(text):
        return Detections(path, [read_mot(path, text)], covers_one_video=True, threshold=1e-9)  # 0 means "ignore"
    return Detections(path, Labels([path], Asked(wants_boxes=True)).boxes())

"""Boxes that someone drew or found, by source and frame."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, slots=True)
class TrueBox:
    box: tuple[float, ...]
    individual: str | None = None
    track: str | None = None
    score: float | None = None


@dataclass
class Boxes:
    """The labelled frames of one source. A frame with an empty list shows nobody."""

    path: Path
    listed_as: str
    frames: dict[int, list[TrueBox]] = field(default_factory=dict)
    failure: str | None = None
    """Why whoever made the file could not look at this source."""

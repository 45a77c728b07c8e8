"""Boxes that someone drew or found, by source and frame."""

from dataclasses import dataclass, field, replace
from pathlib import Path

SAME_ANIMAL_OVERLAP = 0.5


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


def together(earlier: list[TrueBox], later: list[TrueBox]) -> list[TrueBox]:
    """Two files' boxes in one frame. One in the same place as an earlier one is that animal, and may give its name."""
    boxes, free = list(earlier), set(range(len(earlier)))
    for true in later:
        overlap, place = max(((_overlap(true, earlier[place]), place) for place in free), default=(0, 0))
        if overlap < SAME_ANIMAL_OVERLAP:
            boxes.append(true)
        else:
            free.remove(place)
            boxes[place] = replace(boxes[place], individual=boxes[place].individual or true.individual)
    return boxes


def _overlap(one: TrueBox, other: TrueBox) -> float:
    a, b = one.box, other.box
    shared = max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
    return shared and shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)

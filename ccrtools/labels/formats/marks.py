"""What the drawing programs' formats share: checked JSON, outlines as boxes, and naming what was drawn."""

import math
import re
from collections.abc import Collection, Sequence
from typing import Annotated, Any, NamedTuple

import msgspec

from ccrtools.labels.boxes import TrueBox
from ccrtools.labels.listing import LABEL, Annotations, Listing
from ccrtools.labels.tags import PARTIAL, UNKNOWN
from ccrtools.media.facts import Facts
from ccrtools.typed import number_in

LARGEST = 1e10
Number = Annotated[float, msgspec.Meta(ge=-LARGEST, le=LARGEST)]
Corners = tuple[float, ...]
"""Empty for a mark that has no outline, such as a point."""


class Mark(NamedTuple):
    """One animal in one picture. `boxes` is that picture's list, which it will join."""

    source: Listing
    boxes: list[TrueBox]
    attributes: dict[str, str]
    corners: Corners = ()
    track: str | None = None
    score: float | None = None
    is_crowd: bool = False


def add_marks(found: Annotations, marks: Sequence[Mark], declared: Collection[str] = ()) -> None:
    attribute = found.name_attribute((mark.attributes for mark in marks), declared)
    for mark in marks:
        text = mark.attributes.get(attribute, "")
        text = re.sub(r"[,;|]", " ", text) if attribute == LABEL else text
        if not mark.corners:
            found.counts["marks with no outline"] += 1
            mark.boxes.extend(TrueBox((), name) for name in found.names_in(text) or [UNKNOWN])
        elif mark.corners[2] > mark.corners[0] and mark.corners[3] > mark.corners[1]:
            found.counts["boxes"] += 1
            mark.boxes.append(TrueBox(mark.corners, found.name_of_box(text), mark.track, mark.score))
        else:
            found.counts["shapes with no area"] += 1
        if mark.is_crowd:
            mark.boxes.append(TrueBox((), PARTIAL))


def shaped[T](found: Annotations, value: Any, shape: type[T], place: str = "") -> T:
    try:
        return msgspec.convert(value, shape, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        problem = f"{place and f'{place}: '}not as {found.format} has it ({error})"
        raise found.error(f"{problem}. Save it again from the program that made it.") from error


def number(found: Annotations, text: str | None, what: str) -> float:
    try:
        value = number_in((text or "").strip(), expects_decimal_comma=True)
    except ValueError as error:
        raise found.error(f"{what} ({(text or 'empty')[:40]}) {error}") from error
    if abs(value) > LARGEST:
        raise found.error(f"{what} ({text}) is far too large. Correct it.")
    return value


def as_text(value: Any) -> str:
    """An attribute's value. A list, or a set of ticked boxes, becomes several names in a cell."""
    if isinstance(value, dict):
        value = [key for key, is_ticked in value.items() if is_ticked]
    values = value if isinstance(value, list) else [value]
    return ";".join(str(one).strip() for one in values if type(one) in (str, int))


def sized(width: float | None, height: float | None) -> Facts:
    return Facts(size=(round(width), round(height))) if width and height and min(width, height) >= 1 else Facts()


def from_size(x: float, y: float, width: float, height: float) -> Corners:
    return around([x, x + width], [y, y + height])


def around(xs: Sequence[float], ys: Sequence[float]) -> Corners:
    return (min(xs), min(ys), max(xs), max(ys)) if xs and ys else (0, 0, 0, 0)


def around_ellipse(x: float, y: float, radius_x: float, radius_y: float, radians: float = 0.0) -> Corners:
    cos, sin = math.cos(radians), math.sin(radians)
    half_width, half_height = math.hypot(radius_x * cos, radius_y * sin), math.hypot(radius_x * sin, radius_y * cos)
    return x - half_width, y - half_height, x + half_width, y + half_height

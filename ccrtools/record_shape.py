"""What the known keys of a record may hold. Any other key passes, unless it is nested absurdly deep."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, ValidationError, convert

MOST_PIXELS = 250_000_000
MOST_NESTING = 32

Index = Annotated[int, Meta(ge=0, lt=1 << 40)]
Side = Annotated[int, Meta(gt=0, lt=MOST_PIXELS)]
Seconds = Annotated[float, Meta(ge=0, lt=1e9)]
Coordinate = Annotated[float, Meta(gt=-1e9, lt=1e9)]
Text = Annotated[str, Meta(min_length=1)]
NONE: Any = None
"""A default that costs nothing to make. Unlike an optional type, it does not let a null through."""


class _Imaged(Struct, kw_only=True, gc=False):
    image: Text = "-"


class _Region(_Imaged, kw_only=True):
    box: tuple[Coordinate, Coordinate, Coordinate, Coordinate]
    kind: str = ""
    name: str | None = None
    score: float = 0
    flaws: list[Any] = NONE
    scores: dict[str, float] = NONE
    track: Index | None = None

    def __post_init__(self) -> None:
        x1, y1, x2, y2 = self.box
        if x1 >= x2 or y1 >= y2:
            raise ValueError


class _Location(_Region, kw_only=True):
    point: tuple[Coordinate, Coordinate]


class _Record(_Imaged, kw_only=True):
    source: Text
    frame: Index
    count: Index = 0
    time: Seconds = 0
    until: Seconds = 0
    width: Side = 1
    height: Side = 1
    cam: _Imaged = NONE
    used_for: Literal["training", "validation"] = "training"
    models: dict[str, Text] = NONE
    regions: list[_Region] = NONE
    scores: dict[str, float] = NONE
    names: list[str] = NONE
    reviewed: dict[str, bool] = NONE
    locations: dict[str, _Location] = NONE


_WANTED = {
    "a path": ("source", "image"),
    "a whole number from 0": ("frame", "count"),
    "a number of seconds": ("time", "until"),
    "a number of pixels": ("width", "height"),
    "a map from `ccrtools count`": ("cam",),
    "training or validation": ("used_for",),
    "model ids by role": ("models",),
    "a list of regions, each with a box [x1, y1, x2, y2]": ("regions",),
    "numbers by name": ("scores",),
    "a list of names": ("names",),
    "true or false by name": ("reviewed",),
    "a box and a point by name": ("locations",),
}


def check_shape(record: Any, line: bytes) -> None:
    """ValueError says what is wrong with the record that was on the line."""
    try:
        convert(record, _Record)
    except ValidationError as error:
        if type(record) is not dict or "source" not in record or "frame" not in record:
            raise ValueError("is not a record with `source` and `frame`") from None
        key = re.findall(r" - at `\$\.(\w+)", str(error))[-1]
        if key not in ("frame", "count", "width", "height") or type(record[key]) is not float or record[key] % 1:
            wanted = next(words for words, keys in _WANTED.items() if key in keys)
            raise ValueError(f"has `{key}` that is not {wanted}") from None
        record[key] = int(record[key])  # as pandas and R may write them
        check_shape(record, line)
    if b"\\u0000" in line and "\0" in _paths_in(record):
        raise ValueError("has a path with a null character")
    if line.count(b"[") + line.count(b"{") > MOST_NESTING and _is_too_deep(record):
        raise ValueError(f"is nested more than {MOST_NESTING} deep")


def _paths_in(record: Any) -> str:
    imaged = (record, record.get("cam", {}), *record.get("regions", ()))
    return "".join([record["source"], *(own.get("image", "") for own in imaged)])


def _is_too_deep(record: Any) -> bool:
    level = [record]
    for _ in range(MOST_NESTING):
        inside = (value for own in level for value in (own.values() if type(own) is dict else own))
        if not (level := [value for value in inside if type(value) in (dict, list)]):
            return False
    return True

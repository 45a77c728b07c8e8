"""What the known keys of a record may hold. Any other key passes, unless it is nested absurdly deep."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Required, TypedDict

from msgspec import DecodeError, Meta, ValidationError, convert, json

MOST_PIXELS = 250_000_000
MOST_NESTING = 32
BACKSLASH = ord("\\")

Index = Annotated[int, Meta(ge=0, lt=1 << 40)]
Side = Annotated[int, Meta(gt=0, lt=MOST_PIXELS)]
Seconds = Annotated[float, Meta(ge=0, lt=1e9)]
Coordinate = Annotated[int, Meta(gt=-(10**9), lt=10**9)] | Annotated[float, Meta(gt=-1e9, lt=1e9)]
Text = Annotated[str, Meta(min_length=1)]


class _Imaged(TypedDict, total=False):
    image: Text


class _Region(_Imaged, total=False):
    box: Required[Annotated[list[Coordinate], Meta(min_length=4, max_length=4)]]
    kind: str
    name: str | None
    score: float
    flaws: list[Any]
    scores: dict[str, float]
    track: Index | None
    carried: Any


class _Location(_Region):
    point: Annotated[list[Coordinate], Meta(min_length=2, max_length=2)]


class _Record(_Imaged, total=False):
    source: Required[Text]
    frame: Required[Index]
    count: Index
    time: Seconds
    until: Seconds
    width: Side
    height: Side
    last: Any
    looked: Any
    cam: _Imaged
    used_for: Literal["training", "validation"]
    models: dict[str, Text]
    regions: list[_Region]
    scores: dict[str, float]
    names: list[str]
    reviewed: dict[str, bool]
    locations: dict[str, _Location]


_DECODER = json.Decoder(_Record)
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
        key = _key_at_fault(record, line)
    except ValidationError as error:
        if type(record) is not dict or "source" not in record or "frame" not in record:
            raise ValueError("is not a record with `source` and `frame`") from None
        key = re.findall(r" - at `\$\.(\w+)", str(error))[-1]
    if key in ("frame", "count", "width", "height") and type(record[key]) is float and record[key] % 1 == 0:
        record[key] = int(record[key])  # as pandas and R may write them
        check_shape(record, line)
    elif key:
        raise ValueError(f"has `{key}` that is not {next(words for words, keys in _WANTED.items() if key in keys)}")
    elif line.count(b"[") + line.count(b"{") > MOST_NESTING and _is_too_deep(record):
        raise ValueError(f"is nested more than {MOST_NESTING} deep")


def known_keys_in(line: bytes) -> Any:
    """Twice as quick as reading a whole record and checking it. None if anything is amiss."""
    try:
        record = _DECODER.decode(line if line.isascii() else line.decode())  # or damage in a skipped key would pass
    except (DecodeError, RecursionError, UnicodeDecodeError):
        return None
    return None if _key_at_fault(record, line) else record


def _key_at_fault(record: Any, line: bytes) -> str | None:
    """What types cannot say: that a box has an inside, and that a path has no null character."""
    has_escapes = BACKSLASH in line
    if "regions" in record and _any_at_fault(record["regions"], has_escapes):
        return "regions"
    if "locations" in record and _any_at_fault(record["locations"].values(), has_escapes):
        return "locations"
    if has_escapes:
        paths = {"source": record["source"], "image": record.get("image"), "cam": record.get("cam", {}).get("image")}
        return next((key for key, path in paths.items() if "\0" in (path or "")), None)
    return None


def _any_at_fault(regions: Iterable[Any], has_escapes: bool) -> bool:
    for region in regions:
        x1, y1, x2, y2 = region["box"]
        if x1 >= x2 or y1 >= y2 or (has_escapes and "\0" in region.get("image", "")):
            return True
    return False


def _is_too_deep(record: Any) -> bool:
    level = [record]
    for _ in range(MOST_NESTING):
        inside = (value for own in level for value in (own.values() if type(own) is dict else own))
        if not (level := [value for value in inside if type(value) in (dict, list)]):
            return False
    return True

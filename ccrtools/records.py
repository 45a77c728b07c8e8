"""The record: one JSON line for each sampled frame. Its types, and reading, checking and writing it."""

import codecs
import errno
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import orjson

from ccrtools import console
from ccrtools.errors import InputError, OutputClosed, SetupError, cause_of
from ccrtools.record_shape import check_shape, known_keys_in

Record = dict[str, Any]
Region = dict[str, Any]
Box = tuple[int, int, int, int]
"""x1, y1, x2, y2 in pixels of the upright, square-pixel frame; far edges excluded."""

FOLDER_RECORDS = "records.jsonl"
UNFINISHED_RECORDS = ".records.unfinished"
STANDARD_INPUT_NAME = "standard input"
LONGEST_LINE_BYTES = 16 << 20
MOST_ANIMALS = 1000
FAINTEST_ANIMAL = 0.2
"""A detection that scores less is neither named nor counted."""
TIME_DECIMALS = SCORE_DECIMALS = 6
NO_RESULTS = "the input has no records with results. Check the stage before this one."
MADE_BY = {
    "cam": "ccrtools count",
    "regions": "ccrtools count | ccrtools crop` or `ccrtools detect-faces",
    "track": "ccrtools track",
    "scores": "ccrtools recognise` or `ccrtools tri-id",
    "names": "ccrtools recognise",
    "locations": "ccrtools localise",
}


def parse_record(line: bytes) -> Record:
    """The record on a line; ValueError says what is wrong with it."""
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        raise ValueError("is not JSON" if line.endswith(b"\n") else "is cut off") from None
    check_shape(record, line)
    return record


def read_stream(stream: IO[bytes], name: str, folder: Path | None = None, is_lean: bool = False) -> Iterator[Record]:
    """Records line by line. A bad line is reported and passed over; a bad first line means the wrong input.

    `image` paths that are relative to `folder` are made usable from the working directory. A lean reading is for
    a command that passes no record on and reads no pixels: it may leave out the keys that ccrtools does not know.
    """
    any_good = False
    for number, line in enumerate(iter(partial(stream.readline, LONGEST_LINE_BYTES), b""), 1):
        if is_lean and (record := known_keys_in(line)):
            any_good = True
            yield record
            continue
        if len(line) == LONGEST_LINE_BYTES:
            raise InputError(f"{name}, line {number}: longer than {LONGEST_LINE_BYTES >> 20} MB, so not a record.")
        try:
            record = parse_record(line := line.removeprefix(codecs.BOM_UTF8))
        except ValueError as error:
            if line.strip():
                problem = f"{name}, line {number}: {error}. Give one UTF-8 JSON record a line (with jq, use -c)."
                if not any_good:
                    raise InputError(problem) from None
                console.fail(problem)
        else:
            any_good = True
            yield with_image_paths(record, partial(_beside, folder)) if folder and b'"image"' in line else record


def read_file(path: str | Path, is_lean: bool = False) -> Iterator[Record]:
    try:
        with Path(path).open("rb") as stream:
            yield from read_stream(stream, str(path), Path(path).parent, is_lean)
    except OSError as error:
        raise InputError(f"{path}: {cause_of(error)}. Check the path.") from error


def _beside(folder: Path, image: str) -> str:
    """Records saved from standard output have paths that are relative to the working directory already."""
    return image if Path(image).is_file() and not (folder / image).is_file() else os.path.normpath(folder / image)


def read_standard_input(is_lean: bool = False) -> Iterator[Record]:
    if sys.stdin is None or sys.stdin.isatty():
        raise SetupError("no input. Name videos, images, folders or .jsonl files, or pipe records in.")
    return read_stream(sys.stdin.buffer, STANDARD_INPUT_NAME, is_lean=is_lean)


def with_image_paths(record: Record, moved: Callable[[str], str]) -> Record:
    """A copy in which every `image` path, at any depth, has been through `moved`."""

    def visit(value: Any) -> Any:
        if type(value) is list:
            return [visit(item) for item in value]
        if type(value) is dict:
            return {k: moved(v) if k == "image" and type(v) is str else visit(v) for k, v in value.items()}
        return value

    return record | visit(
        {key: record[key] for key in ("image", "cam", "regions", "annotated", "ebp") if key in record}
    )


def require(record: Record, *keys: str) -> None:
    """Stop, naming the missing stage, if the record lacks a key."""
    for key in keys:
        if key not in record:
            raise lacking(place_of(record), key)


def require_of_regions(record: Record, key: str) -> None:
    if any(key not in region for region in record["regions"]):
        raise lacking(place_of(record), key)


def lacking(place: str, key: str, remedy: str = "") -> SetupError:
    remedy = remedy or f"Pipe it through `{MADE_BY.get(key, 'ccrtools frames')}` first."
    return SetupError(f"{place} has no `{key}`. {remedy}")


def place_of(record: Record) -> str:
    return f"{record['source']}, frame {record['frame']}"


def follows(earlier: Record, later: Record) -> bool:
    """Whether `later` goes straight on from `earlier`: the same source and shot, with no gap and no step back."""
    return (
        later["source"] == earlier["source"]
        and later["frame"] > earlier["frame"]
        and not later.get("cut")
        and abs(later.get("time", -1) - earlier.get("until", -2)) < 1e-3
    )


def was_looked_at(record: Record) -> bool:
    """A frame that a file of boxes passed over still counts if a tracker carried a named animal into it."""
    return record.get("looked") is not False or bool(record.get("names"))


def clip_box(box: Iterable[float], size: tuple[int, int]) -> Box:
    """Whole pixels inside the frame, at least one each way."""
    left, top, right, bottom = map(round, box)
    x1, y1 = min(max(left, 0), size[0] - 1), min(max(top, 0), size[1] - 1)
    return x1, y1, min(max(right, x1 + 1), size[0]), min(max(bottom, y1 + 1), size[1])


def size_of(record: Record) -> tuple[int, int]:
    return record["width"], record["height"]


def found_region(box: Iterable[float], size: tuple[int, int], kind: str, score: float | None) -> Region:
    region: Region = {"box": list(clip_box(box, size)), "kind": kind}
    return region if score is None else region | {"score": round(score, SCORE_DECIMALS)}


def regions_of(record: Record, kind: str) -> list[Region]:
    return [region for region in record.get("regions", ()) if region.get("kind", kind) == kind]


def replace_regions(record: Record, kind: str, regions: list[Region]) -> None:
    """A stage replaces the regions of its own kind, and keeps the others."""
    record.pop("looked", None)
    record["regions"] = [other for other in record.get("regions", ()) if other.get("kind", kind) != kind] + regions


def names_of(region: Region, record: Record) -> list[str]:
    """An animal's own name, if it has one; for a group, everyone named in the frame."""
    return list(filter(None, [region["name"]])) if "name" in region else record["names"]


def line_of(record: Record) -> bytes:
    try:
        return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)
    except orjson.JSONEncodeError as error:
        raise InputError(f"a record cannot be written ({cause_of(error)}). Check the keys added to it.") from error


def write_records(records: Iterable[Record]) -> None:
    write_lines(map(line_of, records))


def write_lines(lines: Iterable[bytes]) -> None:
    """To standard output, each line at once, so that the next stage never waits on a buffer."""
    for line in lines:
        try:
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
        except OSError as error:
            if error.errno in (errno.EPIPE, errno.EINVAL):  # Windows reports a closed pipe as the second
                raise OutputClosed from error
            raise SetupError(f"standard output cannot be written ({cause_of(error)}). Make room.") from error

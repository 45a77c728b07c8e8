"""The label table: `video,start,end,individual`, `image,individual`, or a folder of stills for each name."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.labels.sheet import Row, read_rows
from ccrtools.labels.tags import NOT_NAMES, PARTIAL, Interval, Tags
from ccrtools.media.sources import is_still, sources_in
from ccrtools.typed import seconds_in

SYNONYMS = {
    "video": ["file", "filename", "file name", "path", "source", "clip", "video file", "video name"],
    "image": ["photo", "picture"],
    "start": ["start time", "begin", "from", "onset"],
    "end": ["end time", "stop", "stop time", "to", "offset"],
    "individual": ["name", "names", "individuals", "id", "identity", "subject", "animal", "who"],
}
LAYOUTS = [("video", "start", "end", "individual"), ("image", "individual")]


def read_labels(path: Path) -> list[Tags]:
    """The tags of each listed source, in the table's order."""
    listed = _from_folders(path) if path.is_dir() else _from_table(path)
    if not listed:
        raise SetupError(f"{path}: lists no videos or images. Add a row for each stretch that an animal is visible.")
    uses = Counter(interval.individual for tags in listed for interval in tags.intervals)
    if "NA" in uses:
        console.warn(f"{path}: NA is read as an individual's name. For nobody, leave the cell empty.")
    return respelt(listed, [name for name, _ in uses.most_common()])


def respelt(listed: Sequence[Tags], preferred: Iterable[str]) -> list[Tags]:
    """Names that differ only in letter case are one individual, spelt as first in `preferred`."""
    spellings: dict[str, str] = {}
    for name in preferred:
        spellings.setdefault(name.casefold(), name)
    used = {interval.individual for tags in listed for interval in tags.intervals}
    chosen = {name: spellings.get(name.casefold(), name) for name in used}
    if changed := [f"{name} as {chosen[name]}" for name in sorted(used) if chosen[name] != name]:
        console.warn(f"reading {console.some(changed)}, since only the letter case differs.")
    return [replace(t, intervals=[replace(i, individual=chosen[i.individual]) for i in t.intervals]) for t in listed]


def listed_path(table: Path, row: Row) -> tuple[Path, str]:
    """The file that a row names, and how the row spells it."""
    if not (text := (row.cells.get("video") or row.cells.get("image", "")).replace("\\", "/")):
        raise row.error("names no video or image. Fill in the first column on every row.")
    path = beside(table, text)
    if not path.suffix and not path.is_file():
        raise row.error(f"{text} is not a file's name. Add its ending, such as .mp4, or remove the row.")
    return path, text


def beside(table: Path, text: str) -> Path:
    return Path(os.path.normpath(table.parent / text))


def names_in_cell(cell: str) -> list[str]:
    names = [" ".join(name.split()) for name in re.split(r"[,;|]", cell) if name.strip()]
    words = [unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in names]
    return [word if word in NOT_NAMES else name for name, word in zip(names, words, strict=True)]


def checked_name(text: str) -> str:
    """A name as a table would have it, or a refusal if no table could."""
    names = names_in_cell(unicodedata.normalize("NFC", text))
    if len(names) != 1 or names[0] in NOT_NAMES or not names[0].isprintable():
        raise SetupError(f"`{text}` cannot be a name. Leave out , ; and |, and the words {', '.join(NOT_NAMES)}.")
    return names[0]


def _from_folders(root: Path) -> list[Tags]:
    listed = []
    for source in filter(is_still, sources_in(str(root))):
        parts = Path(source).relative_to(root).parts
        if len(parts) == 1:
            raise SetupError(f"{source}: not in a folder named after an individual. Move it into one.")
        names = names_in_cell(unicodedata.normalize("NFC", parts[0]))
        listed.append(Tags(Path(source), "/".join(parts), [Interval(name) for name in names]))
    return listed


def _from_table(table: Path) -> list[Tags]:
    listed: dict[Path, Tags] = {}
    nameless: dict[Path, Row] = {}
    rows = list(read_rows(table, SYNONYMS, LAYOUTS))
    _check_for_row_numbers(rows)
    resolved = cache(Path.resolve)
    for row in rows:
        spelt, text = listed_path(table, row)
        tags = listed.setdefault(path := resolved(spelt), Tags(spelt, text))
        if row.cells.get("start") == row.cells.get("end") == "NA":  # how R writes a row of empty cells
            row.cells.update({column: "" for column, cell in row.cells.items() if cell == "NA"})
        names = names_in_cell(row.cells["individual"])
        has_times = bool(row.cells.get("start") or row.cells.get("end"))
        if is_still(spelt) or (not has_times and set(names) <= {PARTIAL}):
            tags.intervals += [Interval(name) for name in names]
        elif names:
            tags.intervals += [Interval(name, *_span(row)) for name in names]
        elif has_times:
            nameless.setdefault(path, row)
    for path, row in nameless.items():
        if listed[path].intervals:
            console.warn(f"{row.place}: times with no name tag nobody. If an animal was there, write `unknown`.")
    return list(listed.values())


def _check_for_row_numbers(rows: Sequence[Row]) -> None:
    cells = [row.cells["individual"] for row in rows]
    is_numbering = any(cells == [str(n) for n in range(first, first + len(cells))] for first in (0, 1))
    if rows and is_numbering and rows[0].headings["individual"].casefold() == "id":
        raise rows[0].error("the `id` column only numbers the rows. Head the column of names `individual`.")


def _span(row: Row) -> tuple[float, float]:
    if not (row.cells.get("start") and row.cells.get("end")):
        raise row.error("a name in a video needs both a start and an end. Fill them in.")
    start, end = row.parsed("start", seconds_in), row.parsed("end", seconds_in)
    if end < start:
        raise row.error(f"end ({row.cells['end']}) is before start ({row.cells['start']}).")
    if end == start:
        console.warn(f"{row.place}: start and end are the same, so the row tags no frame.")
    return start, end

"""The `--sources` table, `path,camera,recorded,clock_offset`, and which of its rows cover each source."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PureWindowsPath

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.labels.dates import Dates, Period, is_blank, offset_in
from ccrtools.labels.sheet import Row, read_rows
from ccrtools.media.sources import STILLS, VIDEOS
from ccrtools.typed import from_cell

CAMERA_SYNONYMS = ["camera id", "cameraid", "camera name", "cam", "station", "trap", "trap id", "site"]
SYNONYMS = {
    "path": ["file", "filename", "file name", "file path", "filepath", "folder", "directory", "source", "video"],
    "camera": CAMERA_SYNONYMS,
    "recorded": ["date", "datetime", "date time", "date/time", "timestamp", "start", "recorded at", "datetimeoriginal"],
    "time": ["time of day", "start time"],
    "clock offset": ["clockoffset", "clock-offset", "offset", "time offset"],
}
LAYOUTS = [("path", "camera"), ("path", "recorded"), ("path", "clock offset"), ("path", "time")]
Parts = tuple[str, ...]


@dataclass(frozen=True)
class Entry:
    """A row. None is a cell left empty."""

    camera: str | None
    recorded: Period | None
    clock_offset: float | None
    listed_as: str = field(compare=False)
    place: str = field(compare=False)

    @property
    def is_file(self) -> bool:
        return os.path.splitext(self.listed_as)[1].lower() in STILLS | VIDEOS  # noqa: PTH122


@dataclass(frozen=True)
class SourcesTable:
    path: Path
    entries: list[Entry]

    def covering(self, sources: Collection[str]) -> dict[str, list[Entry]]:
        """For each source, its own row and then those of its folders, nearest first."""
        real = cache(os.path.realpath)

        def key(path: str) -> str:
            """A file is known by its folder's real path, which is much quicker to find than its own."""
            folder, name = os.path.split(path)
            is_file = os.path.splitext(name)[1].lower() in STILLS | VIDEOS  # noqa: PTH122
            return _folded(f"{real(folder)}/{name}" if is_file else real(path))

        folder = self.path.parent.absolute()
        listed: dict[str, tuple[str, Entry]] = {}
        for entry in self.entries:
            path = os.path.normpath(folder / entry.listed_as)
            if (earlier := listed.setdefault(key(path), (path, entry))[1]) != entry:
                raise SetupError(f"{entry.place}: {entry.listed_as} has another row, at {earlier.place}. Keep one.")
        lineages = {source: list(_lineage(source)) for source in sources}
        keys = {path: key(path) for path in {path for lineage in lineages.values() for path in lineage}}
        found = {path: listed[known][1] for path, known in keys.items() if known in listed}
        spare = [listed[known] for known in listed.keys() - keys.values()]
        found |= _by_ending([path for path in keys if path not in found], spare)
        used = {entry.place for entry in found.values()}
        if lost := sorted(e.listed_as for path, e in spare if e.place not in used and not Path(path).exists()):
            console.warn(f"{self.path}: no source, file or folder fits {console.some(lost, 3)}. Check the spelling.")
        return {source: [found[path] for path in lineage if path in found] for source, lineage in lineages.items()}


def read_sources_table(path: Path) -> SourcesTable:
    rows = list(read_rows(path, SYNONYMS, LAYOUTS))
    for row in rows:  # a date and a time of day may have a column each
        cells = (row.cells.get(column, "") for column in ("recorded", "time"))
        row.cells["recorded"] = " ".join(cell for cell in cells if not is_blank(cell))
    dates = Dates(rows, ["recorded"])
    return SourcesTable(path, [_entry(row, dates) for row in rows])


def camera_in(row: Row) -> str | None:
    cell = row.cells.get("camera", "")
    return None if cell in ("", "NA") else " ".join(from_cell(cell).split())


def _entry(row: Row, dates: Dates) -> Entry:
    if not (text := from_cell(row.cells["path"]).replace("\\", "/")):
        raise row.error("names no file or folder. Fill in `path`; a full stop stands for the table's own folder.")
    offset = None if is_blank(row.cells.get("clock offset", "")) else row.parsed("clock offset", offset_in)
    return Entry(camera_in(row), dates.period(row, "recorded"), offset, text, row.place)


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold().replace("\\", "/")


def _parts(path: str) -> Parts:
    return tuple(part for part in _folded(path).split("/") if part not in ("", ".", ".."))


def _lineage(source: str) -> Iterator[str]:
    """A source and each folder above it."""
    path, below = os.path.abspath(source.replace("\\", "/")), None  # noqa: PTH100
    while path != below:
        yield path
        path, below = os.path.dirname(path), path  # noqa: PTH120


def _by_ending(paths: Sequence[str], spare: Sequence[tuple[str, Entry]]) -> dict[str, Entry]:
    """For footage that has moved: the row with the longest ending in common, unless both are at hand.

    Cameras reuse file names, so all of a relative path must fit, and of an absolute one the file's folder too.
    """
    endings: dict[Parts, list[tuple[str, Entry]]] = defaultdict(list)
    for listed, entry in spare:
        parts = _parts(entry.listed_as)
        is_absolute = bool(PureWindowsPath(entry.listed_as).anchor)
        for depth in range(1 + entry.is_file if is_absolute else len(parts), len(parts) + 1):
            endings[parts[-depth:]].append((listed, entry))
    exists = cache(os.path.exists)
    claims: dict[str, list[tuple[int, str, list[Entry]]]] = defaultdict(list)
    for path in paths if endings else ():
        parts = _parts(path)
        for depth in range(len(parts), 0, -1):
            rivals = endings.get(parts[-depth:], ())
            if fitting := [entry for listed, entry in rivals if not (exists(listed) and exists(path))]:
                claims[fitting[0].place].append((depth, path, fitting))
                break
    return dict(map(_sole_claim, claims.values()))


def _sole_claim(claims: Sequence[tuple[int, str, list[Entry]]]) -> tuple[str, Entry]:
    longest = max(depth for depth, _, _ in claims)
    (_, path, (entry, *other_rows)), *others = sorted(claim for claim in claims if claim[0] == longest)
    if other_rows or others:
        doubt = f"is like {other_rows[0].listed_as}" if other_rows else f"fits both {path} and {others[0][1]}"
        raise SetupError(f"{entry.place}: {entry.listed_as} {doubt}. Give its path from the table's folder.")
    return path, entry

"""The `--sources` table, `path,camera,recorded,clock_offset`, and which of its rows cover each source."""

# ruff: noqa: PTH100, PTH118, PTH120 (pathlib is several times slower, and a survey has 100,000 paths)
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from pathlib import Path, PureWindowsPath

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.labels.dates import Dates, Period, is_blank, offset_in
from ccrtools.labels.document import Document
from ccrtools.labels.sheet import Row, read_rows, tables_in, word_of
from ccrtools.media.sources import STILLS, VIDEOS

CAMERA_SYNONYMS = ["camera id", "camera name", "cam", "station", "trap", "trap id", "site"]
SYNONYMS = {
    "path": ["file", "file name", "file path", "folder", "directory", "source", "video", "image"],
    "camera": CAMERA_SYNONYMS,
    "recorded": ["date", "date time", "date/time", "timestamp", "start", "recorded at", "date time original"],
    "time": ["time of day", "start time"],
    "clock offset": ["offset", "time offset"],
}
NEAR_MISSES = {"camera": r"^cam", "recorded": r"record|date", "clock offset": r"clock|off?set|drift|correction"}
"""A heading like this is meant as that column. Passed over, it would leave the cameras' own times in force."""
LAYOUTS = [("path", "camera"), ("path", "recorded"), ("path", "clock offset"), ("path", "time")]
FOOTAGE = tuple(STILLS | VIDEOS)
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
        return _is_footage(self.listed_as)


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
            return _folded(f"{real(folder)}/{name}" if _is_footage(name) else real(path))

        listed: dict[str, tuple[str, Entry]] = {}
        for entry in self.entries:
            path = os.path.abspath(self.path_of(entry))
            if (earlier := listed.setdefault(key(path), (path, entry))[1]) != entry:
                raise SetupError(f"{entry.place}: {entry.listed_as} has another row, at {earlier.place}. Keep one.")
        lineages = {source: list(_lineage(source)) for source in sources}
        keys = {path: key(path) for path in {path for lineage in lineages.values() for path in lineage}}
        found = {path: listed[known][1] for path, known in keys.items() if known in listed}
        spare = [listed[known] for known in listed.keys() - keys.values()]
        found |= _by_ending([path for path in keys if path not in found], spare)
        return {source: [found[path] for path in lineage if path in found] for source, lineage in lineages.items()}

    def path_of(self, entry: Entry) -> str:
        return os.path.normpath(os.path.join(os.path.dirname(self.path), entry.listed_as))

    def report(self, covering: Mapping[str, Sequence[Entry]]) -> None:
        """Tell of rows and sources that found no partner, since a misspelt path would silently lose its offset."""
        used = {entry.listed_as for entries in covering.values() for entry in entries}
        spare = [entry for entry in self.entries if entry.listed_as not in used]
        if unlisted := [source for source, entries in covering.items() if not entries]:
            console.warn(f"{self.path} has no row for {console.some(unlisted, 3)}, so only their metadata is used.")
        if lost := [entry.listed_as for entry in spare if not Path(self.path_of(entry)).exists()]:
            console.note(f"{self.path}: no source, file or folder fits {console.some(lost, 3)}.")


def read_sources_table(path: Path) -> SourcesTable:
    document = Document(path)
    for table in tables_in(document, SYNONYMS, LAYOUTS):
        unread = [heading for heading, column in zip(table.header, table.columns, strict=True) if not column]
        for (column, pattern), heading in product(NEAR_MISSES.items(), unread):
            if column not in table.columns and re.search(pattern, word_of(heading)):
                wanted = f"Head it `{column.replace(' ', '_')}`, with any unit in the cells, or remove it."
                raise SetupError(f"{table.place}: the column `{heading}` is not understood. {wanted}")
    rows = list(read_rows(document, SYNONYMS, LAYOUTS))
    for row in rows:  # a date and a time of day may have a column each
        cells = (row.cells.get(column, "") for column in ("recorded", "time"))
        row.cells["recorded"] = " ".join(cell for cell in cells if not is_blank(cell))
    dates = Dates(rows, ["recorded"])
    return SourcesTable(path, [_entry(row, dates) for row in rows])


def camera_in(row: Row) -> str:
    return " ".join(row.cells.get("camera", "").split())


def _entry(row: Row, dates: Dates) -> Entry:
    if not (text := row.cells["path"].replace("\\", "/")):
        raise row.error("names no file or folder. Fill in `path`; a full stop stands for the table's own folder.")
    offset = None if is_blank(row.cells.get("clock offset", "")) else row.parsed("clock offset", offset_in)
    camera = None if camera_in(row) in ("", "NA") else camera_in(row)  # as R writes an empty cell
    return Entry(camera, dates.period(row, "recorded"), offset, text, row.place)


def _is_footage(path: str) -> bool:
    return path.lower().endswith(FOOTAGE)


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold().replace("\\", "/")


def _parts(path: str) -> Parts:
    return tuple(part for part in _folded(path).split("/") if part not in ("", ".", ".."))


def _lineage(source: str) -> Iterator[str]:
    """A source and each folder above it."""
    path, below = os.path.abspath(source.replace("\\", "/")), None
    while path != below:
        yield path
        path, below = os.path.dirname(path), path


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

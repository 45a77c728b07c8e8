"""What the two tables that the review page saves have in common: how a row gives its file, its time and its names.

A browser saves them wherever it likes, so they hold absolute paths, and a fingerprint for when the footage has moved.
"""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.files import fingerprint, full_path
from ccrtools.labels.matching import named_parts, parts_upwards
from ccrtools.labels.sheet import Row
from ccrtools.labels.table import listed_path, names_in_cell
from ccrtools.media.sources import is_still
from ccrtools.typed import seconds_in


@dataclass(frozen=True)
class ReviewedFile:
    path: Path
    listed_as: str
    fingerprint: str

    @classmethod
    def of(cls, table: Path, row: Row) -> "ReviewedFile":
        return cls(*listed_path(table, row), optional(row, "fingerprint").casefold())


def optional(row: Row, column: str) -> str:
    """R writes NA in a column that it found empty."""
    return "" if (cell := row.cells.get(column, "")) == "NA" else cell


def fingerprint_cell(source: str | Path) -> str:
    """Empty if the file is not at hand. It starts with a letter, or a spreadsheet might round it."""
    try:
        return f"f{fingerprint(source)}"
    except OSError:
        return ""


def span_in(row: Row, file: ReviewedFile) -> tuple[float, float]:
    if is_still(file.path):
        return 0, math.inf
    if not (row.cells.get("start") and row.cells.get("end")):
        raise row.error("a row about a video needs both a start and an end. Fill them in.")
    start, end = row.parsed("start", seconds_in), row.parsed("end", seconds_in)
    if end <= start:
        raise row.error(f"end ({row.cells['end']}) is not after start ({row.cells['start']}). Correct it.")
    return start, end


def names_in_column(row: Row, column: str) -> list[str]:
    """The page puts an apostrophe before a name such as 007, which a spreadsheet would make 7."""
    return names_in_cell(re.sub(r"^'(?=\d)", "", row.cells.get(column, "")))


class Finder:
    """Which of a table's files a source is. Sources are taken one at a time, so a likely name is never enough."""

    def __init__(self, files: Iterable[ReviewedFile]) -> None:
        self._by_name: dict[str, list[ReviewedFile]] = defaultdict(list)
        self._places = {file: os.path.realpath(file.path) for file in files}
        self._taken: dict[ReviewedFile, str] = {}
        self._guessed: dict[ReviewedFile, str] = {}
        for file in self._places:
            self._by_name[parts_upwards(file.path)[0]].append(file)

    def of(self, source: str) -> list[ReviewedFile]:
        """By content where that can be compared, else by path, else if one path is the ending of the other."""
        if not (files := self._by_name.get(parts_upwards(source)[0])):
            return []
        content, place = fingerprint_cell(source), os.path.realpath(source)
        contents = {file: content and (file.fingerprint or fingerprint_cell(file.path)) for file in files}
        in_place = [file for file in files if self._places[file] == place]
        found = [file for file in in_place if contents[file] in ("", content)]
        if found != in_place:
            console.fail(
                f"{source}: not the file that was reviewed, so its rows are left out. "
                "If it is the same footage, clear their `fingerprint`."
            )
        copies = [file for file in files if content and contents[file] == content and file not in in_place]
        if found := found + [file for file in copies if not (found and file.path.is_file())]:
            self._taken.update(dict.fromkeys(found, place))
        else:
            found = [f for f in files if not (contents[f] or f in self._taken) and _ends_alike(source, f.listed_as)]
            for file in found:
                self._guessed.setdefault(file, place)
            if len({self._places[file] for file in found}) > 1:
                raise SetupError(
                    f"{source}: fits several reviewed files. Run this where its path leads to the footage."
                )
        if rivals := [file for file in found if self._guessed.get(file, place) != place]:
            raise SetupError(f"{rivals[0].listed_as}: fits {source} and another source too. List it with its folder.")
        return found


def _ends_alike(source: str, listed_as: str) -> bool:
    """Whether one path ends with all of the other."""
    for ending, other in ((source, listed_as), (listed_as, full_path(source))):
        parts = named_parts(ending)
        if parts_upwards(other)[: len(parts)] == parts:
            return True
    return False

"""Delimited text as people save it: any usual separator and encoding, with a title or blank rows about."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from ccrtools.errors import SetupError, cause_of
from ccrtools.typed import number_in

SEPARATORS = ",;\t|"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
HEADER_WITHIN_ROWS = 50
LARGEST_BYTES = 1 << 30
HARMLESS_UNITS = re.compile(r"\s*(\((s|secs?|seconds|px|pixels|[hms:.]+:[hms.]+)\)|\b(s|secs?|seconds))$")


@dataclass(frozen=True)
class Row:
    place: str
    cells: dict[str, str]
    separator: str
    headings: dict[str, str]
    """How the header spelt each column."""

    def error(self, problem: str) -> SetupError:
        return SetupError(f"{self.place}: {problem}")

    def parsed(self, column: str, parse: Callable[[str, bool], float] = number_in) -> float:
        try:
            return parse(self.cells[column], self.separator == ";")
        except ValueError as error:
            raise self.error(f"{column} ({self.cells[column] or 'empty'}) {error}") from error


def read_rows(path: Path, synonyms: Mapping[str, Sequence[str]], layouts: Sequence[Sequence[str]]) -> Iterator[Row]:
    """The rows under the first header that has all the columns of a layout. Cells are keyed as `synonyms` is."""
    text = text_of(path)
    for separator in SEPARATORS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        try:
            for header in islice(reader, HEADER_WITHIN_ROWS):
                columns = _columns(header, synonyms)
                if any(set(layout) <= set(columns) for layout in layouts):
                    _check_header(f"{path}, line {reader.line_num}", header, columns)
                    headings = {column: cell.strip() for column, cell in zip(columns, header, strict=True) if column}
                    for cells in reader:
                        place = f"{path}, line {reader.line_num}"
                        if any(cell.strip() for cell in cells) and _columns(cells, synonyms) != columns:
                            yield _row(place, cells, columns, separator, headings)
                    return
        except csv.Error as error:
            raise SetupError(f"{path}, line {reader.line_num}: {cause_of(error)}. Save it again as CSV.") from error
    wanted = " or ".join(f"`{','.join(layout)}`" for layout in layouts)
    raise SetupError(f"{path}: no header row with the columns {wanted}. Add one, and save the table as CSV.")


def text_of(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise SetupError(f"{path}: over {LARGEST_BYTES >> 30} GB, so not a label table. Check the path.")
        text = from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=1.0).best()
    except OSError as error:
        raise SetupError(f"{path}: {cause_of(error)}. Check the path.") from error
    if text is None:
        raise SetupError(f"{path}: not text. Save the table as CSV (UTF-8).")
    return unicodedata.normalize("NFC", str(text))


def _columns(header: Sequence[str], synonyms: Mapping[str, Sequence[str]]) -> list[str | None]:
    """The column that each heading names. A column's own name outranks its synonyms."""
    words = [HARMLESS_UNITS.sub("", " ".join(cell.casefold().replace("_", " ").split())) for cell in header]
    meanings = {word: key for key, others in synonyms.items() for word in ([key] if key in words else others)}
    return [meanings.get(word) for word in words]


def _check_header(place: str, header: Sequence[str], columns: Sequence[str | None]) -> None:
    for column in filter(None, columns):
        if columns.count(column) > 1:
            rivals = " and ".join(cell for cell, meant in zip(header, columns, strict=True) if meant == column)
            raise SetupError(f"{place}: {rivals} could each be the `{column}` column. Keep one.")


def _row(place: str, cells: list[str], columns: Sequence[str | None], separator: str, headings: dict[str, str]) -> Row:
    tidy = [cell.replace("\u200b", "").replace("\xa0", " ").replace("\u202f", " ").strip() for cell in cells]
    row = Row(place, {c: tidy[i] if i < len(tidy) else "" for i, c in enumerate(columns) if c}, separator, headings)
    if any(tidy[len(columns) :]):
        raise row.error(f"more cells than the header has. Put quotes round a cell that holds `{separator}`.")
    if any(re.search(r"[\0\r\n]", cell) for cell in row.cells.values()):
        raise row.error("a cell runs over several lines. Look for a quote that is not closed.")
    return row

"""Tables as people save them: any usual separator and encoding, or .xlsx, with a title or blank rows about."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path

from ccrtools import console
from ccrtools.errors import SetupError, cause_of
from ccrtools.labels.document import Document
from ccrtools.typed import from_cell, number_in

SEPARATORS = ",;\t|"
HEADER_WITHIN_ROWS = 50
HARMLESS_UNITS = re.compile(r" ?([(\[](s|secs?|seconds|px|pixels|[hms:.]+:[hms.]+)[)\]]|\b(in )?(s|secs?|seconds))$")
FORMULA_ERROR = re.compile(r"#(N/A|NAME\?|REF!|VALUE!|DIV/0!|NUM!|NULL!)")
BREAK = re.compile(r"[\0\r\n]")
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

Synonyms = Mapping[str, Sequence[str]]
Layouts = Sequence[Sequence[str]]
Lines = Iterator[tuple[str, list[str]]]
"""The place and the cells of each row."""


@dataclass(slots=True)
class Row:
    place: str
    cells: dict[str, str]
    separator: str
    headings: dict[str, str]
    """How the header spelt each column."""
    above: Sequence[list[str]] = ()
    """The rows above the header."""

    def error(self, problem: str) -> SetupError:
        return SetupError(f"{self.place}: {problem}")

    def parsed(self, column: str, parse: Callable[[str, bool], float] = number_in) -> float:
        try:
            return parse(self.cells[column], self.separator == ";")
        except ValueError as error:
            raise self.error(f"{column} ({self.cells[column] or 'empty'}) {error}") from error


@dataclass(frozen=True)
class Table:
    """A header that has been found, and the lines under it, which can be read once."""

    place: str
    header: list[str]
    columns: list[str | None]
    separator: str
    above: list[list[str]]
    lines: Lines
    chosen: Mapping[str, int] = field(default_factory=dict)
    """The places of columns that the user has picked, whatever their headings."""

    def rows(self) -> Iterator[Row]:
        places = dict(self.chosen)
        for index, column in enumerate(self.columns):
            if column and column not in self.chosen and places.setdefault(column, index) != index:
                rivals = f"{self.header[places[column]]} and {self.header[index]}"
                raise SetupError(f"{self.place}: {rivals} could each be the `{column}` column. Keep one.")
        headings = {column: self.header[index].strip() for column, index in places.items()}
        for place, cells in self.lines:
            is_header = all(i < len(cells) and word_of(cells[i]) == word_of(self.header[i]) for i in places.values())
            if is_header or not "".join(cells).strip():
                continue
            tidy = {column: _tidied(cells[i]) if i < len(cells) else "" for column, i in places.items()}
            if not self.separator:  # lines in a workbook's cell are a list
                tidy = {column: "; ".join(cell.splitlines()) for column, cell in tidy.items()}
            row = Row(place, tidy, self.separator, headings, self.above)
            if self.separator and any(map(_tidied, cells[len(self.header) :])):
                raise row.error(f"more cells than the header. Put quotes round a cell that holds `{row.separator}`.")
            if BREAK.search("".join(tidy.values())):
                raise row.error("a cell runs over several lines. Look for a quote that is not closed.")
            if failed := next(filter(FORMULA_ERROR.fullmatch, tidy.values()), None):
                raise row.error(f"a formula has no result ({failed}). Put its value in the cell.")
            yield row


def read_rows(path: Path | Document, synonyms: Synonyms, layouts: Layouts) -> Iterator[Row]:
    """The rows under the first header that has all the columns of a layout. Cells are keyed as `synonyms` is.

    In a workbook, those of every sheet that has such a header.
    """
    document = path if isinstance(path, Document) else Document(path)
    return (row for table in read_tables(document, synonyms, layouts) for row in table.rows())


def read_tables(
    document: Document, synonyms: Synonyms, layouts: Layouts, within_rows: int = HEADER_WITHIN_ROWS
) -> list[Table]:
    """As `tables_in`, for a file that must have one."""
    if not (tables := tables_in(document, synonyms, layouts, within_rows)):
        wanted = " or ".join(f"`{','.join(layout)}`" for layout in layouts)
        raise document.error(f"no header row with the columns {wanted}. Add one, and save the table as CSV.")
    if len(tables) > 1:
        console.note(f"{document.path}: reading {len(tables)} sheets. Hide any that should not be read.")
    return tables


def has_columns(file: Path | Document, synonyms: Synonyms, layouts: Layouts) -> bool:
    """Whether a file is a table with such a header, whatever is wrong with its rows."""
    try:
        return bool(tables_in(file if isinstance(file, Document) else Document(file), synonyms, layouts))
    except SetupError:
        return False


def tables_in(
    document: Document, synonyms: Synonyms, layouts: Layouts, within_rows: int = HEADER_WITHIN_ROWS
) -> list[Table]:
    """One for each sheet that has the header. A workbook's have no separator."""

    def table_in(lines: Lines, separator: str) -> Table | None:
        above: list[list[str]] = []
        for place, header in islice(lines, within_rows):
            columns = _columns(header, synonyms)
            if any(set(layout) <= set(columns) for layout in layouts):
                return Table(place, header, columns, separator, above, lines)
            above.append(header)
        return None

    if not document.is_workbook:
        return list(islice(filter(None, (table_in(_split(document, one), one) for one in SEPARATORS)), 1))
    sheets = (_numbered(f"{document.path}, sheet {title}", rows) for title, rows in document.sheets)
    return list(filter(None, (table_in(lines, "") for lines in sheets)))


@lru_cache(1024)
def word_of(heading: str) -> str:
    """A heading or an attribute's name, without its letter case, punctuation and harmless unit."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]|(?<=\w)\.(?![sf0]+[)\]])", " ", _tidied(heading[:200]))
    return HARMLESS_UNITS.sub("", " ".join(spaced.casefold().split()).rstrip(" .:"))


def _split(document: Document, separator: str) -> Lines:
    lines = (line[0] for line in LINE.finditer(document.text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield f"{document.path}, line {reader.line_num}", cells
    except csv.Error as error:
        place = f"{document.path}, line {reader.line_num}"
        raise SetupError(f"{place}: {cause_of(error)}. Save it again as CSV.") from error


def _numbered(place: str, rows: list[list[str]]) -> Lines:
    for number, cells in enumerate(rows, 1):
        yield f"{place}, row {number}", [unicodedata.normalize("NFC", cell) for cell in cells]


def _columns(header: Sequence[str], synonyms: Synonyms) -> list[str | None]:
    """The column that each heading names. A column's own name outranks its synonyms."""
    words = [word_of(cell).replace(" ", "") for cell in header]
    meanings = {
        word.replace(" ", ""): key
        for key, others in synonyms.items()
        for word in ([key] if key.replace(" ", "") in words else others)
    }
    return [meanings.get(word) for word in words]


def _tidied(cell: str) -> str:
    if not cell.isascii():
        cell = cell.replace("\u200b", "").replace("\ufeff", "").replace("\xa0", " ").replace("\u202f", " ")
    return from_cell(cell.strip())

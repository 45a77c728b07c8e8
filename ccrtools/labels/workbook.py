"""The sheets of an .xlsx workbook, with each cell as the text that a CSV file would hold."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import openpyxl
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.utils.datetime import to_excel

from ccrtools.errors import SetupError

LARGEST_UNPACKED_BYTES = 500 << 20
MOST_CELLS = 10_000_000
NOT_WORKED_OUT = "#VALUE!"
MERGED_DOWN = re.compile(rb'<mergeCell ref="(([A-Z]+)\d+):\2(\d+)"')
warnings.filterwarnings("ignore", module="openpyxl")


class Worksheet(NamedTuple):
    title: str
    rows: list[list[str]]


def read_workbook(path: Path, data: bytes) -> list[Worksheet]:
    """Those that are not hidden."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED_BYTES:
            raise SetupError(f"{path}: unpacks to over {LARGEST_UNPACKED_BYTES >> 20} MB. Save the table as CSV.")
        if "xl/workbook.xml" not in archive.namelist():
            raise SetupError(f"{path}: not an .xlsx workbook. Save it as .xlsx or CSV or, if it is a zip, unpack it.")
        sheets = dict(_cells(path, data, data_only=False))
        if any(cell.data_type == "f" for rows in sheets.values() for row in rows for cell in row):
            for rows, (_, results) in zip(sheets.values(), _cells(path, data, data_only=True), strict=True):
                rows[:] = [list(map(_worked_out, *pair)) for pair in zip(rows, results, strict=True)]
        return [
            Worksheet(sheet.title, _unmerged(_texts(rows), archive.read(sheet._worksheet_path)))
            for sheet, rows in sheets.items()
        ]
    except SetupError:
        raise
    except Exception as error:  # openpyxl has no error of its own, and passes on whatever its parsers raise
        raise SetupError(f"{path}: a damaged workbook. Open it, and save it again as .xlsx or CSV.") from error


def _cells(path: Path, data: bytes, data_only: bool) -> Iterator[tuple[Any, list[Any]]]:
    count = 0
    for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=data_only).worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # the stated ones may be far too large, or too small
            rows = []
            for row in sheet.iter_rows():
                if (count := count + len(row) + 1) > MOST_CELLS:
                    raise SetupError(f"{path}: has over {MOST_CELLS:,} cells. Save the table as CSV.")
                rows.append(row)
            yield sheet, rows


class _Text(NamedTuple):
    value: str
    number_format: str = ""


def _worked_out(cell: Any, result: Any) -> Any:
    """A name such as =Flo is stored as a formula that has no result."""
    if cell.data_type != "f" or (result.value != "#NAME?" and (result.value is not None or result.data_type == "str")):
        return result
    is_name = re.fullmatch(r"=(?![A-Z]{1,3}\d+$)[^\W\d]\w*", str(cell.value))
    return _Text(cell.value if is_name else NOT_WORKED_OUT)


def _texts(rows: list[Any]) -> list[list[str]]:
    """Typing 1:02 stores an hour and two minutes, so where no such cell has seconds, they are given as typed."""
    short = [cell.value for row in rows for cell in row if isinstance(cell.value, time) and not _shows_seconds(cell)]
    as_typed = bool(short) and not any(value.second or value.microsecond for value in short)
    return [[_text(cell, as_typed) for cell in row] for row in rows]


def _shows_seconds(cell: Any) -> bool:
    return "s" in re.sub(r'\[\$.*?]|".*?"', "", cell.number_format).lower()


def _text(cell: Any, as_typed: bool) -> str:
    value = cell.value
    if isinstance(value, time | timedelta) or (isinstance(value, datetime) and value.year <= 1900):
        minutes, milliseconds = divmod(round(to_excel(value) * 86_400_000), 60_000)
        clock = f"{minutes // 60}:{minutes % 60:02}"
        if as_typed and not milliseconds and (minutes >= 24 * 60 or not _shows_seconds(cell)):
            return clock
        return f"{clock}:{milliseconds / 1000:06.3f}".removesuffix(".000")
    if isinstance(value, date):
        text = str(value)
        return text if "h" in cell.number_format.lower() else text.removesuffix(" 00:00:00")
    if type(value) in (int, float) and value == int(value):
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)  # as in 007
    return "" if value is None else str(value)


def _unmerged(rows: list[list[str]], xml: bytes) -> list[list[str]]:
    """A cell that is merged down a column stands in each of its rows. openpyxl's quick reader leaves these out."""
    filled: dict[int, int] = {}
    merges = ((*coordinate_to_tuple(first.decode()), int(last)) for first, _, last in MERGED_DOWN.findall(xml))
    for top, column, bottom in sorted(merges):
        if filled.get(column, 0) < top <= len(rows) and column <= min(len(rows[top - 1]), MOST_CELLS // len(rows)):
            filled[column] = bottom
            for row in rows[top:bottom]:
                row += [""] * (column - len(row))
                row[column - 1] = rows[top - 1][column - 1]
    return rows

"""CSV that spreadsheets and R read as it was meant, to standard output or to a file."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from ccrtools.files import written_whole
from ccrtools.records import write_lines
from ccrtools.typed import as_cell

Cell = str | int | float | None


def write_table(header: Sequence[str], rows: Iterable[Sequence[Cell]], out: Path | None = None) -> None:
    write_output(_lines(chain([header], rows)), out)


def write_output(pieces: Iterable[bytes], out: Path | None) -> None:
    if out is None:
        write_lines(pieces)
        return
    with written_whole(out) as draft, draft.open("wb") as file:
        file.writelines(pieces)


def _lines(rows: Iterable[Sequence[Cell]]) -> Iterator[bytes]:
    writer = csv.writer(line := io.StringIO(), lineterminator="\n")
    for row in rows:
        writer.writerow([as_cell(cell) if isinstance(cell, str) else cell for cell in row])
        yield line.getvalue().encode(errors="backslashreplace")  # a file that failed for a name that is not UTF-8
        line.seek(0)
        line.truncate()

"""CSV that spreadsheets and R read as it was meant, to standard output or to a file."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from ccrtools.files import written_whole
from ccrtools.records import write_lines
from ccrtools.typed import as_cell

ROWS_AT_ONCE = 256
Cell = str | int | float | None


def write_table(header: Sequence[str], rows: Iterable[Sequence[Cell]], out: Path | None = None) -> None:
    """Nothing is written until some rows are ready, so the wrong input is refused before the header is out."""
    write_output(_pieces(chain([header], rows)), out)


def write_output(pieces: Iterable[bytes], out: Path | None) -> None:
    if out is None:
        write_lines(pieces)
        return
    with written_whole(out) as draft, draft.open("wb") as file:
        file.writelines(pieces)


def _pieces(rows: Iterator[Sequence[Cell]]) -> Iterator[bytes]:
    safe = lru_cache(ROWS_AT_ONCE)(as_cell)
    while some := [[safe(c) if isinstance(c, str) else c for c in row] for row in islice(rows, ROWS_AT_ONCE)]:
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows(some)
        yield text.getvalue().encode(errors="backslashreplace")  # a file that failed for a name that is not UTF-8

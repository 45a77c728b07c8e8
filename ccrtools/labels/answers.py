"""The answers to an audit: a row for each stretch that was drawn, with everyone who was seen at any moment of it."""

from dataclasses import dataclass
from pathlib import Path

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.labels.document import Document
from ccrtools.labels.reviewed import ReviewedFile, names_in_column, span_in
from ccrtools.labels.sheet import Row, has_columns, read_rows
from ccrtools.labels.table import SYNONYMS

COLUMNS = ("stretch", "video", "start", "end", "answered", "seen", "drawn", "out_of", "fingerprint")
_SYNONYMS = {column.replace("_", " "): SYNONYMS.get(column, []) for column in COLUMNS}
_LAYOUT = ("stretch", "video", "answered", "seen")
YES, NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0", "")


@dataclass(frozen=True)
class Answer:
    file: ReviewedFile
    start: float
    end: float
    seen: frozenset[str] | None
    """Names, `stranger` and `unknown`; empty for nobody, and None if there is no answer."""


@dataclass(frozen=True)
class Audit:
    answers: list[Answer]
    """In the order in which they were shown, which is random."""
    out_of: int | None
    """The number of stretches that they were drawn from."""


def is_answers(file: Path | Document) -> bool:
    return has_columns(file, _SYNONYMS, [_LAYOUT])


def read_answers(path: Path) -> Audit:
    """Every drawn stretch must have its row: leaving out the hard ones would flatter the result."""
    rows = sorted(read_rows(path, _SYNONYMS, [_LAYOUT]), key=lambda row: row.parsed("stretch"))
    if not rows:
        raise SetupError(f"{path}: holds no stretches. Save it again from the audit's page.")
    numbers = [row.parsed("stretch") for row in rows]
    drawn, out_of = (int(rows[0].parsed(key)) if rows[0].cells.get(key) else None for key in ("drawn", "out of"))
    if numbers != list(range(1, len(rows) + 1)) or drawn not in (None, len(rows)):
        raise SetupError(f"{path}: a stretch is missing, or comes twice. Save it again from the audit's page.")
    return Audit([_answer(path, row) for row in rows], out_of)


def _answer(table: Path, row: Row) -> Answer:
    if (answered := row.cells["answered"].casefold()) not in YES + NO:
        raise row.error(f"answered ({row.cells['answered']}) is not yes or no. Correct it.")
    file, seen = ReviewedFile.of(table, row), frozenset(names_in_column(row, "seen"))
    if seen and answered not in YES:
        console.warn(f"{row.place}: has names, so it is read as answered.")
    return Answer(file, *span_in(row, file), seen if seen or answered in YES else None)

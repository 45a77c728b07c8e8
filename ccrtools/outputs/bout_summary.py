"""Time on screen for each individual and source."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from ccrtools.analysis.bouts import SourceBouts, merged
from ccrtools.labels.spans import Span
from ccrtools.outputs.label_table import path_in_table
from ccrtools.outputs.tables import Cell, write_table

HEADER = ("video", "individual", "bouts", "seconds", "covered_seconds", "share")


def write_summary(sources: Iterable[SourceBouts], out: Path | None) -> None:
    write_table(HEADER, (row for source in sources for row in _rows(source, out)), out)


def _rows(source: SourceBouts, out: Path | None) -> Iterator[list[Cell]]:
    """A source with nobody in it gets a row too, as effort. One that was not looked at has no figures but that."""
    path, covered = path_in_table(Path(source.source), out), source.covered_seconds
    spans: dict[str, list[Span]] = defaultdict(list)
    for bout in source.bouts:
        spans[bout.individual].append((bout.start, bout.end))
    if not source.covered:
        yield [path, None, None, None, 0, None]
        return
    for name, own in sorted(spans.items()) or [("", [])]:
        seconds = sum(end - start for start, end in merged(own))
        share = round(seconds / covered, 4) if covered else None
        yield [path, name, len(own), round(seconds, 3), round(covered, 3), share]

"""Writing the label table."""

import math
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ccrtools.labels.tags import Tags
from ccrtools.outputs.tables import Cell, write_table


def write_label_table(listed: Iterable[Tags], out: Path | None = None) -> None:
    """A still, or a tag with no end, has no times. Paths are relative to `out`, or to the working directory."""
    write_table(("video", "start", "end", "individual"), (row for tags in listed for row in _rows(tags, out)), out)


def path_in_table(path: Path, out: Path | None) -> str:
    is_kept = path.is_absolute() or out is None
    return (path if is_kept else Path(os.path.relpath(path, out.parent))).as_posix()  # type: ignore[union-attr]


def _rows(tags: Tags, out: Path | None) -> Iterator[list[Cell]]:
    path = path_in_table(tags.path, out)
    if not tags.intervals:
        yield [path, None, None, None]
    for interval in tags.intervals:
        span = [None, None] if interval.end == math.inf else [round(interval.start, 6), round(interval.end, 6)]
        yield [path, *span, interval.individual]

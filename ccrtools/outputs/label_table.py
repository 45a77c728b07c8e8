"""Writing the label table and the box table. Paths are relative to the table, or to the working directory."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ccrtools.labels.boxes import Boxes
from ccrtools.labels.table import WINDOWS_DRIVE
from ccrtools.labels.tags import OPEN_END_SECONDS, PARTIAL, Interval, Tags
from ccrtools.media.sources import is_still
from ccrtools.outputs.tables import Cell, write_table


def write_label_table(listed: Iterable[Tags], out: Path | None = None) -> None:
    """A still, and `partial` for a whole video, have no times."""
    write_table(("video", "start", "end", "individual"), (row for tags in listed for row in _rows(tags, out)), out)


def write_box_table(listed: Sequence[Boxes], out: Path | None = None) -> None:
    are_stills = all(is_still(boxes.path) for boxes in listed)
    every = [true for boxes in listed for own in boxes.frames.values() for true in own]
    extras = ["individual", *(key for key in ("track", "score") if any(getattr(t, key) is not None for t in every))]

    def rows() -> Iterator[list[Cell]]:
        for boxes in listed:
            path = path_in_table(boxes.path, out)
            for frame, own in sorted(boxes.frames.items()):
                place: list[Cell] = [path] if are_stills else [path, frame]
                yield from ([*place, *map(_tidy, t.box), *(getattr(t, key) for key in extras)] for t in own)
                if not own:
                    yield place + [None] * (4 + len(extras))

    write_table([*(["image"] if are_stills else ["video", "frame"]), "x1", "y1", "x2", "y2", *extras], rows(), out)


def path_in_table(path: Path, out: Path | None) -> str:
    if out is None or path.is_absolute() or WINDOWS_DRIVE.match(path.as_posix()):
        return path.as_posix()
    try:
        return Path(os.path.relpath(path, out.parent)).as_posix()
    except ValueError:  # on another Windows drive
        return path.absolute().as_posix()


def _rows(tags: Tags, out: Path | None) -> Iterator[list[Cell]]:
    path, has_times = path_in_table(tags.path, out), not is_still(tags.path)
    if not tags.intervals:
        yield [path, None, None, None]
    for interval in tags.intervals:
        if has_times and interval != Interval(PARTIAL):
            end = OPEN_END_SECONDS if interval.end == math.inf else interval.end
            yield [path, _tidy(interval.start), _tidy(end), interval.individual]
        else:
            yield [path, None, None, interval.individual]


def _tidy(number: float) -> float:
    rounded = round(float(number), 6)
    return int(rounded) if rounded.is_integer() else rounded

"""The box table: `video,frame,x1,y1,x2,y2` or `image,x1,y1,x2,y2`, with optional `individual`, `track` and `score`."""

from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ccrtools.errors import SetupError
from ccrtools.labels.sheet import Row, read_rows
from ccrtools.labels.table import LAYOUTS, SYNONYMS, listed_path, names_in_cell

CORNERS = ("x1", "y1", "x2", "y2")
BOX_SYNONYMS = {key: SYNONYMS[key] for key in ("video", "image")}
BOX_SYNONYMS["individual"] = [word for word in SYNONYMS["individual"] if word != "id"]  # may number the boxes
BOX_SYNONYMS |= {"frame": ["frame number"], "track": ["track id"], "score": ["conf", "confidence"]}
BOX_SYNONYMS |= {"x1": ["xmin"], "y1": ["ymin"], "x2": ["xmax"], "y2": ["ymax"]}
BOX_LAYOUTS = [("video", "frame", *CORNERS), ("image", *CORNERS)]


@dataclass(frozen=True)
class TrueBox:
    box: tuple[float, ...]
    individual: str | None = None
    track: str | None = None
    score: float | None = None


@dataclass
class Boxes:
    """The labelled frames of one source. A frame with an empty list shows nobody."""

    path: Path
    listed_as: str
    frames: dict[int, list[TrueBox]] = field(default_factory=dict)
    failure: str | None = None
    """Why whoever made the file could not look at this source."""


def _score(row: Row) -> float | None:
    if not row.cells.get("score"):
        return None
    if not 0 <= (score := row.parsed("score")) <= 1:
        raise row.error(f"score ({row.cells['score']}) is not from 0 to 1. Correct it, or remove the column.")
    return score


def has_corners(path: Path) -> bool:
    """Whether a table that may be of tags or of boxes is of boxes."""
    rows = read_rows(path, BOX_SYNONYMS | SYNONYMS, [*LAYOUTS, *BOX_LAYOUTS])
    return not path.is_dir() and any("x1" in row.cells for row in islice(rows, 1))


def read_boxes(table: Path) -> list[Boxes]:
    listed: dict[Path, Boxes] = {}
    for row in read_rows(table, BOX_SYNONYMS, BOX_LAYOUTS):
        path, text = listed_path(table, row)
        frame = row.parsed("frame") if row.cells.get("video") and "frame" in row.cells else 0.0
        if frame < 0 or not frame.is_integer():
            raise row.error(f"frame ({row.cells['frame']}) is not a whole number from 0. Correct it.")
        boxes = listed.setdefault(path, Boxes(path, text)).frames.setdefault(int(frame), [])
        if any(row.cells[corner] for corner in CORNERS):
            x1, y1, x2, y2 = box = tuple(row.parsed(corner) for corner in CORNERS)
            if x2 <= x1 or y2 <= y1:
                raise row.error("x2 and y2 must be above x1 and y1. Give corners, not a width and a height.")
            if len(names := names_in_cell(row.cells.get("individual", ""))) > 1:
                raise row.error("one box has several names. Give each animal a row.")
            boxes.append(TrueBox(box, names[0] if names else None, row.cells.get("track") or None, _score(row)))
    if not listed:
        raise SetupError(f"{table}: lists no frames. Add a row for each box.")
    corners = [corner for one in listed.values() for own in one.frames.values() for true in own for corner in true.box]
    if corners and max(corners) <= 1:
        raise SetupError(f"{table}: every corner is from 0 to 1. Give pixels, not shares of the picture.")
    return list(listed.values())

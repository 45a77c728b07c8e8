"""The box table: `video,frame,x1,y1,x2,y2` or `image,x1,y1,x2,y2`, with an optional `individual`."""

from dataclasses import dataclass, field
from pathlib import Path

from ccrtools.errors import SetupError
from ccrtools.labels.sheet import read_rows
from ccrtools.labels.table import SYNONYMS, listed_path, names_in_cell

CORNERS = ("x1", "y1", "x2", "y2")
BOX_SYNONYMS = {key: SYNONYMS[key] for key in ("video", "image")}
BOX_SYNONYMS["individual"] = [word for word in SYNONYMS["individual"] if word != "id"]  # may number the boxes
BOX_SYNONYMS |= {"frame": ["frame number"], "x1": ["xmin"], "y1": ["ymin"], "x2": ["xmax"], "y2": ["ymax"]}


@dataclass(frozen=True)
class TrueBox:
    box: tuple[float, ...]
    individual: str | None


@dataclass
class Boxes:
    """The labelled frames of one source. A frame with an empty list shows nobody."""

    path: Path
    listed_as: str
    frames: dict[int, list[TrueBox]] = field(default_factory=dict)


def read_boxes(table: Path) -> list[Boxes]:
    listed: dict[Path, Boxes] = {}
    for row in read_rows(table, BOX_SYNONYMS, [("video", "frame", *CORNERS), ("image", *CORNERS)]):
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
            boxes.append(TrueBox(box, names[0] if names else None))
    if not listed:
        raise SetupError(f"{table}: lists no frames. Add a row for each box.")
    return list(listed.values())

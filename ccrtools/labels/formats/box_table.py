"""The box table: `video,frame,x1,y1,x2,y2` or `image,x1,y1,x2,y2`, with optional `individual`, `track` and `score`."""

from ccrtools.labels.boxes import TrueBox
from ccrtools.labels.document import Document
from ccrtools.labels.listing import Annotations, Asked, named_rows
from ccrtools.labels.sheet import Row, tables_in
from ccrtools.labels.table import SYNONYMS, listed_path
from ccrtools.labels.tags import PARTIAL
from ccrtools.media.sources import is_still

CORNERS = ("x1", "y1", "x2", "y2")
COLUMNS = {key: SYNONYMS[key] for key in ("video", "image")}
COLUMNS["individual"] = [word for word in SYNONYMS["individual"] if word != "id"]  # may number the boxes
COLUMNS |= {"frame": ["frame number"], "track": ["track id"], "score": ["conf", "confidence"]}
COLUMNS |= {"x1": ["xmin"], "y1": ["ymin"], "x2": ["xmax"], "y2": ["ymax"]}
LAYOUTS = [("video", "frame", *CORNERS), ("image", *CORNERS), ("video", *CORNERS)]


def read(document: Document, asked: Asked) -> Annotations | None:
    if not tables_in(document, COLUMNS, LAYOUTS):
        return None
    found = Annotations(document.path, "", asked)
    largest = None
    for row in named_rows(document, COLUMNS, LAYOUTS, asked):
        path, text = listed_path(document.path, row)
        names = found.names_in(row.cells.get("individual", ""))
        if PARTIAL in names and not is_still(path) and not row.cells.get("frame"):
            continue  # time that `export` found no record for
        if "frame" not in row.cells and row.cells.get("video") and not is_still(path):
            raise row.error("a box in a video needs a `frame` column. Add one.")
        frame = frame_in(row, "frame") if row.cells.get("video") and not is_still(path) else 0
        boxes = found.source(text, path).frames.setdefault(frame, [])
        if not any(row.cells[corner] for corner in CORNERS):
            boxes += [TrueBox((), name) for name in names]
            continue
        x1, y1, x2, y2 = box = tuple(row.parsed(corner) for corner in CORNERS)
        if x2 <= x1 or y2 <= y1:
            raise row.error("x2 and y2 must be above x1 and y1. Give corners, not a width and a height.")
        if len(names) > 1:
            raise row.error("one box has several names. Give each animal a row.")
        boxes.append(TrueBox(box, names[0] if names else None, row.cells.get("track") or None, _score(row)))
        largest = max(x2, y2, largest or 0)
    if largest is not None and largest <= 1:
        raise found.error("every corner is from 0 to 1. Give pixels, not shares of the picture.")
    return found


def frame_in(row: Row, column: str) -> int:
    if not (0 <= (frame := row.parsed(column)) < 1e9 and frame.is_integer()):
        raise row.error(f"{column} ({row.cells[column]}) is not a whole number from 0. Correct it.")
    return int(frame)


def _score(row: Row) -> float | None:
    if not row.cells.get("score"):
        return None
    if not 0 <= (score := row.parsed("score")) <= 1:
        raise row.error(f"score ({row.cells['score']}) is not from 0 to 1. Correct it, or remove the column.")
    return score

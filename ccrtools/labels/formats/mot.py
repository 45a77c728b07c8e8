"""MOTChallenge tables: `frame,track,x,y,width,height,score,...` for one video, with frames from 1."""

import re
from pathlib import Path

import numpy as np

from ccrtools import console
from ccrtools.labels.boxes import Boxes, TrueBox
from ccrtools.labels.sheet import HEADER_WITHIN_ROWS, Row
from ccrtools.typed import PLAIN

COLUMNS = ("frame", "track", "x", "y", "width", "height", "score")
WEAK_SHARE = 0.25


def is_mot(text: str) -> bool:
    """A box table has a path in every row, and these have only numbers."""
    return any(_is_data(_cells(line)) for line in text[:100_000].splitlines()[:HEADER_WITHIN_ROWS])


def read_mot(path: Path, text: str) -> Boxes:
    rows: list[list[float]] = []
    for number, line in enumerate(text.splitlines(), 1):
        row = Row(f"{path}, line {number}", dict(zip(COLUMNS, cells := _cells(line), strict=False)), ";", {})
        if len(cells) < 6 and not (rows and any(cells)) or not any(cells):
            continue
        if not (rows or any(map(PLAIN.fullmatch, cells))):
            if not re.search(r"width|(^|_)w$", cells[4], re.IGNORECASE):
                raise row.error("a MOT table has frame, track, x, y, width and height. Put the columns in that order.")
            continue
        if len(cells) < 6:
            raise row.error("too few cells for frame, track, x, y, width and height. Is the file cut off?")
        rows.append([row.parsed(column) for column in COLUMNS[:6]] + [row.parsed("score") if cells[6:] else np.nan])
        if rows[-1][0] < 1 or not rows[-1][0].is_integer():
            raise row.error(f"frame ({cells[0]}) is not a whole number from 1, as in a MOT table. Correct it.")
        if min(rows[-1][4:6]) < 0:
            raise row.error("a width or a height is below 0. Correct it.")
    boxes = Boxes(path, path.name)
    for (frame, _, x, y, width, height, _), score in zip(rows, _scores(path, rows), strict=True):
        if width and height:
            boxes.frames.setdefault(int(frame) - 1, []).append(TrueBox((x, y, x + width, y + height), score=score))
    return boxes


def _cells(line: str) -> list[str]:
    line = line.replace('"', "").strip(" \r\xa0")
    separator = next((separator for separator in ";\t|," if separator in line), None)
    return [cell.strip() for cell in line.rstrip(separator).split(separator)]


def _is_data(cells: list[str]) -> bool:
    return len(cells) >= 6 and all(re.fullmatch(r"\W*\d[\W\deE]*", cell) for cell in cells)


def _scores(path: Path, rows: list[list[float]]) -> list[float | None]:
    scores = np.array([row[6] for row in rows])
    if np.isnan(scores).any() or (scores.min() == scores.max() and not 0 < scores[0] <= 1):
        return [None] * len(rows)
    if scores.min() < 0 or scores.max() > 1:
        console.note(f"{path}: its scores are not from 0 to 1, so they are rescaled, with the lowest quarter weak.")
        scores = np.interp(scores, np.quantile(scores, (0, WEAK_SHARE, 1)), (0.1, 0.5, 1))
    return [*scores.tolist()]

"""The deployments table, `camera,x,y,start,end`: where each camera stood, and when it was working."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations
from pathlib import Path

import numpy as np

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.labels.dates import POINTED_THOUSANDS, Dates, Period, is_blank
from ccrtools.labels.sheet import Row, read_rows
from ccrtools.labels.sources_table import CAMERA_SYNONYMS, camera_in
from ccrtools.labels.utm import on_grid
from ccrtools.typed import number_in

SYNONYMS = {
    "camera": CAMERA_SYNONYMS,
    "x": ["easting", "utm x", "x (m)", "easting (m)"],
    "y": ["northing", "utm y", "y (m)", "northing (m)"],
    "longitude": ["lon", "long", "lng"],
    "latitude": ["lat"],
    "position": [],
    "start": ["from", "start date", "setup", "setup date", "deployed", "deployment start"],
    "end": ["to", "end date", "retrieval", "retrieval date", "retrieved", "deployment end"],
    "start time": ["setup time"],
    "end time": ["retrieval time"],
    "problem": ["problem1 from"],
}
LAYOUTS = [("camera", *place, "start", "end") for place in (("x", "y"), ("latitude", "longitude"), ("position",))]
MOST_DAYS, WIDEST_DEGREES = 40 * 366, 10
Position = tuple[float, float]


@dataclass(frozen=True)
class Trap:
    """One camera at one position, in metres."""

    camera: str
    position: Position
    periods: list[Period]

    def is_working(self, moment: datetime) -> bool:
        return any(period.start <= moment <= period.end for period in self.periods)


@dataclass(frozen=True)
class Deployments:
    path: Path
    traps: list[Trap]
    grid: str | None
    """The grid that degrees were put on."""


def read_deployments(path: Path) -> Deployments:
    """A day with no time counts whole. A camera that stopped for a while, or was moved, has several rows."""
    if not (rows := list(read_rows(path, SYNONYMS, LAYOUTS))):
        raise SetupError(f"{path}: lists no cameras. Add a row for each period that one was working.")
    for row in rows:
        for edge in ("start", "end"):
            if not is_blank(row.cells.get(f"{edge} time", "")):
                row.cells[edge] += " " + row.cells[f"{edge} time"]
    dates, (positions, grid) = Dates(rows, ("start", "end")), _positions(rows)
    stands: dict[str, list[tuple[Position, Period, Row]]] = defaultdict(list)
    for row, position in zip(rows, positions, strict=True):
        if not (camera := camera_in(row)):
            raise row.error("names no camera. Fill it in, or remove the row.")
        stands[camera.casefold()].append((position, _period(row, dates), row))
    periods = [period for own in stands.values() for _, period, _ in own]
    first, last = min(period.start for period in periods), max(period.end for period in periods)
    if (last - first).days > MOST_DAYS:
        raise SetupError(f"{path}: runs from {first.year} to {last.year}. Check the years.")
    if grid:
        console.note(f"{path}: degrees are turned into metres, in {grid}.")
    return Deployments(path, [trap for own in stands.values() for trap in _traps(own)], grid)


def _period(row: Row, dates: Dates) -> Period:
    start, end = dates.period(row, "start"), dates.period(row, "end")
    if not (start and end) or max((edge.end - edge.start).days for edge in (start, end)) > 1:
        raise row.error("effort needs the day of both start and end. Give the days on which the camera was working.")
    if end.end <= start.start:
        raise row.error(f"end ({row.cells['end']}) is not after start ({row.cells['start']}). Correct one of them.")
    if not is_blank(row.cells.get("problem", "")):
        raise row.error("a camera's problem periods are not read. Give it a row for each period that it was working.")
    return Period(start.start, end.end)


def _traps(stands: list[tuple[Position, Period, Row]]) -> list[Trap]:
    camera = camera_in(stands[0][2])
    for (here, one, earlier), (there, other, row) in combinations(stands, 2):
        if here != there and one.start < other.end and other.start < one.end:
            raise row.error(f"{camera} is somewhere else at that time ({earlier.place}). Give the time when it moved.")
    periods = defaultdict(list)
    for position, period, _ in sorted(stands, key=lambda stand: stand[1]):
        periods[position].append(period)
    return [Trap(camera, position, own) for position, own in periods.items()]


def _positions(rows: list[Row]) -> tuple[list[Position], str | None]:
    cells = rows[0].cells
    if not {"x", "y"} <= cells.keys() and {"latitude", "longitude"} <= cells.keys():
        degrees = [(_degrees(row, "longitude", 180), _degrees(row, "latitude", 84)) for row in rows]
        for row, place in zip(rows, degrees, strict=True):
            if np.abs((np.subtract(place, degrees[0]) + 180) % 360 - 180).max() > WIDEST_DEGREES:
                raise row.error(f"over {WIDEST_DEGREES} degrees from the first row's position. Check the signs.")
        return on_grid(degrees)
    for row in rows if not {"x", "y"} <= cells.keys() else ():
        if len(pair := re.split(r"[,;]? +|[,;]", row.cells["position"].strip("()"))) != 2:
            raise row.error("position is not two numbers. Give columns `x,y` in metres, or `latitude,longitude`.")
        row.cells["x"], row.cells["y"] = pair
    metres = [(row.parsed("x", _metres), row.parsed("y", _metres)) for row in rows]
    is_close = all(max(axis) - min(axis) < WIDEST_DEGREES for axis in zip(*metres, strict=True))
    if is_close and all(abs(n) <= 180 for pair in metres for n in pair) and any(n % 1 for pair in metres for n in pair):
        raise rows[0].error("the positions look like degrees, not metres. Head the columns `latitude` and `longitude`.")
    return metres, None


def _metres(text: str, expects_decimal_comma: bool) -> float:
    if expects_decimal_comma and POINTED_THOUSANDS.fullmatch(text):
        raise ValueError("could be thousands or decimals. Write whole metres.")
    return number_in(text.replace("−", "-"), expects_decimal_comma)


def _degrees(row: Row, column: str, most: float) -> float:
    def signed(text: str, _: bool) -> float:
        number = number_in(text.strip("NSEWnsew° ").replace("−", "-"), True)
        return -abs(number) if re.search("[SWsw]", text) else number

    if abs(degrees := row.parsed(column, signed)) > most:
        raise row.error(f"{column} ({row.cells[column]}) is beyond {most} degrees. Give decimal degrees.")
    return degrees

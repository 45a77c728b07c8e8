"""BORIS's exports of events: aggregated (a row for each state) and tabular (a row for each start and stop)."""

import math
import re
from collections import defaultdict
from dataclasses import replace
from statistics import median

from ccrtools.labels.document import Document
from ccrtools.labels.formats.boris import (
    Event,
    Observation,
    add_observation,
    add_picture,
    check_tagged,
    if_known,
    paired,
)
from ccrtools.labels.listing import Annotations, Asked, named_rows
from ccrtools.labels.sheet import HEADER_WITHIN_ROWS, Row, tables_in, word_of
from ccrtools.media.facts import Facts
from ccrtools.typed import number_in, seconds_in

MODIFIERS = [f"modifier {number}" for number in range(1, 21)]
COLUMNS = {
    "individual": ["subject"],
    "behavior": ["behaviour"],
    "behavior type": ["behaviour type", "status", "event type"],
    "media file": ["media file path"],
    "total length": ["total media length", "media total length"],
    "fps": ["fps (frame/s)"],
    "image index": ["image index start"],
    "image file path": ["image file path start"],
}
COLUMNS |= {key: [] for key in ("observation id", "source", "time offset", "media duration", "time", "start", "stop")}
COLUMNS |= {"image file path stop": [], "modifiers": []} | {key: [key.replace(" ", " #")] for key in MODIFIERS}
LAYOUTS = [
    ("individual", "behavior", "behavior type", "time"),
    ("individual", "behavior", "behavior type", "start", "stop"),
    ("individual", "behavior", "observation id", "start", "stop"),
]
LONGEST_PREAMBLE_ROWS = 5000
"""The old tabular layout lists its videos above the header."""
PLAYER = re.compile(r"(?i)player #(\d+):?")
ABSENT = ("", "NA", "-", "LIVE", "None", "UNPAIRED")
LARGEST_DRIFT_SECONDS = 2.0


def read(document: Document, asked: Asked) -> Annotations | None:
    has_preamble = tables_in(document, COLUMNS, [("observation id",)])
    within_rows = LONGEST_PREAMBLE_ROWS if has_preamble else HEADER_WITHIN_ROWS
    if not tables_in(document, COLUMNS, LAYOUTS, within_rows):
        return None
    found = Annotations(document.path, "BORIS", asked, has_tags=True)
    check_tagged(found)
    observations: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in named_rows(document, COLUMNS, LAYOUTS, asked, within_rows):
        if (picture := row.cells.get("image file path", "")) not in ABSENT:
            for text in {picture: 0, row.cells.get("image file path stop", ""): 0}.keys() - ABSENT:
                add_picture(found, row.cells["individual"], text)
        else:
            sheet = row.place.rpartition(",")[0]
            observations[row.cells.get("observation id", ""), sheet].append(row)
    for (name, _), rows in observations.items():
        if (observation := _observation(name, rows)).playlist:
            add_observation(found, observation)
        else:
            found.counts["live observations, which have no video"] += 1
    return found


def _observation(name: str, rows: list[Row]) -> Observation:
    first = rows[0]
    above = [(cells[0].strip(), cells[1].strip()) for cells in first.above if len(cells) > 1]
    facts = {word_of(key): value for key, value in above}
    observation = Observation(name or facts.get("observation id") or first.place, [])
    if "source" in first.cells and "media file" not in first.cells:
        texts, *others = _players(first.cells["source"])
        lengths, rates = (_numbers(first, column, len(texts)) for column in ("media duration", "fps"))
        observation.playlist = list(zip(texts, map(Facts, lengths, rates), strict=True))
        observation.other_players = [text for own in others for text in own]
    elif listed := [(player[1], text) for key, text in above if (player := PLAYER.fullmatch(key))]:
        observation.other_players = [text for player, text in listed if player != "1"]
        observation.playlist = _with_rates([text for player, text in listed if player == "1"], rows)
    if not (observation.playlist or any(row.cells.get("media file", "") not in ABSENT for row in rows)):
        if "source" not in first.cells and "media file" not in first.cells:
            raise first.error("names no video. Export it from BORIS again, with all its columns.")
        return observation
    observation.events = _events(rows)
    if not observation.playlist:
        in_order = sorted(observation.events, key=lambda event: event.start)
        observation.playlist = _with_rates(list(dict.fromkeys(event.media for event in in_order)), rows)
        observation.has_whole_playlist = False
    observation.total_seconds = _numbers(first, "total length", 1)[0]
    if (offset := first.cells.get("time offset") or facts.get("time offset", "")) not in ABSENT:
        observation.offset = replace(first, cells={"time offset": offset}).parsed("time offset", _signed)
    elif "image index" in first.cells:
        _check_frames(observation, rows)
    return observation


def _events(rows: list[Row]) -> list[Event]:
    moments, events = [], []
    for row in rows:
        column = "start" if "stop" in row.cells else "time"
        event = Event(
            row.cells["individual"],
            row.cells["behavior"],
            row.parsed(column, _signed),
            None,
            row.cells.get("media file", ""),
        )
        status = row.cells.get("behavior type", "STATE").upper().removesuffix(" EVENT")
        if status not in (("POINT", "STATE") if column == "start" else ("POINT", "START", "STOP")):
            raise row.error(f"{row.headings['behavior type']} ({status or 'empty'}) is not one of BORIS's. Correct it.")
        if column == "time":
            moments.append((event, "|".join(row.cells.get(key, "") for key in ("modifiers", *MODIFIERS)), status))
        elif status == "POINT":
            events.append(event)
        elif (end := math.inf if row.cells["stop"] in ABSENT else row.parsed("stop", _signed)) < event.start:
            raise row.error(f"stop ({row.cells['stop']}) is before start ({row.cells['start']}). Correct it.")
        else:
            events.append(event._replace(end=end))
    return events + list(paired(moments))


def _signed(text: str, expects_decimal_comma: bool) -> float:
    """BORIS writes three decimals and never groups thousands. An offset can make a time negative."""
    return seconds_in(text.removeprefix("-"), True) * (-1 if text.startswith("-") else 1)


def _players(cell: str) -> list[list[str]]:
    """From `player #1:a.mp4;b.mp4|player #2:c.mp4`."""
    parts = PLAYER.split(cell)[2::2] or cell.split("|")
    return [[text.strip() for text in part.strip(" |").split(";") if text.strip() not in ABSENT] for part in parts]


def _numbers(row: Row, column: str, count: int) -> list[float | None]:
    """One for each of the first player's files."""
    try:
        numbers = [number_in(text, True) for text in _players(row.cells.get(column, ""))[0]]
    except ValueError as error:
        raise row.error(f"{row.headings[column]} ({row.cells[column]}) {error}") from error
    return list(map(if_known, numbers)) if len(numbers) == count else [None] * count


def _with_rates(texts: list[str], rows: list[Row]) -> list[tuple[str, Facts]]:
    examples = {row.cells.get("media file"): row for row in rows}
    return [(text, Facts(rate=_numbers(examples[text], "fps", 1)[0] if text in examples else None)) for text in texts]


def _check_frames(observation: Observation, rows: list[Row]) -> None:
    """BORIS 8 can leave the time offset out of its table, but the frame numbers then give it away."""
    if len(observation.playlist) > 1 or not (rate := observation.playlist[0][1].rate):
        return
    column = "start" if "stop" in rows[0].cells else "time"
    numbered = [row for row in rows if re.fullmatch(r"[0-9]{1,9}", row.cells.get("image index", ""))]
    drifts = [row.parsed(column, _signed) - int(row.cells["image index"]) / rate for row in numbered]
    if (
        drifts
        and abs(drift := median(drifts)) > LARGEST_DRIFT_SECONDS + (observation.playlist[0][1].seconds or 0) / 100
    ):
        raise rows[0].error(
            f"times are {drift:.1f} s from their frames, as with a time offset. Give the BORIS project."
        )

"""Camtrap DP: its table of observations with its table of media. Either, or datapackage.json, stands for both."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime

from ccrtools.labels.boxes import TrueBox
from ccrtools.labels.document import Document
from ccrtools.labels.formats.marks import from_size
from ccrtools.labels.listing import NOMINAL_RATE, Annotations, Asked, Listing, local_path, named_rows
from ccrtools.labels.sheet import Layouts, Row, has_columns, read_rows, tables_in
from ccrtools.labels.spans import combined
from ccrtools.labels.table import beside
from ccrtools.labels.tags import PARTIAL, UNKNOWN, Interval
from ccrtools.media.sources import is_still
from ccrtools.records import MOST_ANIMALS

BOX = ("bbox x", "bbox y", "bbox width", "bbox height")
PLAIN = ["observation id", "observation level", "observation type", "scientific name", "count", "classified by"]
PLAIN += ["classification method", "event start", "event end", "media id", "deployment id", "sequence id", *BOX]
PLAIN += ["timestamp", "file path", "file name", "file mediatype"]
COLUMNS: dict[str, list[str]] = {"individual": ["individual id"]} | {column: [] for column in PLAIN}
OBSERVATIONS, MEDIA = [("observation id", "deployment id", "observation type")], [("media id", "file path")]
TYPES = ("animal", "unknown", "blank", "human", "vehicle", "unclassified")
MISSING = ("NA", "NaN", "nan")
"""The standard's own words for an empty cell, so NA cannot be a name here."""


def read(document: Document, asked: Asked) -> Annotations | None:
    if not (tables := _tables(document)):
        return None
    observations, media = tables
    found = Annotations(observations.path, "Camtrap DP", asked, has_tags=True, other_paths=[media.path])
    files = {row.cells["media id"]: row for row in map(_tidied, read_rows(media, COLUMNS, MEDIA))}
    of_media: dict[str, list[Row]] = defaultdict(list)
    events = []
    for row in map(_tidied, named_rows(observations, COLUMNS, OBSERVATIONS, asked)):
        found.counts["observations"] += 1
        if row.cells["observation type"] not in TYPES:
            raise row.error(f"observationType is not one of {', '.join(TYPES)}. Correct it.")
        if not (key := row.cells.get("media id")) or row.cells.get("observation level") == "event":
            events.append(row)
        elif key in files:
            of_media[key].append(row)
        else:
            raise row.error(f"mediaID {key} is not in {media.path}. Give the tables of one package.")
    found.counts["of an event"] += len(events)
    uses = Counter(row.cells.get("file name") for row in files.values())
    for key, own in (_of_events(found, events, list(files.values()), of_media) | of_media).items():
        own, cells = [row for row in own if row.cells["observation type"] != "unclassified"], files[key].cells
        if own and not cells.get("file mediatype", "").startswith("audio"):
            is_by_name = "://" in cells["file path"] and cells.get("file name") and uses[cells["file name"]] == 1
            text = local_path(cells["file name" if is_by_name else "file path"])
            _add(found, found.source(text, beside(media.path, text), account=key), files[key], own)
    if not asked.name_from and not found.names:
        taxa = {row.cells.get("scientific name") for own in of_media.values() for row in own} - {"", None}
        found.counts["taxa"] += len(taxa)
        remark = "has no individualID, so every animal is `unknown`. For taxa, add --name-from scientificName."
        found.warnings[remark].append(str(found.path))
    return found


def _tables(document: Document) -> tuple[Document, Document] | None:
    if isinstance(resources := document.json.get("resources"), list):
        paths = {str(one.get("name")): one.get("path") for one in resources if isinstance(one, dict)}
        texts = [paths.get(name) for name in ("observations", "media")]
        if not all(isinstance(text, str) and not re.search(r"://|\0", text) for text in texts):
            raise document.error("does not name local tables of observations and media. Give those tables instead.")
        return Document(beside(document.path, texts[0])), Document(beside(document.path, texts[1]))
    if not document.json and tables_in(document, COLUMNS, OBSERVATIONS):
        return document, _partner(document, "observations", "media", MEDIA)
    if not document.json and tables_in(document, COLUMNS, MEDIA):
        return _partner(document, "media", "observations", OBSERVATIONS), document
    return None


def _partner(document: Document, own: str, other: str, layouts: Layouts) -> Document:
    path = document.path
    named = path.with_name(re.sub(f"(?i){own}", other, path.name))
    alike = [one for one in sorted(path.parent.iterdir()) if one.suffix.lower() == path.suffix.lower()]
    paths = [one for one in alike if one != path and one.name.lower() == named.name.lower()] or alike
    partners = [one for one in map(Document, paths) if one.path != path and has_columns(one, COLUMNS, layouts)]
    if len(partners) != 1:
        raise document.error(f"Camtrap DP's {own} need their table of {other}. Put it beside this, as {other}.csv.")
    return partners[0]


def _tidied(row: Row) -> Row:
    row.cells.update({column: "" for column, cell in row.cells.items() if cell in MISSING})
    for column in row.cells.keys() & {"observation type", "observation level", "classification method"}:
        row.cells[column] = row.cells[column].casefold()
    return row


def _of_events(
    found: Annotations, events: Sequence[Row], files: Sequence[Row], observed: Collection[str]
) -> dict[str, list[Row]]:
    """An event says who was in some of its files. That holds for each only if it is blank, or has one still."""
    timed: dict[str, list[tuple[float, Row]]] = defaultdict(list)
    sequences = defaultdict(list)
    for row in files if events else ():
        sequences[row.cells.get("sequence id")].append(row)
        if row.cells.get("timestamp"):
            timed[row.cells.get("deployment id", "")].append((_moment(row, "timestamp"), row))
    for own in timed.values():
        own.sort(key=_first)
    by_media, doubtful = defaultdict(list), set()
    for event in events:
        members = sequences[event.cells["sequence id"]] if event.cells.get("sequence id") else []
        if event.cells.get("event start") and event.cells.get("event end"):
            own = timed[event.cells.get("deployment id", "")]
            first = bisect_left(own, _moment(event, "event start"), key=_first)
            members = [row for _, row in own[first : bisect_right(own, _moment(event, "event end"), key=_first)]]
        is_one_still = len(members) == 1 and members[0].cells.get("file mediatype", "").startswith("image")
        if is_one_still or event.cells["observation type"] == "blank" or found.asked.tagged == "everyone":
            for row in members:
                by_media[row.cells["media id"]].append(event)
        elif keys := [row.cells["media id"] for row in members if row.cells["media id"] not in observed]:
            remark = "is of a whole event, so left out. If it holds for each of its files, add --tagged everyone."
            found.warnings[remark].append(f"observation {event.cells['observation id']}")
            doubtful.update(keys)
    return {key: own for key, own in by_media.items() if key not in doubtful}


def _first(pair: tuple[float, Row]) -> float:
    return pair[0]


def _add(found: Annotations, source: Listing, media: Row, rows: list[Row]) -> None:
    """Observations of one file may repeat one another: by each classifier, and with and without a box."""
    source.are_shares = True
    rows = [row for row in rows if row.cells.get("classification method") == "human"] or rows
    animals = [row for row in rows if row.cells["observation type"] in ("animal", "unknown")]
    accounts: dict[tuple[str, bool], list[Row]] = defaultdict(list)
    for row in animals:
        accounts[row.cells.get("classified by", ""), any(row.cells.get(side) for side in BOX)].append(row)
    tagged = [[one for row in own for one in _intervals(found, source, media, row)] for own in accounts.values()]
    is_partial = any(one.individual == PARTIAL for own in tagged for one in own)
    source.intervals = combined([[one for one in own if one.individual != PARTIAL] for own in tagged] or [[]])
    boxed = max((own for (_, has_box), own in accounts.items() if has_box), key=len, default=[])
    for row in boxed:
        found.counts["boxes"] += 1
        sides = [row.parsed(side) if side in row.cells else -1 for side in BOX]
        if not all(0 <= side <= 1 for side in sides) or not all(sides[2:]):
            raise row.error("the box is not in shares of the picture, from 0 to 1. Correct it.")
        true = TrueBox(from_size(*sides), found.name_of_box(row.cells.get("individual", "")))
        source.moments.setdefault(_span(media, row)[0], []).append(true)
    if is_still(source.path):
        lacks_a_box = len(source.intervals) > len(boxed) or (is_partial and not boxed)
        source.frames[0] = [true for own in source.moments.values() for true in own] + [TrueBox(())] * lacks_a_box
        source.moments = {}
    source.intervals += [Interval(PARTIAL)] * is_partial


def _intervals(found: Annotations, source: Listing, media: Row, row: Row) -> Iterator[Interval]:
    names = list(found.names_in(row.cells.get("individual", "")))
    count = row.parsed("count") if row.cells.get("count") else None
    if count is not None and not (0 <= count <= MOST_ANIMALS and count.is_integer()):
        raise row.error(f"count ({row.cells['count']}) is not a number of animals. Correct it.")
    if row.cells["observation type"] == "animal":
        names += [UNKNOWN] * (int(count or 1) - len(names))
    start, end = (0, math.inf) if is_still(source.path) else _span(media, row)
    is_timed = is_still(source.path) or (end > start and found.asked.tagged == "everyone")
    if not (is_timed and names and (count or row.cells.get("individual") or row.cells.get("bbox x"))):
        yield Interval(PARTIAL)
    yield from (Interval(name, start, max(end, start + 1 / NOMINAL_RATE)) for name in names)


def _span(media: Row, row: Row) -> tuple[float, float]:
    """Seconds into a video."""
    if not (media.cells.get("timestamp") and row.cells.get("event start") and row.cells.get("event end")):
        return 0, 0
    start, end = (max(_moment(row, edge) - _moment(media, "timestamp"), 0) for edge in ("event start", "event end"))
    return round(start, 6), round(end, 6)


def _moment(row: Row, column: str) -> float:
    try:
        moment = datetime.fromisoformat(row.cells[column])
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except ValueError as error:
        raise row.error(
            f"{row.headings[column]} ({row.cells[column]}) is not like 2020-05-30T04:57:37Z. Correct it."
        ) from error

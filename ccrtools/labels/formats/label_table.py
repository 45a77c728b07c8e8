"""The label table: `video,start,end,individual`, with frames or a duration if need be, or `image,individual`."""

from collections.abc import Sequence
from dataclasses import replace

from ccrtools import console
from ccrtools.labels.document import Document
from ccrtools.labels.formats import box_table
from ccrtools.labels.listing import Annotations, Asked, Listing, named_rows
from ccrtools.labels.sheet import Row, tables_in, word_of
from ccrtools.labels.spans import joined
from ccrtools.labels.table import JOINED, SYNONYMS, listed_path
from ccrtools.labels.tags import PARTIAL, Interval
from ccrtools.media.sources import is_still
from ccrtools.typed import seconds_in


def _in_frames(*words: str) -> list[str]:
    forms = ("{} frame", "{} frames", "frame {}", "{} (frame)", "{} (frames)", "{} [frames]", "{} frame number")
    return [form.format(word) for word in words for form in forms]


COLUMNS = SYNONYMS | {
    "start frame": _in_frames("start", "begin", "first", "from", "onset"),
    "end frame": _in_frames("end", "stop", "to", "offset"),
    "last frame": _in_frames("last"),
    "duration": [],
    "fps": ["frame rate", "frames per second"],
    "video length": ["video duration", "total length", "media duration"],
    "frame": [],
}
SPANS = [("start", "end"), ("start frame", "end frame"), ("start frame", "last frame"), ("start", "duration")]
LAYOUTS: list[tuple[str, ...]] = [("video", *span, "individual") for span in SPANS]
LAYOUTS += [("image", "individual"), ("video", "individual")]


def read(document: Document, asked: Asked) -> Annotations | None:
    """Or the box table. One that has both times and corners, as `export` writes, is whichever is wanted."""
    columns, layouts = COLUMNS, LAYOUTS
    if asked.name_from:
        columns = {"chosen": [word_of(asked.name_from)]} | COLUMNS
        layouts = [*LAYOUTS, *(("video", *span) for span in SPANS), ("image", "chosen"), ("video", "chosen")]
    tables = tables_in(document, columns, layouts)
    has_times = bool(tables) and any(set(span) <= set(tables[0].columns) for span in SPANS)
    if (asked.wants_boxes or not has_times) and (boxes := box_table.read(document, asked)):
        return boxes
    if not tables and (nameless_tables := tables_in(document, columns, [("video", *span) for span in SPANS])):
        headings = console.some(filter(None, nameless_tables[0].header), 30)
        raise document.error(f"no column of names. Head one `individual`, or give --name-from one of: {headings}.")
    if not tables:
        return None
    found = Annotations(document.path, "", asked, has_tags=True)
    nameless: list[tuple[Listing, str]] = []
    numbering: list[str] = []
    for row in named_rows(document, columns, layouts, asked):
        path, text = listed_path(document.path, row)
        listing = found.source(text, path)
        _note_facts(listing, row)
        if not _add(found, listing, row) and "frame" not in row.cells:
            nameless.append((listing, row.place))
        if row.headings["individual"].casefold() == "id" and not asked.name_from:
            numbering.append(row.cells["individual"])
    if numbering and any(numbering == [str(n) for n in range(first, first + len(numbering))] for first in (0, 1)):
        raise found.error("the `id` column only numbers the rows. Head the column of names `individual`.")
    _split_joined_names(found)
    if places := [place for one, place in nameless if one.intervals or one.frame_intervals or not found.names]:
        found.warnings["times with no name tag nobody. If an animal was there, write `unknown`."] += places
    if "NA" in found.names:
        found.warnings["NA is read as an individual's name. For nobody, leave the cell empty."].append(str(found.path))
    if "frame" in tables[0].columns:
        for listing in found.listings.values():
            listing.intervals = joined(listing.intervals)
    return found


def _split_joined_names(found: Annotations) -> None:
    """`Flo & Fifi` could be one name, but not in a table that also has each of them alone."""
    parts = {name: own for name in found.names if len(own := JOINED.split(name)) > 1 and found.names.issuperset(own)}
    for listing in found.listings.values() if parts else ():
        for tags in (listing.intervals, listing.frame_intervals):
            tags[:] = [replace(one, individual=n) for one in tags for n in parts.get(one.individual, [one.individual])]


def _add(found: Annotations, listing: Listing, row: Row) -> bool:
    """False for a row that has times and no name."""
    spans = [span for span in SPANS if span[0] in row.cells and span[1] in row.cells]
    if spans and all(row.cells[column] == "NA" for column in spans[0]):  # how R writes a row of empty cells
        row.cells.update({column: "" for column, cell in row.cells.items() if cell == "NA"})
    span = next((span for span in spans if any(row.cells[column] for column in span)), None)
    names = found.names_in(row.cells["individual"])
    if not spans and not is_still(listing.path):
        raise row.error("a video needs columns `start` and `end`, in seconds or frames. Head them so.")
    if is_still(listing.path) or (span is None and set(names) <= {PARTIAL}):
        listing.intervals += [Interval(name) for name in names]
    elif not names:
        return False
    elif span is None or not all(row.cells[column] for column in span):
        raise row.error("a name in a video needs both a start and an end. Fill them in.")
    else:
        start, end = _edges(row, span)
        if start == end:
            found.warnings["start and end are the same, so the row tags no frame."].append(row.place)
        own = listing.intervals if span[0] == "start" else listing.frame_intervals
        own += [Interval(name, start, end) for name in names]
    return True


def _edges(row: Row, span: Sequence[str]) -> tuple[float, float]:
    start, end = (row.parsed(c, seconds_in) if span[0] == "start" else box_table.frame_in(row, c) for c in span)
    if span[1] == "duration":
        return start, start + end
    if end < start:
        raise row.error(f"end ({row.cells[span[1]]}) is before start ({row.cells[span[0]]}).")
    return start, end + (span[1] == "last frame" or (span[1] == "end frame" and end == start))


def _note_facts(listing: Listing, row: Row) -> None:
    if row.cells.get("fps", "") not in ("", "NA") and (rate := row.parsed("fps")) != listing.stated.rate:
        if not 0 < rate < 1e4 or listing.stated.rate:
            raise row.error(f"fps ({row.cells['fps']}) is not a frame rate, or not that of an earlier row. Correct it.")
        listing.stated = replace(listing.stated, rate=rate)
    if row.cells.get("video length", "") not in ("", "NA"):
        listing.stated = replace(listing.stated, seconds=row.parsed("video length", seconds_in))

"""VGG Image Annotator 3: a project, or either of its CSV exports."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from ccrtools.labels.document import Document
from ccrtools.labels.formats.marks import (
    Corners,
    Mark,
    Number,
    add_marks,
    around,
    around_ellipse,
    as_text,
    from_size,
    shaped,
)
from ccrtools.labels.formats.via2 import json_in
from ccrtools.labels.listing import NOMINAL_RATE, Annotations, Asked
from ccrtools.labels.sheet import Row, read_rows, tables_in
from ccrtools.labels.tags import PARTIAL, UNKNOWN, Interval
from ccrtools.media.sources import is_still
from ccrtools.typed import seconds_in

COLUMNS: dict[str, list[str]] = {"file list": [], "metadata": [], "temporal coordinates": [], "spatial coordinates": []}
COLUMNS |= {"temporal segment start": [], "temporal segment end": []}
LAYOUTS: list[tuple[str, ...]] = [("file list", "metadata", "temporal coordinates")]
LAYOUTS += [("file list", "metadata", "temporal segment start", "temporal segment end")]
UNSET = ("_DEFAULT", "default", "undefined")
POINT, RECTANGLE, CIRCLE, ELLIPSE, THREE_POINT_CIRCLE = 1, 2, 3, 4, 9
TEXT, CHECKBOX = 1, 2
BY_ADDRESS, BY_PATH = 2, 3


class Attribute(Struct):
    aname: str = ""
    type: int = TEXT
    options: dict[str, Any] = {}


class File(Struct):
    fname: str
    loc: int = 1
    src: str | None = ""


class View(Struct):
    fid_list: list[str | int]


class Metadata(Struct):
    """`z` is a moment or a segment; `xy`, a shape's number and its coordinates; `av`, values by attribute."""

    vid: str | int = ""
    z: list[Number] = []
    xy: list[Number] = []
    av: dict[str, Any] = {}


class FileConfig(Struct):
    loc_prefix: dict[str, str] | str = {}


class Config(Struct):
    file: FileConfig | None = None


class Project(Struct):
    attribute: dict[str, Attribute]
    file: dict[str, File]
    view: dict[str, View]
    metadata: dict[str, Metadata]
    config: Config | None = None


class Entry(NamedTuple):
    files: list[str]
    metadata: Metadata


def read(document: Document, asked: Asked) -> Annotations | None:
    found = Annotations(document.path, "VIA 3", asked)
    files: dict[str, str] = {}
    if {"attribute", "file", "metadata"} <= document.json.keys():
        project = shaped(found, document.json, Project)
        attributes, files = project.attribute, {key: _path(project, file) for key, file in project.file.items()}
        views = {key: [files.get(str(fid), "") for fid in view.fid_list] for key, view in project.view.items()}
        entries = [Entry(views[str(one.vid)], one) for one in project.metadata.values() if str(one.vid) in views]
    elif not document.json and tables_in(document, COLUMNS, LAYOUTS):
        rows = read_rows(document, COLUMNS, LAYOUTS)
        attributes, entries = _declared(found, document), [_entry(found, row) for row in rows]
    else:
        return None
    if asked.name_from in attributes and all(one.aname != asked.name_from for one in attributes.values()):
        found.asked = replace(asked, name_from=_title(asked.name_from or "", attributes))
    if pairs := [entry.files[0] for entry in entries if len(entry.files) > 1]:
        found.warnings["marks on a pair of files are left out, since they could be on either."] += pairs
    entries = [entry for entry in entries if len(entry.files) == 1]
    of_files = {entry.files[0]: entry.metadata.av for entry in entries if not (entry.metadata.z or entry.metadata.xy)}
    for entry in entries if asked.name_from else ():
        entry.metadata.av = of_files.get(entry.files[0], {}) | entry.metadata.av
    timed = [entry for entry in entries if len(entry.metadata.z) > 1 or (entry.metadata.z and not entry.metadata.xy)]
    drawn = [entry for entry in entries if entry.metadata.xy and (entry.metadata.z or is_still(entry.files[0]))]
    if timed and not asked.wants_boxes:
        _add_tags(found, timed, attributes)
        found.counts["shapes, which --table boxes gives"] += len(drawn)
    elif drawn or not timed:
        whole = [entry for entry in entries if is_still(entry.files[0]) and not drawn]
        add_marks(found, list(_marks(found, drawn or whole, attributes)), [one.aname for one in attributes.values()])
    for text in files.values():
        if is_still(text) != found.has_tags:
            found.unmarked(text)
    found.leave_out_namesakes(files.values())
    if not attributes and found.names and all(name.isdigit() and len(name) < 3 for name in found.names):
        found.warnings["its names may only number VIA's options. If so, give the project."].append(str(found.path))
    return found


def _add_tags(found: Annotations, entries: list[Entry], attributes: dict[str, Attribute]) -> None:
    found.has_tags = True
    values = [_values(entry.metadata, attributes) for entry in entries]
    attribute = found.name_attribute(values, [one.aname for one in attributes.values()])
    for ((text,), metadata), own in zip(entries, values, strict=True):
        start, end = max(min(metadata.z), 0), max(metadata.z)
        names = found.names_in(own.get(attribute, "")) or [UNKNOWN]
        if len(metadata.z) == 1:
            found.counts["tags on one frame"] += 1
            found.source(text).intervals += [
                Interval(PARTIAL),
                *(Interval(n, start, start + 1 / NOMINAL_RATE) for n in names),
            ]
        elif end > start:
            found.counts["intervals"] += 1
            found.source(text).intervals += [Interval(name, start, end) for name in names]
        else:
            found.counts["segments of zero length"] += 1
            found.warnings["a segment of zero length tags no frame."].append(f"{text} at {start:g} s")
    if not found.listings:
        raise found.error(
            f"all {len(entries)} segments have zero length, so none tags a frame. Give each an end in VIA."
        )


def _marks(found: Annotations, entries: list[Entry], attributes: dict[str, Attribute]) -> Iterator[Mark]:
    for (text,), metadata in entries:
        source = found.source(text)
        boxes = source.frames.setdefault(0, []) if is_still(text) else source.moments.setdefault(metadata.z[0], [])
        yield Mark(source, boxes, _values(metadata, attributes), _corners(found, metadata.xy))


def _title(key: str, attributes: dict[str, Attribute]) -> str:
    return attributes[key].aname or key if key in attributes else key


def _values(metadata: Metadata, attributes: dict[str, Attribute]) -> dict[str, str]:
    """By the attribute's name. A chosen option is stored as its id, but a timeline may have any text."""
    values: dict[str, str] = {}
    for key, value in metadata.av.items():
        attribute = attributes.get(key) or Attribute()
        chosen = as_text(value).split(",") if attribute.type == CHECKBOX else [as_text(value)]
        options = {} if attribute.type == TEXT else attribute.options
        text = ";".join(as_text(options.get(one)) or one for one in chosen if one not in UNSET)
        values[_title(key, attributes)] = text or values.get(_title(key, attributes), "")
    return values


def _corners(found: Annotations, xy: list[float]) -> Corners:
    shape, *numbers = xy or [POINT]
    if shape == POINT:
        return ()
    if len(numbers) != {RECTANGLE: 4, CIRCLE: 3, ELLIPSE: 4, THREE_POINT_CIRCLE: 6}.get(int(shape), len(numbers)):
        raise found.error(f"the shape {xy[:9]} has the wrong number of coordinates. Draw it again in VIA.")
    if shape == RECTANGLE:
        return from_size(*numbers)
    if shape in (CIRCLE, ELLIPSE):
        return around_ellipse(numbers[0], numbers[1], numbers[2], numbers[-1])
    if shape == THREE_POINT_CIRCLE:
        points = np.reshape(numbers, (3, 2))
        x, y, _ = np.linalg.lstsq(np.column_stack([2 * points, np.ones(3)]), (points**2).sum(1))[0].tolist()
        radius = float(np.hypot(*(points[0] - (x, y))))
        return around_ellipse(x, y, radius, radius)
    return around(numbers[::2], numbers[1::2])


def _path(project: Project, file: File) -> str:
    prefixes = project.config.file.loc_prefix if project.config and project.config.file else ""
    prefix = prefixes if isinstance(prefixes, str) else prefixes.get(str(file.loc), "")
    return prefix + (file.src if file.loc in (BY_ADDRESS, BY_PATH) and file.src else file.fname)


def _declared(found: Annotations, document: Document) -> dict[str, Attribute]:
    """The line of JSON above the header, which a spreadsheet will have split into cells."""
    line = None if document.is_workbook else re.search(r"^# ATTRIBUTE = (.*)", document.text, re.MULTILINE)
    try:
        if line or (not document.is_workbook and "# ATTRIBUTE = " in document.text):
            return shaped(found, json.loads(line[1] if line else ""), dict[str, Attribute])
    except (ValueError, RecursionError) as error:
        raise found.error("its ATTRIBUTE line has been changed. Export it again, or give the project.") from error
    return {}


def _entry(found: Annotations, row: Row) -> Entry:
    files = json_in(row, "file list") if row.cells["file list"].startswith('["') else [row.cells["file list"]]
    if "temporal coordinates" in row.cells:
        z, xy = (json_in(row, f"{axis} coordinates") or [] for axis in ("temporal", "spatial"))
    elif row.cells["temporal segment end"] == "undefined":  # this export gives a shape's moment, but not the shape
        z, xy = [], []
    else:
        z, xy = [row.parsed(f"temporal segment {edge}", seconds_in) for edge in ("start", "end")], []
    metadata = shaped(found, {"z": z, "xy": xy, "av": json_in(row, "metadata") or {}}, Metadata, row.place)
    return Entry(shaped(found, files, list[str], row.place), metadata)

"""VGG Image Annotator 1 and 2: a project, or its annotations as JSON or CSV."""

import json
import re
from typing import Any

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
from ccrtools.labels.listing import Annotations, Asked, local_path
from ccrtools.labels.sheet import Row, read_rows, tables_in, word_of

COLUMNS = {
    "filename": ["#filename"],
    "file attributes": [],
    "file size": [],
    "region shape attributes": [],
    "region attributes": [],
}
LAYOUTS = [("filename", "region shape attributes", "region attributes")]


class Shape(Struct):
    name: str = ""
    x: Number = 0
    y: Number = 0
    width: Number = 0
    height: Number = 0
    cx: Number = 0
    cy: Number = 0
    r: Number = 0
    rx: Number = 0
    ry: Number = 0
    theta: Number = 0
    all_points_x: list[Number] = []
    all_points_y: list[Number] = []


class Region(Struct):
    shape_attributes: Shape
    region_attributes: dict[str, Any] = {}


class Image(Struct):
    filename: str
    regions: list[Region | None] | dict[str, Region | None]
    file_attributes: dict[str, Any] = {}
    size: Any = None


class Attribute(Struct):
    options: dict[str, Any] = {}


class Core(Struct):
    default_filepath: str = ""


class Settings(Struct):
    core: Core | None = None


class Project(Struct, rename=lambda name: f"_via_{name}"):
    img_metadata: dict[str, Image]
    attributes: dict[str, dict[str, Attribute]] = {}
    settings: Settings | None = None


def read(document: Document, asked: Asked) -> Annotations | None:
    found = Annotations(document.path, "VIA 2", asked)
    first = next(iter(document.json.values()), None)
    if "_via_img_metadata" in document.json:
        project = shaped(found, document.json, Project)
    elif isinstance(first, dict) and {"filename", "regions"} <= first.keys():
        project = Project(shaped(found, document.json, dict[str, Image]))
    elif not document.json and tables_in(document, COLUMNS, LAYOUTS):
        rows = read_rows(document, COLUMNS, LAYOUTS)
        project = Project({row.place: _image(found, row) for row in rows})
    else:
        return None
    folder = project.settings.core.default_filepath if project.settings and project.settings.core else ""
    options = {name: one.options for group in project.attributes.values() for name, one in group.items()}
    has_regions = any(image.regions for image in project.img_metadata.values())
    marks, unmarked, files = [], [], []
    for image in project.img_metadata.values():
        text = image.filename if re.search(r"^[/\\]|:", image.filename) else local_path(folder) + image.filename
        files.append((text, as_text(image.size)))
        of_file = _attributes(image.file_attributes, options)
        inherited = {key: value for key, value in of_file.items() if word_of(key) == word_of(asked.name_from or "-")}
        regions = filter(None, image.regions.values() if isinstance(image.regions, dict) else image.regions)
        drawn = [(inherited | _attributes(r.region_attributes, options), _corners(r.shape_attributes)) for r in regions]
        if not has_regions and any(of_file.values()):
            drawn = [(of_file, ())]
        for attributes, corners in drawn:
            source = found.source(text)
            marks.append(Mark(source, source.frames.setdefault(0, []), attributes, corners))
        if not drawn:
            unmarked.append(text)
    add_marks(found, marks, options)
    for text in unmarked:
        found.unmarked(text)
    found.leave_out_namesakes(text for text, _ in dict.fromkeys(files))
    return found


def json_in(row: Row, column: str) -> Any:
    """VIA writes `undefined` for a value that was never set, and editing can leave backslashes for quotes."""
    text = row.cells.get(column) or "null"
    for repaired in (text, re.sub(r":\s*undefined\b", ":null", text), text.replace('\\"', '"').replace("\\", '"')):
        try:
            return json.JSONDecoder(strict=False).raw_decode(repaired)[0]
        except (ValueError, RecursionError):
            continue
    raise row.error(f"{column} ({text[:40]}) is not as VIA writes it. Export it again, or give the project.")


def _image(found: Annotations, row: Row) -> Image:
    if not row.cells["region shape attributes"]:
        raise row.error("not one of VIA's rows, which all have region_shape_attributes. Remove it.")
    shape, attributes = (json_in(row, f"region {part}") or {} for part in ("shape attributes", "attributes"))
    regions = [{"shape_attributes": shape, "region_attributes": attributes}] if shape else []
    own = {"filename": row.cells["filename"], "size": row.cells.get("file size"), "regions": regions}
    return shaped(found, own | {"file_attributes": json_in(row, "file attributes") or {}}, Image, row.place)


def _attributes(values: dict[str, Any], options: dict[str, dict[str, Any]]) -> dict[str, str]:
    """A chosen option is stored as its id, which is the name unless it merely numbers a description."""

    def named(key: str, option: str) -> str:
        return (option.isdigit() and as_text(options.get(key, {}).get(option))) or option

    return {key: ";".join(named(key, one) for one in as_text(value).split(";")) for key, value in values.items()}


def _corners(shape: Shape) -> Corners:
    if shape.name == "rect":
        return from_size(shape.x, shape.y, shape.width, shape.height)
    if shape.name in ("circle", "ellipse"):
        return around_ellipse(shape.cx, shape.cy, shape.r or shape.rx, shape.r or shape.ry, shape.theta)
    return around(shape.all_points_x, shape.all_points_y) if shape.name in ("polygon", "polyline") else ()

"""Small annotation files in other programs' formats, written from those formats' definitions."""

import csv
import io
import json
from pathlib import Path

from PIL import Image


def saved(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def photo(path, size=(200, 100), orientation=1):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    exif[274] = orientation
    Image.new("RGB", size).save(path, exif=exif)


def lines_of(outcome, status=0):
    """A table on standard output, without its header."""
    assert outcome.status == status, outcome.err
    return outcome.out.decode().splitlines()[1:]


def as_csv(*rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue()


def via3(*metadata, attributes=None, files=("a.mp4",)):
    """Each piece of metadata is a view, z, xy and av."""
    return {
        "project": {"pname": "troop"},
        "attribute": attributes or {"1": {"aname": "TEMPORAL-SEGMENTS", "type": 4, "options": {"default": "Default"}}},
        "file": {str(n): {"fid": str(n), "fname": name, "loc": 1, "src": ""} for n, name in enumerate(files, 11)},
        "view": {str(n): {"fid_list": [str(n + 10)]} for n in range(1, len(files) + 1)},
        "metadata": {f"m{n}": dict(zip(("vid", "z", "xy", "av"), one, strict=True)) for n, one in enumerate(metadata)},
    }


def via2(**regions):
    """By the stem of each image, its shapes with their attributes."""
    return {
        f"{stem}.jpg9": {
            "filename": f"{stem}.jpg",
            "size": 9,
            "regions": [{"shape_attributes": shape, "region_attributes": values} for shape, values in own],
            "file_attributes": {},
        }
        for stem, own in regions.items()
    }


def boris(*events, lengths=None, **more):
    """Each event is a time, a subject and a behaviour: the point `call`, or a state."""
    lengths = lengths or {"a.mp4": 100}
    kinds = {"call": "Point event", "rest": "State event", "feed": "State event", "Out of sight": "State event"}
    observation = {
        "type": "MEDIA",
        "file": {"1": list(lengths), "2": []},
        "time offset": 0,
        "events": [[*event, "", ""][:5] for event in events],
        "media_info": {"length": lengths, "fps": dict.fromkeys(lengths, 25)},
    }
    return {
        "project_format_version": "7.0",
        "behaviors_conf": {str(n): {"code": code, "type": kind} for n, (code, kind) in enumerate(kinds.items())},
        "observations": {"one": observation | more},
    }


def cvat(body, mode="interpolation", size=4, start=0, more="<source>a.mp4</source>"):
    meta = f"<task><id>1</id><size>{size}</size><mode>{mode}</mode><start_frame>{start}</start_frame>{more}</task>"
    return f'<?xml version="1.0" encoding="utf-8"?><annotations><meta>{meta}</meta>{body}</annotations>'


def cvat_box(frame, outside=0, inside="", more=""):
    return f'<box frame="{frame}" outside="{outside}" xtl="10" ytl="20" xbr="50" ybr="40" {more}>{inside}</box>'


def coco(*annotations, images=("a.jpg",), names=("Flo",)):
    return {
        "images": [{"id": n, "file_name": name, "width": 200, "height": 100} for n, name in enumerate(images, 1)],
        "categories": [{"id": n, "name": name} for n, name in enumerate(names, 1)],
        "annotations": [{"id": n, "image_id": 1, "category_id": 1} | one for n, one in enumerate(annotations)],
    }


def voc(name="a.jpg", more=""):
    box = "<bndbox><xmin>10</xmin><ymin>20</ymin><xmax>50.5</xmax><ymax>40</ymax></bndbox>"
    part = "<part><name>head</name><bndbox><xmin>1</xmin><ymin>2</ymin><xmax>3</xmax><ymax>4</ymax></bndbox></part>"
    return f"<annotation><filename>{name}</filename>{more}<object><name>Flo</name>{part}{box}</object></annotation>"


BORIS_HEADER = [
    "Observation id",
    "Source",
    "Time offset (s)",
    "Media duration (s)",
    "FPS",
    "Subject",
    "Behavior",
    "Behavior type",
]
CAMTRAP_MEDIA = """mediaID,deploymentID,timestamp,filePath,fileMediatype
m1,d,2020-05-30T04:00:00Z,media/1.jpg,image/jpeg
m2,d,2020-05-30T05:00:00Z,media/2.jpg,image/jpeg
m3,d,2020-05-30T05:00:01Z,media/3.jpg,image/jpeg
m4,d,2020-05-30T08:00:00+02:00,media/4.mp4,video/mp4
"""


def camtrap(*observations):
    header = (
        "observationID deploymentID mediaID eventStart eventEnd observationLevel observationType count individualID"
    )
    header = [*header.split(), "bboxX", "bboxY", "bboxWidth", "bboxHeight", "classifiedBy"]
    usual = {"deploymentID": "d", "observationLevel": "media", "observationType": "animal", "count": 1}
    rows = (usual | {"observationID": f"o{n}"} | one for n, one in enumerate(observations))
    return as_csv(header, *([row.get(key, "") for key in header] for row in rows))

"""CVAT's XML 1.1, for video and for images, of a job, a task or a project."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple
from xml.etree.ElementTree import Element

from ccrtools.labels.document import Document
from ccrtools.labels.formats.marks import Corners, Mark, add_marks, around, around_ellipse, from_size, number, sized
from ccrtools.labels.listing import LABEL, Annotations, Asked, Listing, first_at_hand, local_path
from ccrtools.labels.spans import Span, union
from ccrtools.media.sources import VIDEOS

MOST_FRAMES = 2_000_000
VIDEO_FRAME = re.compile(r"frame_(\d{1,9})(?:\.\w+)?")


class Task(NamedTuple):
    """`source` is None for a task of images. A project numbers frames on from one task to the next, by `offset`."""

    source: Listing | None
    offset: int
    skipped: list[Span]


def read(document: Document, asked: Asked) -> Annotations | None:
    root = document.xml
    if root.tag != "annotations":
        return None
    found = Annotations(document.path, "CVAT", asked)
    tasks = dict(_tasks(found, root))

    def task_of(element: Element) -> Task:
        if (task := tasks.get(element.get("task_id") if len(tasks) > 1 else next(iter(tasks)))) is None:
            raise found.error(f"task {element.get('task_id')} is not in its list of tasks. Export it again.")
        return task

    marks = [mark for track in root.iterfind("track") for mark in _of_track(found, track, task_of(track))]
    for source, _, skipped in tasks.values():
        if source and skipped:
            edges = [edge for span in union(skipped) for edge in span]
            source.frames = {frame: own for frame, own in source.frames.items() if not bisect_right(edges, frame) % 2}
    has_shapes = any(shape.tag != "tag" for image in root.iterfind("image") for shape in image)
    for image in root.iterfind("image"):
        source, frame = _picture(found, image, task_of(image))
        boxes = source.frames.setdefault(frame, [])
        shapes = (shape for shape in image if shape.tag != "tag" or not has_shapes)
        marks += [Mark(source, boxes, _attributes(shape, shape), _corners(found, shape)) for shape in shapes]
    add_marks(found, marks, [name.text or "" for name in root.iterfind("meta//attribute/name")])
    return found


def _tasks(found: Annotations, root: Element) -> Iterator[tuple[str | None, Task]]:
    meta = next(root.iterfind("meta"), Element("meta"))
    elements = [*meta.iterfind("task"), *meta.iterfind("job"), *meta.iterfind("project/tasks/task")] or [meta]
    has_tracks, has_images = (root.find(tag) is not None for tag in ("track", "image"))
    offset, subset, listed = 0, None, 0
    for task in elements:
        offset, subset = offset if task.findtext("subset") == subset else 0, task.findtext("subset")
        start, size = (int(number(found, task.findtext(tag) or "0", tag)) for tag in ("start_frame", "size"))
        step = max(int((re.findall(r"step\s*=\s*(\d{1,9})", task.findtext("frame_filter") or "") or [1])[0]), 1)
        source = None
        if task.findtext("mode", "interpolation" if has_tracks else "") == "interpolation":
            source = found.source(_video(found, task, meta), account=task.findtext("id", ""))
            sides = (
                task.findtext(f"original_size/{s}") or meta.findtext(f"original_size/{s}") for s in ("width", "height")
            )
            source.stated, source.step = sized(*(number(found, side or "0", "a side") for side in sides)), step
            if (listed := listed + max(size, 0)) > MOST_FRAMES:
                raise found.error(f"lists over {MOST_FRAMES:,} frames. Export it in parts.")
            if not has_images and start >= 0:
                source.frames = {frame: [] for frame in range(start, start + step * size, step)}
        yield task.findtext("id"), Task(source, offset, [])
        offset += start + step * size


def _video(found: Annotations, task: Element, meta: Element) -> str:
    """A job's export does not name its video, so the file's own name may."""
    names = [
        local_path(text or "") for text in (task.findtext("source"), meta.findtext("source"), task.findtext("name"))
    ]
    names = [name for name in [*names, found.path.stem] if PurePosixPath(name).suffix.lower() in VIDEOS]
    stem, moved = found.path.with_suffix(""), found.asked.moved
    if not names and (path := moved.beside(stem, VIDEOS) or moved.completed(stem, VIDEOS)):
        return path.name
    if not names:
        raise found.error("does not name its video. Name this file after it, as in day1.mp4.xml, or export the task.")
    return names[0]


def _of_track(found: Annotations, track: Element, task: Task) -> Iterator[Mark]:
    """Every frame of a track is written out, so one that it skips was deleted from the task, and is not empty."""
    if (source := task.source) is None:
        raise found.error("has tracks over images that it does not name. Export it as `CVAT for images`.")
    found.counts["tracks"] += 1
    shapes = [(_frame(found, shape.get("frame"), task), shape) for shape in track if shape.tag != "attribute"]
    shapes.sort(key=lambda pair: pair[0])
    for (frame, shape), (later, _) in pairwise(shapes):
        if shape.get("outside") != "1" and later - frame > source.step:
            task.skipped.append((frame + 1, later))
    for frame, shape in shapes:
        if shape.get("outside") != "1" and not (shape.tag == "skeleton" and _corners(found, shape) == around([], [])):
            attributes = {"track": track.get("id", "")} | _attributes(track, track) | _attributes(track, shape)
            yield Mark(source, source.frames.setdefault(frame, []), attributes, _corners(found, shape), track.get("id"))


def _frame(found: Annotations, text: str | None, task: Task) -> int:
    if not 0 <= (frame := number(found, text, "frame") - task.offset) < 1e9:
        raise found.error(f"frame {text} is not in its task. Export it again.")
    return int(frame)


def _picture(found: Annotations, image: Element, task: Task) -> tuple[Listing, int]:
    name = local_path(image.get("name", ""))
    if task.source and (numbered := VIDEO_FRAME.fullmatch(name)):
        return task.source, _frame(found, numbered[1], task)
    folders = ("", "images/", f"images/{image.get('subset', 'default')}/")
    source = found.source(name, first_at_hand(found.path, (folder + name for folder in folders)))
    source.stated = sized(*(number(found, image.get(side, "0"), side) for side in ("width", "height")))
    return source, 0


def _attributes(labelled: Element, shape: Element) -> dict[str, str]:
    own = {one.get("name", ""): (one.text or "").strip() for one in shape.iterfind("attribute")}
    return {LABEL: labelled.get("label", "")} | {key: value.replace("__undefined__", "") for key, value in own.items()}


def _corners(found: Annotations, shape: Element) -> Corners:
    def values(*keys: str) -> list[float]:
        return [number(found, shape.get(key), key) for key in keys]

    radians = math.radians(number(found, shape.get("rotation", "0"), "rotation"))
    if shape.tag == "box":
        x1, y1, x2, y2 = values("xtl", "ytl", "xbr", "ybr")
        cos, sin, width, height = abs(math.cos(radians)), abs(math.sin(radians)), x2 - x1, y2 - y1
        wider, taller = (width * cos + height * sin - width) / 2, (width * sin + height * cos - height) / 2
        return x1 - wider, y1 - taller, x2 + wider, y2 + taller
    if shape.tag == "ellipse":
        return around_ellipse(*values("cx", "cy", "rx", "ry") + [radians])
    if shape.tag == "mask":
        return from_size(*values("left", "top", "width", "height"))
    if shape.tag not in ("polygon", "polyline", "skeleton"):
        return ()
    parts = (
        [part for part in shape.iterfind("points") if part.get("outside") != "1"]
        if shape.tag == "skeleton"
        else [shape]
    )
    numbers = [number(found, text, "a point") for part in parts for text in re.split("[,;]", part.get("points", ""))]
    return around(numbers[::2], numbers[1::2])

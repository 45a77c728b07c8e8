"""YOLO, as Darknet and Ultralytics have it: a text file for each image, with a class and shares of it on each line."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from ccrtools.errors import SetupError
from ccrtools.labels.document import Document
from ccrtools.labels.formats.marks import Corners, Mark, add_marks, around, from_size, shaped
from ccrtools.labels.listing import LABEL, Annotations, Asked, Listing
from ccrtools.media.sources import STILLS

LINE = re.compile(r"\s*\d{1,9}(\.0*)?([ \t]+-?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?){4,}\s*")
NAME_FILES = ("classes.txt", "obj.names", "classes.names", "_darknet.labels", "data.yaml", "dataset.yaml", "data.yml")
FOLDERS_ABOVE = 3
LARGEST_YAML = 1 << 20
LARGEST_SHARE = 1.5
"""A box may reach past the edge of its picture, but not this far."""


class Dataset(Struct):
    names: list[str] | dict[str, str] = []
    kpt_shape: list[int] = []


def is_labels(document: Document) -> bool:
    """An empty file is that of a picture with nobody in it."""
    if document.path.suffix.lower() != ".txt" or document.is_workbook or document.path.name in NAME_FILES:
        return False
    text = document.text.lstrip()
    return not text or bool(LINE.fullmatch(text[:100_000].splitlines()[0]))


def is_dataset(path: Path) -> bool:
    """Whether a file stands for the folder that it is in."""
    return path.name in NAME_FILES or path.suffix.lower() in (".yaml", ".yml", ".names", ".data")


def read(document: Document, asked: Asked) -> Annotations | None:
    if not is_labels(document) or not (document.text.strip() or _image(document.path, asked)):
        return None
    return read_set(document.path, [document], asked)


def read_set(given: Path, documents: Sequence[Document], asked: Asked) -> Annotations:
    """`given` is the folder, its list of names or one label file."""
    found = Annotations(given, "YOLO", asked, other_paths=[document.path for document in documents])
    dataset_of = cache(lambda folder: _dataset(found, folder))
    marks: list[Mark] = []
    for document in documents:
        if not (path := _image(document.path, asked)) and not document.text.strip():
            continue
        path = path or _image_folder(document.path) / f"{document.path.stem}.jpg"
        source = found.source(path.name, path)
        source.are_shares = True
        source.frames.setdefault(0, [])
        marks += _marks(document, dataset_of(document.path.parent), source, asked)
    if marks and not asked.name_from and not any(mark.attributes[LABEL] for mark in marks):
        remark = "has no list of names, such as classes.txt. To use class numbers as names, add --name-from number."
        found.warnings[remark].append(str(given))
    add_marks(found, marks)
    if given != documents[0].path:
        for folder in dict.fromkeys(path.parent for path, _ in list(found.listings)):
            for path in asked.moved.listing(folder, STILLS):
                found.unmarked(path.name, path)
    return found


def _marks(document: Document, dataset: Dataset, source: Listing, asked: Asked) -> Iterator[Mark]:
    names = dataset.names if isinstance(dataset.names, dict) else {str(n): name for n, name in enumerate(dataset.names)}
    for count, line in enumerate(document.text.splitlines(), 1):
        if not line.strip():
            continue
        try:
            kind, corners, score = _parsed(line, has_keypoints=bool(dataset.kpt_shape))
            if names and kind not in names:
                raise ValueError(f"class {kind} is not in the list of {len(names)} names. Add it there.")
        except ValueError as error:
            raise SetupError(f"{document.path}, line {count}: {error}") from error
        attributes = {LABEL: names.get(kind, "")} | ({"number": kind} if asked.name_from else {})
        yield Mark(source, source.frames[0], attributes, corners, score=score)


def _parsed(line: str, has_keypoints: bool) -> tuple[str, Corners, float | None]:
    """A box or a polygon, and perhaps a score."""
    if not LINE.fullmatch(line):
        raise ValueError("not a class, a centre, a width and a height. Correct it.")
    kind, *numbers = map(float, line.replace(",", ".").split())
    numbers = numbers[:4] if has_keypoints else numbers
    score = numbers.pop() if len(numbers) % 2 else -1
    if max(map(abs, numbers)) > LARGEST_SHARE:
        raise ValueError("its values are not shares of the picture. For keypoints, give the data.yaml too.")
    x, y, width, height, *more = numbers
    corners = around(numbers[::2], numbers[1::2]) if more else from_size(x - width / 2, y - height / 2, width, height)
    return str(int(kind)), corners, score if 0 <= score <= 1 else None


def _image_folder(labels: Path) -> Path:
    """Ultralytics' rule: the last folder called `labels` has a twin called `images`."""
    parts = labels.parent.parts if "labels" in labels.parent.parts else labels.absolute().parent.parts
    if "labels" not in parts[-FOLDERS_ABOVE:]:
        return labels.parent
    place = len(parts) - 1 - parts[::-1].index("labels")
    return Path(*parts[:place], "images", *parts[place + 1 :])


def _image(labels: Path, asked: Asked) -> Path | None:
    twin = _image_folder(labels) / labels.stem
    for stem in (labels.with_suffix(""), twin, labels.parent / "../JPEGImages" / labels.stem):
        if path := asked.moved.beside(stem, STILLS):
            return path
    return asked.moved.completed(twin, STILLS)


def _dataset(found: Annotations, folder: Path) -> Dataset:
    folders = [Path(os.path.normpath(folder / ("../" * up))) for up in range(FOLDERS_ABOVE + 1)]
    given = [found.path] if is_dataset(found.path) and found.path.suffix != ".data" else []
    inside = sorted(found.path.glob("*.y*ml")) if found.path.is_dir() else []
    for path in filter(Path.is_file, [*given, *inside, *(own / name for own in folders for name in NAME_FILES)]):
        document = Document(path)
        if path.suffix.lower() not in (".yaml", ".yml"):
            return Dataset([line.strip() for line in document.text.rstrip().splitlines()])
        if isinstance(values := _yaml(document), dict) and "names" in values:
            return shaped(found, values, Dataset, path.name)
    return Dataset()


def _yaml(document: Document) -> Any:
    """Every value stays text, so that a name such as 007 or No is not taken for something else."""
    import yaml

    if len(document.data) > LARGEST_YAML:
        raise document.error(f"over {LARGEST_YAML >> 20} MB, so not a list of names. Check the path.")
    try:
        return yaml.load(document.text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise document.error("not YAML. Correct it, or put the names in classes.txt, one on each line.") from error

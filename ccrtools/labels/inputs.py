"""Which format each file or folder is in."""

import os
from collections.abc import Iterator
from pathlib import Path

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.files import natural_key
from ccrtools.labels.answers import is_answers
from ccrtools.labels.corrections import Correction, is_corrections, read_corrections
from ccrtools.labels.document import Document
from ccrtools.labels.formats import boris_project, boris_table, camtrap, coco, cvat, label_table, via2, via3, voc, yolo
from ccrtools.labels.formats.photo_folders import read_folders
from ccrtools.labels.listing import Annotations, Asked
from ccrtools.media.sources import STILLS, SYSTEM_FOLDERS, VIDEOS

JSON_READERS = (boris_project.read, coco.read, via3.read, via2.read, camtrap.read)
XML_READERS = (cvat.read, voc.read)
TABLE_READERS = (yolo.read, via3.read, via2.read, boris_table.read, camtrap.read, label_table.read)
ENDINGS = {".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".json", ".xml", ".boris", ".gz"}
"""Of the files that are looked at in a folder."""

Read = Annotations | list[Correction] | SetupError
"""An error stands for one file; a folder's other files can still be used."""


def read_input(path: Path, asked: Asked) -> list[Read]:
    try:
        is_folder = path.is_dir() or (yolo.is_dataset(path) and path.is_file())
        return _read_folder(path, asked) if is_folder else [_read_file(path, asked)]
    except SetupError as error:
        return [error]


def _read_file(path: Path, asked: Asked) -> Read:
    if path.suffix.lower() in STILLS | VIDEOS:
        raise SetupError(f"{path}: footage, not labels. Give the file of labels, and --videos DIR if it has moved.")
    document = Document(path)
    if (found := _read_document(document, asked)) is not None:
        return found
    return document.error(_what_it_is(document))


def _what_it_is(document: Document) -> str:
    if not document.data.strip():
        return "empty. Save it again."
    if "images" in document.json:
        return "a detector's output, not labels. Give it to `ccrtools detect-bodies --from`."
    if "source" in document.json:
        return "holds results, not labels. Make a label table with `ccrtools bouts`."
    if document.path.suffix.lower() in (".srt", ".vtt"):
        return "subtitles, which do not say which video they are of, or who was absent. Give a table instead."
    if document.json or document.xml.tag or document.path.suffix.lower() in (".json", ".xml", ".boris"):
        return "not as VIA, BORIS, CVAT, COCO, Pascal VOC or Camtrap DP has it. Export it as one of those."
    return (
        "no header row with the columns `video,start,end,individual`, `image,individual` or `image,x1,y1,x2,y2`. "
        "Add one, or choose the column of names with --name-from."
    )


def _read_document(document: Document, asked: Asked) -> Read | None:
    try:
        is_table = not (document.json or document.xml.tag)
        if is_table and is_answers(document):
            raise document.error("the answers to an audit, which are for scoring and not for teaching. Leave it out.")
        if is_table and is_corrections(document):
            return read_corrections(document.path)
        readers = JSON_READERS if document.json else XML_READERS if document.xml.tag else TABLE_READERS
        return next(filter(None, (read(document, asked) for read in readers)), None)
    except SetupError as error:
        return error


def _read_folder(given: Path, asked: Asked) -> list[Read]:
    """The labels in it, of any format. If there are none, it must hold a folder of stills for each name."""
    found: list[Read] = []
    of_yolo, others = [], []
    for document in map(Document, _files_in(given if given.is_dir() else given.parent)):
        if not _is_readable(document):
            others.append(str(document.path))
        elif yolo.is_labels(document):
            of_yolo.append(document)
        elif given.is_dir() and (own := _read_document(document, asked)) is not None:
            found.append(own)
        elif not yolo.is_dataset(document.path):
            others.append(str(document.path))
    if of_yolo and (own := yolo.read_set(given, of_yolo, asked)).listings:
        found.append(own)
    if not found and given.is_dir():
        return [read_folders(given, asked)]
    if not found:
        raise SetupError(f"{given}: has no YOLO label files in or under its folder. Give the folder that holds them.")
    if tables := [str(one.path) for one in found if isinstance(one, Annotations) and not one.format]:
        console.note(f"{given}: reading the labels in {console.some(tables, 3)}.")
    if others and given.is_dir():
        console.warn(f"{console.some(others, 3)}: not labels, so passed over.")
    return found


def _is_readable(document: Document) -> bool:
    """A stray file in a folder is passed over, but one that begins as JSON or XML may be labels that are damaged."""
    try:
        return bool(document.sheets if document.is_workbook else document.text is not None)
    except SetupError:
        return False


def _files_in(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = sorted((n for n in folders if n[0] != "." and n.lower() not in SYSTEM_FOLDERS), key=natural_key)
        names = [name for name in names if name[0] not in ".~" and name[name.rfind(".") :].lower() in ENDINGS]
        yield from (Path(folder, name) for name in sorted(names, key=natural_key))

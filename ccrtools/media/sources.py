"""Which files an argument stands for."""

import os
from collections.abc import Iterator
from pathlib import Path

from ccrtools import console
from ccrtools.errors import SetupError, cause_of
from ccrtools.files import natural_key
from ccrtools.manifest import is_results_folder
from ccrtools.records import FOLDER_RECORDS, UNFINISHED_RECORDS

STILLS = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".ppm", ".pgm"}
VIDEOS = {".mp4", ".m4v", ".mov", ".3gp", ".avi", ".mts", ".m2ts", ".m2t", ".ts", ".tod", ".mod", ".mpg", ".mpeg"}
VIDEOS |= {".vob", ".mkv", ".webm", ".wmv", ".asf", ".dv", ".flv", ".mxf", ".ogv", ".nut", ".tlv"}
NOT_FOOTAGE = ".not-footage"
"""Marks a folder of pictures or videos that a command made, so that no search of an archive takes them in."""
SYSTEM_FOLDERS = {"__macosx", "$recycle.bin", "system volume information", "@eadir"}


def is_still(path: str | Path) -> bool:
    return Path(path).suffix.lower() in STILLS


def records_file_of(argument: str) -> Path | None:
    """The file of records that an argument stands for: itself, or the one in an `--out` folder."""
    path = Path(argument)
    if (path / FOLDER_RECORDS).is_file():
        return path / FOLDER_RECORDS
    if (path / UNFINISHED_RECORDS).is_file():
        raise SetupError(f"{path}: the stage that writes it has not finished. Wait, or remove it and run that again.")
    is_pipe = path.exists() and not (path.is_file() or path.is_dir())  # such as <(jq ...)
    return path if is_pipe or (path.suffix.lower() in (".jsonl", ".ndjson", ".json") and not path.is_dir()) else None


def sources_in(folder: str, _above: tuple[Path, ...] = ()) -> Iterator[str]:
    """The videos and stills under a folder, in natural order, spelt as the folder was."""
    if (real := Path(folder).resolve()) in _above:  # a link back to a folder that holds it
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: natural_key(entry.name))
    except OSError as error:
        console.fail(f"{folder}: cannot be listed ({cause_of(error)}). Check its permissions.")
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name.lower() in SYSTEM_FOLDERS:
            continue
        if not entry.is_dir():
            if Path(entry.name).suffix.lower() in STILLS | VIDEOS:
                yield entry.path
        elif is_results_folder(entry.path) or Path(entry.path, NOT_FOOTAGE).exists():
            continue
        elif any(Path(entry.path, name).exists() for name in (FOLDER_RECORDS, UNFINISHED_RECORDS)):
            console.note(f"{entry.path}: passed over, as it holds a stage's output. Name it to read it.")
        else:
            yield from sources_in(entry.path, (*_above, real))

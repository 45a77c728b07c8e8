"""Names and paths as the label table has them, whatever format they came in."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.labels.sheet import Row
from ccrtools.labels.tags import NOT_NAMES, Tags

SYNONYMS = {
    "video": ["file", "file name", "file path", "path", "source", "clip", "clip name", "movie", "recording", "media"],
    "image": ["photo", "picture", "image name", "image file", "image path"],
    "start": ["start time", "time start", "begin", "begin time", "from", "onset", "time in"],
    "end": ["end time", "time end", "stop", "stop time", "time stop", "finish", "to", "until", "offset", "time out"],
    "individual": ["name", "names", "individuals", "id", "identity", "subject", "animal", "who"],
}
SYNONYMS["video"] += ["video file", "video name", "video path", "video file name", "media file"]
SYNONYMS["individual"] += ["individual id", "individual name", "animal id", "animal name", "subject id", "subjects"]
JOINED = re.compile(r" (?:&|\+|and) ")
WINDOWS_DRIVE = re.compile(r"[A-Za-z]:/")


def respelt(listed: Sequence[Tags], preferred: Iterable[str]) -> list[Tags]:
    """Names that differ only in letter case are one individual, spelt as first in `preferred`."""
    spellings: dict[str, str] = {}
    for name in preferred:
        spellings.setdefault(name.casefold(), name)
    used = {interval.individual for tags in listed for interval in tags.intervals}
    chosen = {name: spellings.get(name.casefold(), name) for name in used}
    if changed := [f"{name} as {chosen[name]}" for name in sorted(used) if chosen[name] != name]:
        console.warn(f"reading {console.some(changed)}, since only the letter case differs.")
        return [
            replace(t, intervals=[replace(i, individual=chosen[i.individual]) for i in t.intervals]) for t in listed
        ]
    return list(listed)


def listed_path(table: Path, row: Row) -> tuple[Path, str]:
    """The file that a row names, and how the row spells it."""
    if not (text := (row.cells.get("video") or row.cells.get("image", "")).replace("\\", "/")):
        raise row.error("names no video or image. Fill in the first column on every row.")
    path = beside(table, text)
    if not path.suffix and not at_hand(path):
        raise row.error(f"{text} is not a file's name. Add its ending, such as .mp4, or remove the row.")
    return path, text


@lru_cache(4096)
def beside(table: Path, text: str) -> Path:
    """A path from a Windows drive stays as it is on any system, and so do those of a table that comes down a pipe."""
    is_kept = WINDOWS_DRIVE.match(text) or table.parent.as_posix() in ("/dev", "/dev/fd")
    return Path(os.path.normpath(text if is_kept else table.parent / text))


def at_hand(path: str | Path) -> bool:
    """Whether it is a file. `Path.is_file` raises an error for a name that is too long."""
    return os.path.isfile(path)  # noqa: PTH113


def names_in_cell(cell: str) -> list[str]:
    names = [" ".join(name.split()) for name in re.split(r"[,;|]", cell) if name.strip()]
    words = [unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in names]
    return [word if word in NOT_NAMES else name for name, word in zip(names, words, strict=True)]


def checked_name(text: str) -> str:
    """A name as a table would have it, or a refusal if no table could."""
    names = names_in_cell(unicodedata.normalize("NFC", text))
    if len(names) != 1 or names[0] in NOT_NAMES or not names[0].isprintable():
        raise SetupError(f"`{text}` cannot be a name. Leave out , ; and |, and the words {', '.join(NOT_NAMES)}.")
    return names[0]

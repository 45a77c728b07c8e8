"""What the reader of any format is given, and what it gives back: sources as a file lists them, before footage."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.labels.boxes import TrueBox
from ccrtools.labels.document import Document
from ccrtools.labels.moved import Moved
from ccrtools.labels.sheet import HEADER_WITHIN_ROWS, Layouts, Row, Synonyms, read_tables, word_of
from ccrtools.labels.table import SYNONYMS, at_hand, beside, names_in_cell
from ccrtools.labels.tags import NOT_NAMES, Interval
from ccrtools.media.facts import Facts

LABEL = "label"
"""The attribute that holds a shape's class, in the formats that have classes."""
NAME_WORDS = ("individual", *(word for word in SYNONYMS["individual"] if word != "id"), "id")
LONGEST_NAME, LONGEST_PATH = 200, 4096
UNPRINTABLE = re.compile(r"[\0-\x1f\ud800-\udfff]")
UNMARKED = "nothing is marked, so left out. If nobody is there, add --tagged everyone."
LENGTH_SLACK_SECONDS = 1.0
"""By which a length in the labels may differ from the video's."""
NOMINAL_RATE = 25.0
"""For the length of a tag on one moment, where the file gives no rate."""


@dataclass(frozen=True)
class Asked:
    name_from: str | None = None
    tagged: Literal["everyone", "some"] | None = None
    frame_rate: float | None = None
    moved: Moved = field(default_factory=lambda: Moved(None))
    wants_boxes: bool = False
    """Whether it is the boxes that matter in a file that has intervals too."""


@dataclass
class Listing:
    """One account of one source. An animal that is marked, but has no outline, has an empty tuple as its box."""

    path: Path
    listed_as: str
    stated: Facts = Facts()
    intervals: list[Interval] = field(default_factory=list)
    frame_intervals: list[Interval] = field(default_factory=list)
    frames: dict[int, list[TrueBox]] = field(default_factory=dict)
    moments: dict[float, list[TrueBox]] = field(default_factory=dict)
    """Boxes by time, in place of by frame."""
    step: int = 1
    """How many frames each listed one stands for."""
    are_shares: bool = False
    """Whether corners are shares of the frame, rather than pixels."""
    is_left_out: bool = False


@dataclass
class Annotations:
    """What one file holds."""

    path: Path
    format: str
    asked: Asked
    has_tags: bool = False
    """If not, tags are worked out from the boxes."""
    other_paths: list[Path] = field(default_factory=list)
    """Where the format is spread over several files."""
    listings: dict[tuple[Path, str], Listing] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    names: set[str] = field(default_factory=set)
    warnings: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """For each remark, the things that it is about."""
    once_found: list[Callable[[], None]] = field(default_factory=list)
    """Work that must wait until moved footage has been found. It may raise InputError."""

    def error(self, problem: str) -> SetupError:
        return SetupError(f"{self.path}: {problem}")

    def source(self, text: str, path: Path | None = None, account: str = "") -> Listing:
        """The listing of a file named in this one. `account` keeps apart two viewings of one source."""
        text = local_path(text)
        if not text or len(text) > LONGEST_PATH or UNPRINTABLE.search(text):
            raise self.error(f"`{text[:80]}` is not the name of a video or an image. Correct it.")
        key = path or beside(self.path, text), account
        if key not in self.listings:
            self.listings[key] = Listing(key[0], text)
        return self.listings[key]

    def unmarked(self, text: str, path: Path | None = None) -> None:
        """A source with nothing on it may be empty, or may be one that nobody got to."""
        if (path or beside(self.path, local_path(text)), "") in self.listings:
            return
        if self.asked.tagged == "everyone":
            self.source(text, path).frames[0] = []
        else:
            self.warnings[UNMARKED].append(text)

    def leave_out_namesakes(self, texts: Iterable[str]) -> None:
        """Of a program that keeps only a file's name, so that two cameras' files can pass for one."""
        for text, count in Counter(texts).items():
            if count > 1:
                self.source(text).is_left_out = True
                self.warnings["is the name of two files, so left out. Give each its folder in VIA."].append(text)

    def names_in(self, text: str) -> Sequence[str]:
        try:
            names = _names_in(text)
        except ValueError:
            raise self.error(f"`{text[:80]}` cannot be a name. Correct it, or give another --name-from.") from None
        self.names.update(name for name in names if name not in NOT_NAMES)
        return names

    def name_of_box(self, text: str) -> str | None:
        if len(names := self.names_in(text)) > 1:
            raise self.error(f"one box has several names ({text}). Give each animal a box.")
        return names[0] if names else None

    def name_attribute(self, marks: Iterable[dict[str, str]], declared: Collection[str] = ()) -> str:
        """Which attribute holds the name: the one asked for, one that is called so, the class, or the only one."""
        marks = list(marks)
        used = list(dict.fromkeys(key for attributes in marks for key, value in attributes.items() if value))
        known = {word_of(key): key for key in (*declared, *(key for attributes in marks for key in attributes), *used)}
        if self.asked.name_from and marks:
            word = word_of(self.asked.name_from)
            if found := known.get(word) or (word in ("class", "category") and known.get(LABEL)):
                return found
            choice = console.some(filter(None, known.values())) or "none"
            raise self.error(f"has no attribute `{self.asked.name_from}`. Give --name-from one of its own: {choice}.")
        words = {word_of(key): key for key in used}
        if named := [words[word] for word in NAME_WORDS if word in words]:
            if len(named) > 1 and word_of(named[-1]) == "id":
                named.pop()
            used = named
        elif LABEL in used:
            return LABEL
        if len(used) > 1:
            raise self.error(f"the name could be in any of {console.some(used)}. Choose one with --name-from.")
        return used[0] if used else ""


def named_rows(
    document: Document, synonyms: Synonyms, layouts: Layouts, asked: Asked, within_rows: int = HEADER_WITHIN_ROWS
) -> Iterator[Row]:
    """Rows whose `individual` is the column of `--name-from`. A table that lacks it may have one headed so instead."""
    for table in read_tables(document, synonyms, layouts, within_rows):
        words = [word_of(heading) for heading in table.header]
        if asked.name_from and (word := word_of(asked.name_from)) in words:
            table = replace(table, chosen={"individual": words.index(word)})
        elif asked.name_from and "individual" not in words:
            choice = console.some(filter(None, table.header), 30)
            raise document.error(f"has no column `{asked.name_from}`. Give --name-from one of its own: {choice}.")
        elif asked.name_from:
            console.warn(f"{document.path}: has no column `{asked.name_from}`, so names come from `individual`.")
        yield from table.rows()


@lru_cache(4096)
def local_path(text: str) -> str:
    """Nothing is ever fetched: a web address stands for its path, without the host."""
    text = text.strip().replace("\\", "/")
    if address := re.match(
        r"(?i)file:(?://localhost|//(?=/))?(?:/(?=[a-z]:))?(.*)|[a-z\d]{2,9}://[^/]*/([^?#]*)", text
    ):
        return unquote(address[1] or address[2] or "")
    return text


def first_at_hand(table: Path, texts: Iterable[str]) -> Path | None:
    return next(filter(at_hand, (beside(table, text) for text in texts)), None)


@lru_cache(4096)
def _names_in(text: str) -> tuple[str, ...]:
    names = names_in_cell(unicodedata.normalize("NFC", text))
    if any(len(name) > LONGEST_NAME or UNPRINTABLE.search(name) for name in names):
        raise ValueError
    return tuple(names)

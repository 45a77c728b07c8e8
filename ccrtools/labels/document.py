"""A user's file, read once and within limits, as text, JSON, XML or the sheets of a workbook."""

import codecs
import gzip
import json
import re
import unicodedata
import zlib
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from ccrtools.errors import SetupError, cause_of

if TYPE_CHECKING:
    from ccrtools.labels.workbook import Worksheet

LARGEST_BYTES = 1 << 30
PIECE_BYTES = 1 << 20


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path

    def error(self, problem: str) -> SetupError:
        return SetupError(f"{self.path}: {problem}")

    @cached_property
    def data(self) -> bytes:
        """Unpacked, if the name ends in .gz."""
        pieces: list[bytes] = []
        try:
            is_too_large = self.path.stat().st_size > LARGEST_BYTES
            with gzip.open(self.path) if self.path.suffix.lower() == ".gz" else self.path.open("rb") as file:
                while not is_too_large and (piece := file.read(PIECE_BYTES)):
                    pieces.append(piece)
                    is_too_large = len(pieces) * PIECE_BYTES > LARGEST_BYTES
        except (OSError, EOFError, zlib.error) as error:
            raise self.error(f"{cause_of(error)}. Check the path.") from error
        if is_too_large:
            raise self.error(f"over {LARGEST_BYTES >> 30} GB, so not a label table. Check the path.")
        return b"".join(pieces)

    @property
    def is_workbook(self) -> bool:
        return self.data.startswith(b"PK\3\4")

    @cached_property
    def sheets(self) -> "list[Worksheet]":
        from ccrtools.labels.workbook import read_workbook

        return read_workbook(self.path, self.data)

    @cached_property
    def text(self) -> str:
        if self.data.startswith(b"\xd0\xcf\x11\xe0"):
            raise self.error("an .xls workbook, or one with a password. Save it as .xlsx or CSV, with no password.")
        is_wide = self.data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        for encoding in ("utf-16" if is_wide else "utf-8-sig", "cp1252"):  # the first that fits is right
            with suppress(UnicodeDecodeError):
                return unicodedata.normalize("NFC", self.data.decode(encoding))
        raise self.error("not text. Save the table as CSV (UTF-8).")

    @cached_property
    def json(self) -> dict[str, Any]:
        """Empty if the file is not a JSON object."""
        if not self._begins(r'\{\s*["}]'):
            return {}
        try:
            return json.loads(self.text)  # orjson refuses the NaN that BORIS and other Python programs write
        except RecursionError:
            raise self.error("nested far deeper than any labels are. Check the path.") from None
        except ValueError as error:
            place = f"{self.path}, line {getattr(error, 'lineno', 1)}"
            if getattr(error, "msg", "") == "Extra data" and '"source"' in self.text[:1000]:
                raise self.error("holds results, not labels. Make a label table with `ccrtools bouts`.") from None
            raise SetupError(f"{place}: not JSON, or cut off. Save it again from the program that made it.") from error

    @cached_property
    def xml(self) -> ElementTree.Element:
        """An empty element if the file is not XML."""
        if not self._begins(r"<(\?xml|!|annotation)"):
            return ElementTree.Element("")
        if "<!ENTITY" in self.text:
            raise self.error("defines XML entities, which labels never need and which could fill memory. Remove them.")
        try:
            return ElementTree.fromstring(self.text.lstrip())
        except ElementTree.ParseError as error:
            raise self.error(f"not XML, or cut off ({error}). Save it again from the program that made it.") from error

    def _begins(self, pattern: str) -> bool:
        return not self.is_workbook and bool(re.match(rf"\s*{pattern}", self.text))

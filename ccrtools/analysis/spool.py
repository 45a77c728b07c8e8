"""Records put by on disk as they pass, to be had again a source at a time, however they were ordered."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator

import orjson

from ccrtools.files import full_path
from ccrtools.records import Record, line_of, require


class Spool:
    def __init__(self) -> None:
        self.sources: list[str] = []
        self.names: dict[str, object] = {}
        """Everyone that the records know of: the model's names first."""
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - gone with the spool
        self._pieces: dict[str, list[list[int]]] = defaultdict(list)

    def noting(self, records: Iterable[Record]) -> Iterator[Record]:
        """Keeps only the names."""
        for record in records:
            self.names.update(record.get("scores", ()))
            self.names.update(dict.fromkeys(record.get("names", ())))
            yield record

    def keeping(self, records: Iterable[Record]) -> Iterator[Record]:
        source, piece = None, [0, 0]
        for record in self.noting(records):
            require(record, "time", "until")
            if record["source"] != source:
                pieces = self._pieces[full_path(source := record["source"])]
                self.sources += [] if pieces else [source]
                pieces.append(piece := [self._file.tell(), 0])
            record.pop("cam", None)
            piece[1] += self._file.write(line_of(record))
            yield record

    def of(self, source: str) -> list[Record]:
        """By frame. Call it only once all have been kept."""
        records: list[Record] = []
        for offset, size in self._pieces.get(full_path(source), ()):
            self._file.seek(offset)
            records += map(orjson.loads, self._file.read(size).splitlines())
        return sorted(records, key=lambda record: record["frame"])

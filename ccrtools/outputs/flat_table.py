"""Records as one CSV table: a row for each animal in each frame. It is a label table and a box table at once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from ccrtools.analysis.animals import Animal, animals_of
from ccrtools.analysis.bouts import SourceBouts, merged
from ccrtools.labels.spans import Span
from ccrtools.labels.tags import PARTIAL
from ccrtools.media.sources import is_still
from ccrtools.outputs.label_table import path_in_table
from ccrtools.outputs.tables import Cell, write_table
from ccrtools.records import Record, require, was_looked_at
from ccrtools.stages.inputs import Records, records_in, unprocessed_in

HEADER = ("video", "frame", "start", "end", "individual", "score", "track", "kind", "x1", "y1", "x2", "y2")
NO_BOX = (None,) * 4


def write_flat_table(files: Sequence[Records], out: Path | None) -> None:
    write_table(HEADER, _rows(records_in(files), unprocessed_in(files), out), out)


def _rows(records: Iterable[Record], unprocessed: Iterable[str], out: Path | None) -> Iterator[list[Cell]]:
    """Last come the `partial` rows, for time that no record covers."""
    path_of = cache(lambda source: path_in_table(Path(source), out))
    covered: dict[str, list[Span]] = {}
    lengths: dict[str, float] = {}
    for record in records:
        require(record, "time", "until")
        source, time, until = record["source"], record["time"], record["until"]
        spans = covered.setdefault(source, [])
        if record.get("last"):
            lengths[source] = until
        if was_looked_at(record):
            spans.append((spans.pop()[0] if spans and spans[-1][1] == time else time, until))
            place = [path_of(source), record["frame"], *((time, until) if time or until else (None, None))]
            for name, score, region in animals_of(record) or [Animal(None, None, {})]:
                yield [*place, name, score, region.get("track"), region.get("kind"), *region.get("box", NO_BOX)]
    for source in dict.fromkeys([*covered, *unprocessed]):
        for gap in SourceBouts(source, [], merged(covered.get(source, ())), [], lengths.get(source)).uncovered:
            yield [path_of(source), None, *((None, None) if is_still(source) else gap), PARTIAL, *[None] * 7]

"""Tracks as MOTChallenge tables, in which frames count from 1. One table holds one source."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from ccrtools.errors import SetupError
from ccrtools.files import check_unused, source_stem, written_whole
from ccrtools.records import Record, place_of, require_of_regions, write_lines


def write_mot(records: Iterable[Record], folder: Path | None) -> None:
    if folder:
        _save(records, folder)
    else:
        _print(records)


def _print(records: Iterable[Record]) -> None:
    for number, (source, own) in enumerate(groupby(records, lambda record: record["source"])):
        if number:
            raise SetupError(f"{source} is a second source, and a MOT table holds one. Add --out DIR for a file each.")
        write_lines(_lines(own))


def _save(records: Iterable[Record], folder: Path) -> None:
    check_unused(folder)
    for source, own in groupby(records, lambda record: record["source"]):
        path = folder / f"{source_stem(source)}.txt"
        if path.exists():
            raise SetupError(f"{source} comes twice. Keep each source's records together.")
        with written_whole(path) as draft, draft.open("wb") as file:
            file.writelines(_lines(own))


def _lines(records: Iterable[Record]) -> Iterator[bytes]:
    latest = -1
    for record in records:
        require_of_regions(record, "track")
        if record["frame"] <= latest:
            raise SetupError(f"{place_of(record)} comes after frame {latest}. Give each frame once, in order.")
        latest = record["frame"]
        for region in record["regions"]:
            if region["track"] is not None:
                x1, y1, x2, y2 = region["box"]
                cells = (latest + 1, region["track"], x1, y1, x2 - x1, y2 - y1, region.get("score", 1), -1, -1, -1)
                yield (",".join(f"{cell:.12g}" for cell in cells) + "\n").encode()

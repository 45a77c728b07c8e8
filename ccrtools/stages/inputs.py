"""A command's arguments, sorted into footage and records."""

import codecs
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from ccrtools import console
from ccrtools.errors import InputError
from ccrtools.manifest import Manifest
from ccrtools.media.piped import STANDARD_INPUT
from ccrtools.media.sources import STILLS, VIDEOS, records_file_of, sources_in
from ccrtools.records import (
    LONGEST_LINE_BYTES,
    STANDARD_INPUT_NAME,
    Record,
    lacking,
    parse_record,
    place_of,
    read_file,
    read_standard_input,
)
from ccrtools.stages.stored import Stored


@dataclass(frozen=True)
class Footage:
    sources: list[str]
    among: Sequence[str] = ()
    """The whole archive, where these are only a part of it."""


@dataclass(frozen=True)
class Records:
    name: str
    records: Iterator[Record]
    unprocessed: Sequence[str] = ()
    """Sources that a results folder lists, but holds no whole result for."""
    stamps: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By source, what its metadata said when it was run, for when the footage is no longer at hand."""
    manifest: Manifest | None = None


def sort_inputs(arguments: Sequence[str] | None, is_lean: bool = False) -> list[Footage | Records]:
    """In argument order; neighbouring videos, stills and folders of them form one `Footage`."""
    inputs: list[Footage | Records] = []
    for argument in arguments or [STANDARD_INPUT]:
        if argument == STANDARD_INPUT:
            inputs.append(Records(STANDARD_INPUT_NAME, _reporting(read_standard_input(is_lean))))
        elif stored := Stored.at(argument):
            stamps = {source: outcome.stamp for source, outcome in stored.outcomes.items() if outcome.stamp}
            inputs.append(Records(argument, stored.records(is_lean), stored.unprocessed, stamps, stored.manifest))
        elif path := records_file_of(argument):
            inputs.append(Records(argument, _reporting(read_file(path, is_lean))))
        else:
            if not inputs or not isinstance(inputs[-1], Footage):
                inputs.append(Footage([]))
            assert isinstance(inputs[-1], Footage)
            inputs[-1].sources.extend(_sources_of(argument))
    return inputs


def record_inputs(
    arguments: Sequence[str] | None, needs: str, instead: str = "", remedy: str = "", is_lean: bool = False
) -> list[Records]:
    """The inputs of a stage that can do nothing with bare footage. `instead` is another key that will do."""

    def checked(records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if needs not in record and instead not in record:
                raise lacking(place_of(record), needs, remedy)
            yield record

    inputs = []
    for given in sort_inputs(arguments, is_lean):
        if isinstance(given, Records):
            inputs.append(replace(given, records=checked(given.records)))
        elif given.sources:
            raise lacking(given.sources[0], needs, remedy)
    return inputs


def read_records(arguments: Sequence[str] | None, needs: str) -> Iterator[Record]:
    return records_in(record_inputs(arguments, needs))


def records_in(files: Iterable[Records]) -> Iterator[Record]:
    return chain.from_iterable(given.records for given in files)


def unprocessed_in(files: Iterable[Records]) -> list[str]:
    return [source for given in files for source in given.unprocessed]


def stamps_in(files: Iterable[Records]) -> dict[str, Mapping[str, Any]]:
    return {source: stamp for given in files for source, stamp in given.stamps.items()}


def holds_labels(argument: str) -> bool:
    """Any file but footage and records. Some programs keep their labels in JSON, which records may be named as too."""
    path = Path(argument)
    if not path.is_file() or path.suffix.lower() in STILLS | VIDEOS:
        return False
    if path.suffix.lower() != ".json":
        return not records_file_of(argument)
    try:
        with path.open("rb") as file:
            parse_record(file.readline(LONGEST_LINE_BYTES).removeprefix(codecs.BOM_UTF8))
    except ValueError:
        return True
    return False


def _sources_of(argument: str) -> list[str]:
    if not Path(argument).exists():
        console.fail(f"{argument}: no such file or folder. Check the path.")
        return []
    sources = list(sources_in(argument)) if Path(argument).is_dir() else [argument]
    if not sources:
        console.fail(f"{argument}: holds no videos or images. Check the path.")
    return sources


def _reporting(records: Iterator[Record]) -> Iterator[Record]:
    try:
        yield from records
    except InputError as error:
        console.fail(error)

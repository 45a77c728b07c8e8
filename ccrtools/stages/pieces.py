"""Holding records until their tracks have ended, and sorting their regions into animals."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ccrtools.records import Record, Region, regions_of
from ccrtools.stages.motion import LONGEST_GAP_SECONDS

LONGEST_SECONDS = 60.0
MOST_RECORDS = 10_000


@dataclass(eq=False)
class Animal:
    """The regions of one track within a piece, or one region with no track; each with the place of its record."""

    sightings: list[tuple[int, Region]] = field(default_factory=list)

    @property
    def places(self) -> set[int]:
        return {place for place, _ in self.sightings}


def with_piece_ends(records: Iterable[Record], kind: str) -> Iterator[tuple[bool, Record, bool]]:
    """Each record, between whether it begins a piece and whether it is sure to end one.

    A piece ends with its source, at a cut or a step back, once no track can go on, or when it is a minute long.
    """
    previous: Record | None = None
    began, length, tracked_at = 0.0, 0, None
    for record in records:
        time = record.get("time", 0)
        if begins := (
            previous is None
            or record["source"] != previous["source"]
            or record["frame"] <= previous["frame"]
            or bool(record.get("cut"))
            or time - began >= LONGEST_SECONDS
        ):
            began, length, tracked_at = time, 0, None
        length += 1
        if any(region.get("track") is not None for region in regions_of(record, kind)):
            tracked_at = time
        is_over = tracked_at is None or time - tracked_at > LONGEST_GAP_SECONDS
        ends = is_over or bool(record.get("last")) or length >= MOST_RECORDS
        previous = None if ends else record
        yield begins, record, ends


def pieces_of(records: Iterable[Record], kind: str) -> Iterator[list[Record]]:
    piece: list[Record] = []
    for begins, record, ends in with_piece_ends(records, kind):
        if begins and piece:
            yield piece
            piece = []
        piece.append(record)
        if ends:
            yield piece
            piece = []
    if piece:
        yield piece


def animals_in(piece: list[Record], kind: str) -> list[Animal]:
    animals: dict[object, Animal] = {}
    for place, record in enumerate(piece):
        tracks = [region.get("track") for region in regions_of(record, kind)]
        for number, (track, region) in enumerate(zip(tracks, regions_of(record, kind), strict=True)):
            key = track if track is not None and tracks.index(track) == number else (place, number)
            animals.setdefault(key, Animal()).sightings.append((place, region))
    return list(animals.values())

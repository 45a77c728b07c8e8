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


def pieces_of(records: Iterable[Record], kind: str) -> Iterator[list[Record]]:
    """A piece ends with its source, at a cut or a step back, once no track can go on, or when it is a minute long."""
    piece: list[Record] = []
    tracked_at = None
    for record in records:
        time = record.get("time", 0)
        if piece and (
            record["source"] != piece[-1]["source"]
            or record["frame"] <= piece[-1]["frame"]
            or record.get("cut")
            or time - piece[0].get("time", 0) >= LONGEST_SECONDS
        ):
            yield piece
            piece, tracked_at = [], None
        piece.append(record)
        if any(region.get("track") is not None for region in regions_of(record, kind)):
            tracked_at = time
        if (
            tracked_at is None
            or time - tracked_at > LONGEST_GAP_SECONDS
            or record.get("last")
            or len(piece) >= MOST_RECORDS
        ):
            yield piece
            piece, tracked_at = [], None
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

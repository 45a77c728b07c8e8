"""The animals in one record, on either path: who each is and, if the record says so, where."""

from itertools import zip_longest
from typing import NamedTuple

from ccrtools.analysis.timeline import animal_regions, animals_in
from ccrtools.labels.tags import STRANGER, UNKNOWN
from ccrtools.records import MOST_ANIMALS, Record, Region


class Animal(NamedTuple):
    individual: str | None
    """None for a further region of an animal that is counted already, such as the body of one whose face is too."""
    score: float | None
    """That of its name."""
    region: Region
    """Empty if the record does not say where it is."""


def animals_of(record: Record) -> list[Animal]:
    """The named, then as many `unknown` as make up the count."""
    regions = animal_regions(record)
    names: list[str] = record.get("names", [])
    scores: dict[str, float] = record.get("scores", {})
    animals = [
        Animal(name, (region.get("scores") or scores).get(name), region)
        for name in names
        for region in [own for own in regions if own.get("name") == name] or [_located(record, name)]
    ]
    unnamed = [region for region in regions if region.get("name") not in names]
    words = [STRANGER] * bool(record.get("reviewed", {}).get(STRANGER))
    words += [UNKNOWN] * (min(animals_in(record), MOST_ANIMALS) - len(names) - len(words))
    return animals + [Animal(word, None, region or {}) for word, region in zip_longest(words, unnamed)]


def _located(record: Record, name: str) -> Region:
    return {"box": record["locations"][name]["box"]} if name in record.get("locations", ()) else {}

"""The labelled footage of one training: which files it is, known by their content, and how it is split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ccrtools import __version__, console
from ccrtools.arrays import spread
from ccrtools.errors import SetupError
from ccrtools.files import fingerprint
from ccrtools.labels.boxes import Boxes
from ccrtools.labels.origins import Origin, starts_of
from ccrtools.labels.tags import Tags
from ccrtools.networks.mask import Mask, mask_in
from ccrtools.records import Record
from ccrtools.stages.read import first_size
from ccrtools.training.split import ENOUGH_GROUPS, Groupings, Split, held_out, split_off

SOURCES_LOOKED_AT = 40


@dataclass(frozen=True)
class Material[L: (Tags, Boxes)]:
    name: str
    training: list[L]
    held_name: str | None = None
    held: list[L] = field(default_factory=list)
    groupings: Groupings = field(default_factory=dict)

    @property
    def listed(self) -> list[L]:
        return self.training + self.held

    @cached_property
    def prints(self) -> dict[str, str]:
        """By source. A file that is in both lists, under any name, is refused."""
        prints = {str(one.path): fingerprint(one.path) for one in self.listed}
        trained = {prints[str(one.path)] for one in self.training}
        if shared := [one.listed_as for one in self.held if prints[str(one.path)] in trained]:
            raise SetupError(
                f"--val lists {console.some(shared)}, which training uses too. Give it footage of its own."
            )
        return prints

    @property
    def plan(self) -> object:
        """All that a model takes from it."""
        return self.training, self.held, self.groupings, self.prints

    def mask(self, texts: Sequence[str] | None) -> Mask:
        """From --mask."""
        looked_at = spread(self.training, SOURCES_LOOKED_AT) if texts else ()
        return mask_in(texts or (), {size for one in looked_at if (size := first_size(str(one.path)))})

    def split(
        self, records: Sequence[Record], present: NDArray[np.bool_], seed: int, blocks: int | None = None
    ) -> Split:
        if self.held_name:
            return held_out(records, [one.path for one in self.held], self.held_name)
        return split_off(records, present, seed, blocks, self.groupings)

    def uses(self, records: Sequence[Record], split: Split) -> dict[str, str]:
        """Training or validation, by fingerprint."""
        rows = ((row, use) for use in ("validation", "training") for row in getattr(split, use))
        return {self.prints[records[row]["source"]]: use for row, use in rows}


def check_at_hand(name: object, listed: Sequence[Tags] | Sequence[Boxes]) -> None:
    if missing := [one.listed_as for one in listed if not one.path.is_file()]:
        raise SetupError(
            f"{name}: {console.some(missing)} cannot be found. Paths are relative to the table; or give --videos."
        )


def groupings_of(origins: Mapping[str, Origin]) -> Groupings:
    """By camera where there are several, as fixed cameras come; else, or if that leaves someone out, by day."""
    groupings: Groupings = {}
    cameras = {source: origin.camera for source, origin in origins.items() if origin.camera}
    if len(cameras) == len(origins) and len(set(cameras.values())) >= ENOUGH_GROUPS["cameras"]:
        groupings["cameras"] = cameras
    if origins and (not groupings or all(origin.start for origin in origins.values())):
        starts_of(origins, "a split by day")
        periods = {source: origin.period or str(origin.start)[:4] for source, origin in origins.items()}
        groupings["days" if min(map(len, periods.values())) == len("2000-01-01") else "dates"] = periods
    return groupings


def how_made(seed: int, split: Split) -> dict[str, Any]:
    frames = {f"{use}_frames": len(getattr(split, use)) for use in ("training", "validation")}
    return {"ccrtools": __version__, "seed": seed, "split": split.method} | frames

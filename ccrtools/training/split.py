"""Keeping footage back for validation. Neighbouring frames are near copies, so frames are never split one by one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ccrtools import console
from ccrtools.arrays import Rows
from ccrtools.errors import SetupError
from ccrtools.media.sources import is_still
from ccrtools.records import Record

SHARE, MOST_SHARE = 0.18, 0.35
ENOUGH_GROUPS = {"cameras": 3, "days": 2, "dates": 2, "folders": 4, "videos": 4, "blocks of time": 2}
BLOCKS = 6
GUARD_SECONDS = 1.0
TRIES = 300
Groupings = dict[str, dict[str, str]]
"""For each kind of group that the user has told of, coarsest first: the group of each source."""


@dataclass(frozen=True)
class Split:
    training: Rows
    validation: Rows
    method: str

    @property
    def summary(self) -> str:
        return f"{len(self.training):,} frames to train on; {len(self.validation):,} to validate on ({self.method})"


def held_out(records: Sequence[Record], held: Sequence[Path], table: str) -> Split:
    is_held = np.isin([record["source"] for record in records], list(map(str, held)))
    return Split(np.flatnonzero(~is_held), np.flatnonzero(is_held), f"the footage in {table}")


def split_off(
    records: Sequence[Record],
    present: NDArray[np.bool_],
    seed: int,
    blocks: int | None = None,
    told: Groupings | None = None,
) -> Split:
    """By the largest kind of group that leaves everyone in training, and nearly everyone in validation."""
    tagged = int(present.any(0).sum())
    best: tuple[float, NDArray[np.bool_], NDArray[np.int64], str] | None = None
    for kind, keys in _groupings(records, blocks or BLOCKS, told or {}):
        groups = np.unique(keys, return_inverse=True)[1]
        if groups.max() + 1 >= ENOUGH_GROUPS[kind]:
            cost, held = _best_choice(groups, present, np.random.default_rng(seed))
            best = (cost, held, groups, kind) if best is None or cost < best[0] - 1 else best
            if cost < 1 + tagged / 4:
                break
    if best is None:
        raise SetupError("too little footage to keep any back for validation. Tag more, or give --val.")
    _, held, groups, kind = best
    if told and kind not in told:
        console.warn(f"no split by {' or '.join(told)} leaves everyone on both sides, so validation will flatter.")
    is_held = held[groups]
    is_training = ~is_held & ~_near(records, is_held)
    return Split(np.flatnonzero(is_training), np.flatnonzero(is_held), f"{held.sum()} of {len(held)} {kind}")


def _groupings(records: Sequence[Record], blocks_a_run: int, told: Groupings) -> Iterator[tuple[str, list[str]]]:
    sources = [record["source"] for record in records]
    folders = [str(Path(source).parent) for source in sources]
    yield from ((kind, [groups[source] for source in sources]) for kind, groups in told.items())
    if not told.keys() & {"days", "dates"}:
        yield "folders", folders
    if not any(map(is_still, set(sources))):
        yield "videos", sources
    runs = [folder if is_still(source) else source for source, folder in zip(sources, folders, strict=True)]
    _, run_of, lengths = np.unique(runs, return_inverse=True, return_counts=True)
    places = np.empty(len(runs), np.int64)
    places[np.argsort(run_of, kind="stable")] = np.concatenate([np.arange(length) for length in lengths])
    blocks = places * blocks_a_run // lengths[run_of]
    yield "blocks of time", [f"{run}/{block}" for run, block in zip(run_of, blocks, strict=True)]


def _best_choice(
    groups: NDArray[np.int64], present: NDArray[np.bool_], rng: np.random.Generator
) -> tuple[float, NDArray[np.bool_]]:
    sizes = np.bincount(groups) / len(groups)
    sightings = np.zeros((len(sizes), present.shape[1]))
    np.add.at(sightings, groups, present)
    sightings = sightings[:, present.any(0)] / present.sum(0)[present.any(0)]
    choices = []
    for _ in range(TRIES):
        order = rng.permutation(len(sizes))
        held = np.zeros(len(sizes), bool)
        held[order[: 1 + np.abs(sizes[order].cumsum()[:-1] - SHARE).argmin()]] = True
        shares, size = sightings[held].sum(0), sizes[held].sum()
        cost = 1000 * (shares > 0.999).sum() + 10 * (shares > 0.6).sum() + (shares == 0).sum()
        choices.append((float(cost + 100 * (size > MOST_SHARE) + np.abs(shares - SHARE).mean()), held))
    return min(choices, key=lambda choice: choice[0])


def _near(records: Sequence[Record], is_held: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Frames within a moment of a validation frame of the same source."""
    source = np.unique([record["source"] for record in records], return_inverse=True)[1]
    moments = source * 1e7 + np.array([record["time"] for record in records])
    held = np.sort(moments[is_held])
    return held.searchsorted(moments + GUARD_SECONDS) > held.searchsorted(moments - GUARD_SECONDS)

"""The first half of `tri-id`: each face or body is embedded, after which its pixels are no longer needed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ccrtools.networks.gallery import Describer
from ccrtools.networks.matcher import Embeddings
from ccrtools.records import FAINTEST_ANIMAL, Record, Region, regions_of
from ccrtools.stages.frame import Frame, frame_batches

DESCRIPTION = "\0description"
"""The key under which a region holds its description, inside this process only."""


@dataclass(frozen=True)
class Description:
    embedding: Embeddings
    light: str


def regions_described(record: Record, kind: str) -> list[Region]:
    """Not those that were only carried, nor those too weak for the detector or the tracker to believe in."""
    return [
        region
        for region in regions_of(record, kind)
        if not region.get("carried")
        and region.get("score", 1) >= FAINTEST_ANIMAL
        and region.get("track", 0) is not None
    ]


def described_frames(frames: Iterable[Frame], describer: Describer, kind: str) -> Iterator[Frame]:
    def describe(batch: list[Frame]) -> list[Frame]:
        found = [(region, frame.view(region)) for frame in batch for region in regions_described(frame.record, kind)]
        for some in describer.runtime.crop_batches(found):
            for (region, _), embedding, light in zip(
                some, *describer.described([view for _, view in some]), strict=True
            ):
                region[DESCRIPTION] = Description(embedding, light)
        return [Frame(frame.record) for frame in batch]

    return describer.runtime.map(describe, frame_batches(frames, describer.runtime.batch))

"""Recognise: who is in each frame's regions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from torch import Tensor

from ccrtools.networks.ccr import Model
from ccrtools.networks.model_file import Card
from ccrtools.records import Region
from ccrtools.stages.count import signer
from ccrtools.stages.frame import Frame, frame_batches
from ccrtools.stages.naming import name_frame
from ccrtools.stages.pooling import SMOOTH_SECONDS, Seen, pooled

T = TypeVar("T")
CROPS_A_FRAME = 4  # a frame with more regions goes through the network in several batches


def recognise_frames(
    frames: Iterable[Frame], model: Model, smooth_seconds: float | None = None, keep_pixels: bool = False
) -> Iterator[Frame]:
    network = model.recogniser

    def look(batch: list[Frame]) -> list[Seen]:
        seen = over_regions(batch, model, lambda pixels: list(network(pixels).cpu().numpy()))
        outputs = model.card.recogniser.outputs
        return [
            Seen(frame if keep_pixels else Frame(frame.record), regions, np.array(rows, float).reshape(-1, outputs))
            for frame, regions, rows in seen
        ]

    looked = model.runtime.map(look, frame_batches(frames, model.runtime.batch))
    return named((seen for batch in looked for seen in batch), model.card, smooth_seconds)


def named(stream: Iterable[Seen], card: Card, smooth_seconds: float | None) -> Iterator[Frame]:
    sign = signer(card)
    for seen in pooled(stream, default_smoothing(card) if smooth_seconds is None else smooth_seconds):
        name_frame(seen, card)
        seen.frame.record.pop("locations", None)  # they belong to the names that were just replaced
        sign(seen.frame.record)
        yield seen.frame


def default_smoothing(card: Card) -> float:
    """The paper judges each frame alone."""
    return SMOOTH_SECONDS if card.region_kind == "animal" else 0.0


def over_regions(
    batch: Sequence[Frame],
    model: Model,
    work: Callable[[Tensor], Iterable[T]],
) -> list[tuple[Frame, list[Region], list[T]]]:
    """Each frame with its regions, and what `work` makes of each region's pixels at the recogniser's size."""
    chosen = [model.card.regions_seen(frame.record) for frame in batch]
    regions = [[{"box": [0, 0, *f.whole.size]}] if r is None else r for f, r in zip(batch, chosen, strict=True)]
    views = [
        (frame.whole, None) if wanted is None else frame.view(region)
        for frame, wanted, own in zip(batch, chosen, regions, strict=True)
        for region in own
    ]
    most, size = model.runtime.batch * CROPS_A_FRAME, model.card.recogniser.size
    made = (x for at in range(0, len(views), most) for x in work(model.runtime.inputs(views[at : at + most], size)))
    return [(frame, own, [next(made) for _ in own]) for frame, own in zip(batch, regions, strict=True)]

"""Recognise: who is in each frame's regions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from torch import Tensor

from ccrtools.media.picture import Picture, View
from ccrtools.networks.cards import Card
from ccrtools.networks.ccr import Classifier, Model
from ccrtools.records import Region, size_of
from ccrtools.stages.absent import Absent
from ccrtools.stages.frame import Frame, box_of, frame_batches
from ccrtools.stages.naming import name_frame
from ccrtools.stages.pooling import SMOOTH_SECONDS, Seen, pooled
from ccrtools.stages.signing import signer


def recognise_frames(
    frames: Iterable[Frame],
    model: Model,
    smooth_seconds: float | None = None,
    keep_pixels: bool = False,
    absent: Absent | None = None,
) -> Iterator[Frame]:
    network = model.recogniser

    def look(batch: list[Frame]) -> list[Seen]:
        seen = looked_at(batch, model, network)
        return [replace(one, frame=_lightened(one.frame, model.card, keep_pixels)) for one in seen]

    looked = model.runtime.map(look, frame_batches(frames, model.runtime.batch))
    return named(looked, model.card, smooth_seconds, absent)


def looked_at(batch: Sequence[Frame], model: Model, network: Classifier) -> list[Seen]:
    found = over_regions(batch, model, network)
    outputs = model.card.recogniser.outputs
    return [Seen(frame, regions, np.array(rows, float).reshape(-1, outputs)) for frame, regions, rows in found]


def _lightened(frame: Frame, card: Card, keep_pixels: bool) -> Frame:
    """For its wait while later frames are pooled: with no more pixels than `--out` will save."""
    if not keep_pixels:
        return Frame(frame.record)
    if card.region_kind is None:
        return frame
    crops = {box_of(region): Picture.of(picture.full(box)) for region, (picture, box) in views_of(frame, card)}
    return Frame(frame.record, crops=crops)


def named(
    stream: Iterable[Seen], card: Card, smooth_seconds: float | None, absent: Absent | None = None
) -> Iterator[Frame]:
    sign, absent = signer(card), absent or Absent()
    for seen in pooled(stream, default_smoothing(card) if smooth_seconds is None else smooth_seconds):
        name_frame(seen, card, absent.among(card.names, seen.frame.record["source"]))
        seen.frame.record.pop("locations", None)  # they belong to the names that were just replaced
        sign(seen.frame.record)
        yield seen.frame


def default_smoothing(card: Card) -> float:
    """The paper judges each frame alone."""
    return SMOOTH_SECONDS if card.region_kind == "animal" else 0.0


def over_regions(
    batch: Sequence[Frame], model: Model, work: Callable[[Tensor], Tensor]
) -> list[tuple[Frame, list[Region], list[np.ndarray]]]:
    """Each frame with its regions, and what `work` makes of each region's pixels at the recogniser's size."""
    found = [views_of(frame, model.card) for frame in batch]
    cases = [(frame, region, view) for frame, pairs in zip(batch, found, strict=True) for region, view in pairs]
    inputs = (recogniser_inputs(some, model) for some in model.runtime.crop_batches(cases))
    made = (row for pixels in inputs for row in work(pixels).cpu().numpy())
    return [(f, [r for r, _ in pairs], [next(made) for _ in pairs]) for f, pairs in zip(batch, found, strict=True)]


def recogniser_inputs(cases: Sequence[tuple[Frame, Region, View]], model: Model) -> Tensor:
    places = ((size_of(frame.record), region["box"]) for frame, region, _ in cases)
    return model.runtime.inputs([view for _, _, view in cases], model.card.recogniser.size, model.card.mask, places)


def views_of(frame: Frame, card: Card) -> list[tuple[Region, View]]:
    """What the recogniser looks at in a frame. A whole frame is given a region that the record does not keep."""
    if (regions := card.regions_seen(frame.record)) is None:
        return [({"box": [0, 0, *frame.whole.size]}, (frame.whole, None))]
    return [(region, frame.view(region)) for region in regions]

"""Localise: where each named individual is, from the recogniser's own maps (Bain et al. 2019, section 7)."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from ccrtools.errors import SetupError
from ccrtools.networks.cards import Card
from ccrtools.networks.ccr import Model
from ccrtools.records import Record, Region, place_of, require
from ccrtools.stages.cam import Cam
from ccrtools.stages.crop import largest_hot_box
from ccrtools.stages.frame import Frame, box_of, frame_batches
from ccrtools.stages.recognise import over_regions

THRESHOLD = 0.5


def localise_frames(frames: Iterable[Frame], model: Model) -> Iterator[Frame]:
    network, card = model.recogniser, model.card

    def localise(batch: list[Frame]) -> list[Frame]:
        for frame in batch:
            frame.record["locations"] = {}
        due = [frame for frame in batch if checked_names(frame.record, card)]
        for frame, regions, maps in over_regions(due, model, lambda pixels: network.with_maps(pixels)[1]):
            for name in frame.record["names"]:
                own = [m[card.names.index(name)] for m in maps]
                if places := [i for i, region in enumerate(regions) if region.get("name", name) == name]:
                    best = max(places, key=lambda place: own[place].mean())
                    frame.record["locations"][name] = _location(own[best], regions[best])
        return batch

    return model.runtime.map(localise, frame_batches(frames, model.runtime.batch))


def checked_names(record: Record, card: Card) -> list[str]:
    """A record's names, if this model gave them."""
    require(record, "names")
    if record.get("models", {}).get("ccr", card.id) != card.id or not set(record["names"]) <= set(card.names):
        raise SetupError(f"{place_of(record)} was named by another model. Give --models as `recognise` had it.")
    return record["names"]


def named_regions(record: Record, card: Card) -> list[Region] | None:
    """The pixels that localising needs."""
    return card.regions_seen(record) if checked_names(record, card) else []


def _location(activation: NDArray[np.float32], region: Region) -> Region:
    left, top, right, bottom = box_of(region)
    size = (max(right - left, 1), max(bottom - top, 1))
    x1, y1, x2, y2 = largest_hot_box(Cam.of_activation(activation, THRESHOLD).heat, THRESHOLD, size) or (0, 0, *size)
    return {"box": [left + x1, top + y1, left + x2, top + y2], "point": [left + (x1 + x2) // 2, top + (y1 + y2) // 2]}

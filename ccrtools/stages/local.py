"""Tri-AI's tracking: between full looks, the detector sees only windows round the last places."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torchvision.ops import nms

from ccrtools.networks.cards import SIDE_STEP
from ccrtools.networks.detector import SAME_ANIMAL_OVERLAP
from ccrtools.records import clip_box, size_of
from ccrtools.stages.detect import Finder, Found, Look, as_regions
from ccrtools.stages.frame import Frame, frame_batches, shots
from ccrtools.stages.overlap import overlaps

FULL_LOOK_SECONDS = 1.0
MOST_FRAMES = 32
WINDOW_SIDES = 2.0
FOLLOWED_SCORE = 0.2
EDGE_PIXELS = 2  # at the network's size


def detect_locally(frames: Iterable[Frame], finder: Finder, threshold: float) -> Iterator[Frame]:
    """Each stretch begins with a full look and owes nothing to the last, so stretches run side by side."""

    def look(alone: list[list[Frame]]) -> list[tuple[Frame, Found]]:
        results, places = [], None
        for frame in alone[0]:
            found = _found_near(places, frame, finder)
            sure = found[found[:, 4] >= FOLLOWED_SCORE, :4]
            places = sure if places is None else np.concatenate([sure, places[~overlaps(places, sure).any(1)]])
            results.append((frame, found))
        return results

    seconds = shots(frames, lambda frame: frame.record, FULL_LOOK_SECONDS)
    stretches = ([part] for second in seconds for part in frame_batches(second, MOST_FRAMES))
    return as_regions(finder.runtime.map(look, stretches), finder.card, threshold)


def _found_near(places: Found | None, frame: Frame, finder: Finder) -> Found:
    whole = finder.whole(frame)
    looks = [] if places is None else [_window(place, whole) for place in places]
    if places is None or sum(np.prod(size) for _, _, size in looks) >= np.prod(whole[2]):
        return finder.found_in([whole])[0]
    parts = [_whole_ones(found, look) for found, look in zip(finder.found_in(looks), looks, strict=True)]
    found = torch.from_numpy(np.concatenate([np.zeros((0, 5)), *parts]))
    return found[nms(found[:, :4], found[:, 4], SAME_ANIMAL_OVERLAP)].numpy()


def _window(place: Found, whole: Look) -> Look:
    """At the scale of a full look, which is the scale that the network learnt."""
    frame, _, whole_size = whole
    full = np.array(size_of(frame.record))
    scale = whole_size / full
    side = max(np.ceil(WINDOW_SIDES * ((place[2:] - place[:2]) * scale).max() / SIDE_STEP), 3) * SIDE_STEP
    width, height = np.minimum(side, whole_size).astype(int).tolist()
    reach = (width, height) / scale
    first = ((place[:2] + place[2:] - reach) / 2).clip(0, (full - reach).clip(0))
    return frame, clip_box([*first, *(first + reach)], size_of(frame.record)), (width, height)


def _whole_ones(found: Found, look: Look) -> Found:
    """Without the boxes that the window cuts, unless the frame ends there too: those are parts of neighbours."""
    frame, window, size = look
    edges = np.array(window)
    is_inner = edges != (0, 0, *size_of(frame.record))
    is_touching = np.abs(found[:, :4] - edges) < EDGE_PIXELS * (edges[2] - edges[0]) / size[0]
    return found[~(is_touching & is_inner).any(1)]

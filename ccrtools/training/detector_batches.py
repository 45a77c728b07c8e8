"""Windows on labelled frames, changed at random, for training a detector."""

import numpy as np
from numpy.random import Generator

from ccrtools.arrays import Floats
from ccrtools.media.picture import Size
from ccrtools.networks.cards import SIDE_STEP, DetectorCard
from ccrtools.stages.overlap import areas
from ccrtools.training.augment import at_night, mirroring, recoloured, window
from ccrtools.training.boxed import BoxedFrames
from ccrtools.training.lesson import Sample

MOST_ZOOM, MOST_STRETCH = 1.4, 1.15
SHIFT = 0.12  # of the window, beyond what keeps it full
ON_AN_ANIMAL = 0.7  # the share of windows that are put on a box; others may show only scenery
LEAST_VISIBLE = 0.35


def window_size(card: DetectorCard, wanted: int | None, usual: Floats, shares: Floats) -> Size:
    whole = card.size_for(*usual.tolist())
    if wanted is None:
        return whole
    side = max(wanted, round(1.5 * np.quantile(shares, 0.95) * card.side / SIDE_STEP) * SIDE_STEP)
    return (min(side, card.side),) * 2


def detector_sample(frames: BoxedFrames, card: DetectorCard, size: Size, row: int, rng: Generator) -> Sample:
    """Places are worked out as shares of the frame, whatever its size in the cache."""
    full, sides = frames.size(row), np.array(size)
    corners = frames.boxes[row].reshape(-1, 2, 2) / full
    scale = card.size_for(*full.tolist()) * MOST_STRETCH ** (rng.uniform(-1, 1) * np.array([0.5, -0.5]))
    scale *= MOST_ZOOM ** rng.uniform(-1, 1)
    reach = sides / scale
    slack = np.abs(1 - reach) / 2 + SHIFT * reach
    centre = 0.5 + rng.uniform(-slack, slack)
    if len(corners) and rng.random() < ON_AN_ANIMAL:
        first, last = corners[rng.integers(len(corners))]
        play = np.abs(reach - (last - first)) / 2
        centre = ((first + last) / 2 + rng.uniform(-play, play)).clip(0.5 - slack, 0.5 + slack)
    scale *= mirroring(rng, True)
    moved = np.sort((corners - centre) * scale + sides / 2, axis=1).reshape(-1, 4)
    clipped = moved.clip(0, (*size, *size))
    is_kept = (areas(clipped) >= LEAST_VISIBLE * areas(moved)) & (clipped[:, 2:] - clipped[:, :2] >= 2).all(1)
    cached = np.array(frames.cache.size)
    pixels = recoloured(window(frames.cache[row], size, centre * cached, scale / cached), rng)
    return at_night(pixels, rng), clipped[is_kept].astype(np.float32)

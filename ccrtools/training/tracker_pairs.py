"""Pairs of views of one animal, for training the Siamese tracker."""

from collections import defaultdict

import cv2
import numpy as np
from numpy.random import Generator

from ccrtools.arrays import Floats, Rows
from ccrtools.media.picture import Pixels
from ccrtools.networks.siamese import SEARCH_SIDE, TEMPLATE_SIDE, context_side
from ccrtools.records import Record
from ccrtools.training.augment import degraded, mirroring, recoloured, window
from ccrtools.training.boxed import BoxedFrames
from ccrtools.training.lesson import Lesson, Sample

Place = tuple[int, int]
"""A row of the frames, and one of its boxes."""

NEAR_FRAMES = 50
MOST_SHIFT, MOST_ZOOM, MOST_DEGREES = 36, 1.25, 8
GONE_SHARE = 0.2  # of searches are of somewhere else, so that a low score means that the animal has gone
ANY_PATCH_SHARE = 0.3  # are of any patch of a frame, so that it learns to match, and not only to find the species


def partners_in(frames: BoxedFrames, rows: Rows) -> dict[Place, list[Place]]:
    """For each box, those of the same animal in nearby frames; itself, in a photo or with no track or name."""
    same: dict[object, list[Place]] = defaultdict(list)
    for row in rows.tolist():
        record = frames.records[row]
        for number, animal in enumerate(animals := frames.animals[row]):
            is_known = animal is not None and animals.count(animal) == 1
            same[(record["source"], animal, record["frame"] // NEAR_FRAMES) if is_known else (row, number)].append(
                (row, number)
            )
    return {place: group for group in same.values() for place in group}


def pair_lesson(frames: BoxedFrames, rows: Rows, batch: int) -> Lesson:
    """Search pictures, templates, and the true boxes as the network's anchors have them; a width of 0 for none."""
    partners = partners_in(frames, rows)
    places = list(partners)
    return Lesson(
        np.arange(len(places)), batch, lambda at, rng: _pair(frames, places[at], partners[places[at]], rows, rng)
    )


def _pair(frames: BoxedFrames, place: Place, partners: list[Place], rows: Rows, rng: Generator) -> Sample:
    row, (later_row, later_number) = place[0], partners[rng.integers(len(partners))]
    box, later = frames.boxes[row][place[1]], frames.boxes[later_row][later_number]
    if rng.random() < ANY_PATCH_SHARE:
        later_row = row = rng.choice(rows)
        later = box = _any_patch(frames.size(row), rng)
    elsewhere = rng.choice(rows)
    if is_gone := rng.random() < GONE_SHARE and _are_apart(frames.records[row], frames.records[elsewhere]):
        later_row, later = elsewhere, _any_patch(frames.size(elsewhere), rng)
    flip = mirroring(rng, True)
    template, _ = _view(frames, row, box, TEMPLATE_SIDE, flip * 1.05 ** rng.uniform(-1, 1, 2), rng.uniform(-2, 2, 2), 0)
    zoom, shift = (
        flip * MOST_ZOOM ** rng.uniform(-1, 1) * 1.1 ** rng.uniform(-1, 1, 2),
        rng.uniform(-1, 1, 2) * MOST_SHIFT,
    )
    search, sides = _view(frames, later_row, later, SEARCH_SIDE, zoom, shift, rng.uniform(-1, 1) * MOST_DEGREES)
    truth = np.concatenate([shift, sides * (not is_gone)]).astype(np.float32)
    return degraded(recoloured(search, rng, 0.6), rng), recoloured(template, rng, 0.6), truth


def _are_apart(first: Record, second: Record) -> bool:
    return first["source"] != second["source"] or abs(first["frame"] - second["frame"]) > 2 * NEAR_FRAMES


def _any_patch(size: Floats, rng: Generator) -> Floats:
    sides = np.minimum(size.min() * rng.uniform(0.15, 0.4) * 1.8 ** (rng.uniform(-1, 1) * np.array([1, -1])), size)
    first = rng.uniform(0, size - sides)
    return np.concatenate([first, first + sides])


def _view(
    frames: BoxedFrames, row: int, box: Floats, side: int, zoom: Floats, shift: Floats, degrees: float
) -> tuple[Pixels, Floats]:
    """A square in which the box is `shift` from the middle, and the box's sides in it."""
    sides, full = box[2:] - box[:2], frames.size(row)
    scale, pixels = zoom * TEMPLATE_SIDE / context_side(*sides), frames.cache[row]
    if (np.abs(scale) * full < frames.cache.size).all():  # shrunk first, as a window does not smooth
        smaller = np.ceil(np.abs(scale) * full).astype(int).tolist()
        pixels = np.asarray(cv2.resize(pixels, smaller, interpolation=cv2.INTER_AREA))
    held = pixels.shape[1::-1] / full
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    centre = (box[:2] + box[2:]) / 2 - np.array([[cos, sin], [-sin, cos]]) @ shift / scale
    return window(pixels, (side, side), centre * held, scale / held, degrees), sides * np.abs(scale)

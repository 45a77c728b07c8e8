"""Fitting rough boxes to what stands out from its surroundings. This is where sizes come from without box labels."""

from collections.abc import Iterable
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ccrtools.arrays import Floats
from ccrtools.media.picture import Pixels
from ccrtools.training.augment import window

Boxes = Floats
"""N x 4, in pixels of a sample."""

SIDE, REACH = 48, 2.0  # a patch has SIDE pixels, and reaches REACH half-widths from its box's centre
AXIS = (np.arange(SIDE) + 0.5) * 2 * REACH / SIDE - REACH
RADIUS = np.hypot(AXIS, AXIS[:, None])
INSIDE, RING, FAR = RADIUS < 0.9, (RADIUS > 1.3) & (RADIUS < REACH), RADIUS > 1.6
PRIOR = 6 * (1 - RADIUS)
"""The log odds that a pixel is the animal, from its place alone. Where colour says nothing, a box stays put."""
PRIOR_AREA = expit(PRIOR).sum()
COLOUR_WEIGHT, COLOUR_BIAS = 2.0, 1.2  # the bias makes up for parts of an animal that match the background
COLOURS = 16 * 7 * 7
SMALLEST_HALF_SIDE = 6
EDGE_LEVELS = 12


def animal_colours(labelled: Iterable[tuple[Pixels, Boxes]]) -> Floats:
    """For each colour, the log odds that it is inside a box rather than round one, over many frames."""
    counts = np.zeros((2, COLOURS))
    for pixels, boxes in labelled:
        for box in boxes:
            colours = _colours(_patch(pixels, (box[:2] + box[2:]) / 2, (box[2:] - box[:2]) / 2))
            counts += [np.bincount(colours[where], minlength=COLOURS) for where in (INSIDE, RING)]
    return _log_odds(counts, 0.0005)


def fitted(pixels: Pixels, boxes: Boxes, usual_odds: Floats, rounds: int) -> Boxes:
    """Move and resize each box to the pixels coloured like its inside and unlike the ring about it.

    `usual_odds`, from `animal_colours`, caps the evidence. Without it, a box on smoothly shaded ground finds its
    own patch of ground distinctive, and grows without end.
    """
    size = np.array(pixels.shape[1::-1])
    centres, halves = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    for _, i in product(range(rounds), range(len(boxes))):
        patch = _patch(pixels, centres[i], halves[i])
        is_own, colours = _own_pixels(i, centres, halves, size), _colours(patch)
        counts = np.array([np.bincount(colours[where & is_own], minlength=COLOURS) for where in (INSIDE, RING)])
        local, usual = (cv2.GaussianBlur(odds[colours], (0, 0), 1.2) for odds in (_log_odds(counts, 0.002), usual_odds))
        odds = np.minimum(local, np.maximum(2 * usual + 0.5, -0.5))
        odds = np.where(_open_ground(patch), np.minimum(odds, 0), odds)
        contrast = np.clip(odds[INSIDE].mean(), 0, 1)
        mask = is_own * expit(PRIOR + COLOUR_WEIGHT * odds + COLOUR_BIAS * contrast)
        if (area := mask.sum()) > PRIOR_AREA / 20:
            profiles = np.array([mask.sum(0), mask.sum(1)]) / area
            middle = profiles @ AXIS
            spreads = np.sqrt(np.maximum(profiles @ AXIS**2 - middle**2, 1e-3))
            centres[i] += halves[i] * middle
            halves[i] *= np.sqrt(area / PRIOR_AREA) * spreads / np.sqrt(spreads.prod())
            halves[i] = halves[i].clip(SMALLEST_HALF_SIDE, size / 2)
    return np.hstack([centres - halves, centres + halves])


def _own_pixels(i: int, centres: NDArray, halves: NDArray, size: NDArray) -> NDArray[np.bool_]:
    """The pixels of box i's patch that are in the frame, and that no neighbour has a better claim to."""
    xs, ys = centres[i, :, None] + halves[i, :, None] * AXIS
    is_own = ((xs >= 0) & (xs < size[0])) & ((ys >= 0) & (ys < size[1]))[:, None]
    is_near = (np.abs(centres - centres[i]) < halves * 1.1 + halves[i] * REACH).all(1)
    for j in np.flatnonzero(is_near & (np.arange(len(centres)) != i)):
        distance = np.hypot((xs - centres[j, 0]) / halves[j, 0], (ys[:, None] - centres[j, 1]) / halves[j, 1])
        is_own &= distance > np.minimum(RADIUS, 1.1)
    return is_own


def _patch(pixels: Pixels, centre: NDArray, halves: NDArray) -> Pixels:
    return window(pixels, (SIDE, SIDE), centre, SIDE / (2 * REACH * halves))


def _open_ground(patch: Pixels) -> NDArray[np.bool_]:
    """What can be reached from far outside the box without crossing an edge, whatever its colour."""
    steps = cv2.morphologyEx(cv2.medianBlur(patch, 3), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(2)
    found, labels = cv2.connectedComponents((steps < EDGE_LEVELS).view(np.uint8), connectivity=4)
    areas = np.asarray(labels, np.int32)
    reaches_out = np.bincount(areas[FAR], minlength=found) > FAR.sum() / 60
    return reaches_out[areas] & (areas > 0)


def _colours(patch: Pixels) -> NDArray[np.int64]:
    lightness, green_red, blue_yellow = cv2.cvtColor(patch, cv2.COLOR_RGB2LAB).astype(np.int64).transpose(2, 0, 1)
    return lightness // 16 * 49 + ((green_red - 114) // 4).clip(0, 6) * 7 + ((blue_yellow - 107) // 6).clip(0, 6)


def _log_odds(counts: NDArray, floor: float) -> Floats:
    inside, ring = counts / np.maximum(counts.sum(1, keepdims=True), 1) + floor
    return np.log(inside / ring)

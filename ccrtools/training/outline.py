"""Fitting rough boxes to what stands out from its surroundings. This is where sizes come from without box labels."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ccrtools.media.picture import Pixels
from ccrtools.training.augment import window

Boxes = NDArray[np.float64]
"""N x 4, in pixels of a sample."""

SIDE, REACH = 48, 2.0  # a patch has SIDE pixels, and reaches REACH half-widths from its box's centre
AXIS = (np.arange(SIDE) + 0.5) * 2 * REACH / SIDE - REACH
RADIUS = np.hypot(AXIS, AXIS[:, None])
PRIOR = 6 * (1 - RADIUS)
"""The log odds that a pixel is the animal, from its place alone. Where colour says nothing, a box stays put."""
PRIOR_AREA = (1 / (1 + np.exp(-PRIOR))).sum()
COLOUR_WEIGHT, COLOUR_BIAS = 2.0, 1.2  # the bias makes up for parts of an animal that match the background
COLOURS = 16 * 7 * 7
SMALLEST_HALF_SIDE = 6


def fitted(pixels: Pixels, boxes: Boxes, rounds: int) -> Boxes:
    """Move and resize each box to the pixels coloured like its inside and unlike the ring about it."""
    size = np.array(pixels.shape[1::-1])
    centres, halves = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    for _ in range(rounds):
        for i in range(len(boxes)):
            xs, ys = centres[i, :, None] + halves[i, :, None] * AXIS
            is_own = ((xs >= 0) & (xs < size[0])) & ((ys >= 0) & (ys < size[1]))[:, None]
            is_near = (np.abs(centres - centres[i]) < halves * 1.1 + halves[i] * REACH).all(1)
            for j in np.flatnonzero(is_near & (np.arange(len(boxes)) != i)):
                distance = np.hypot((xs - centres[j, 0]) / halves[j, 0], (ys[:, None] - centres[j, 1]) / halves[j, 1])
                is_own &= distance > np.minimum(RADIUS, 1.1)
            patch = window(pixels, (SIDE, SIDE), centres[i], SIDE / (2 * REACH * halves[i]))
            odds = _colour_odds(patch, is_own)
            contrast = np.clip(odds[RADIUS < 0.9].mean(), 0, 1)
            mask = is_own / (1 + np.exp(-PRIOR - COLOUR_WEIGHT * odds - COLOUR_BIAS * contrast))
            if (area := mask.sum()) > PRIOR_AREA / 20:
                profiles = np.array([mask.sum(0), mask.sum(1)]) / area
                middle = profiles @ AXIS
                spreads = np.sqrt(np.maximum(profiles @ AXIS**2 - middle**2, 1e-3))
                centres[i] += halves[i] * middle
                halves[i] *= np.sqrt(area / PRIOR_AREA) * spreads / np.sqrt(spreads.prod())
                halves[i] = halves[i].clip(SMALLEST_HALF_SIDE, size / 2)
    return np.hstack([centres - halves, centres + halves])


def _colour_odds(patch: Pixels, is_own: NDArray[np.bool_]) -> NDArray[np.float64]:
    lightness, green_red, blue_yellow = cv2.cvtColor(patch, cv2.COLOR_RGB2LAB).astype(np.int64).transpose(2, 0, 1)
    colours = lightness // 16 * 49 + ((green_red - 114) // 4).clip(0, 6) * 7 + ((blue_yellow - 107) // 6).clip(0, 6)
    inside, ring = (
        np.bincount(colours[where & is_own], minlength=COLOURS) / max((where & is_own).sum(), 1) + 0.002
        for where in (RADIUS < 0.9, (RADIUS > 1.3) & (RADIUS < REACH))
    )
    return np.asarray(cv2.GaussianBlur(np.log(inside / ring)[colours], (0, 0), 1.2), np.float64)

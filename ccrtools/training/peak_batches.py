"""Training patches for the counter of peaks, with their target maps."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ccrtools.media.picture import Pixels
from ccrtools.networks.ccr import PEAK_STRIDES
from ccrtools.training.augment import mirroring, recoloured, strangely_coloured, window
from ccrtools.training.lesson import Lesson, Sample
from ccrtools.training.outline import Boxes
from ccrtools.training.samples import Samples

BATCH = 16
SMALLEST_SIDE = 160
ANIMAL_SHARE, DECOY_SHARE = 0.55, 0.3  # of patches; the rest are from anywhere
STRANGE_SHARE = 0.2
LOG_ZOOM, LOG_STRETCH = 0.35, 0.1
PASTE_CHANCE, PASTED_ANIMAL_SHARE = 0.4, 0.6
SIZE_WEIGHT = 0.3


@dataclass(frozen=True)
class Guess:
    """Where the tagged animals of one sample seem to be, and what else in it looked most like one."""

    row: int
    animals: Boxes
    decoys: Boxes


def peak_lesson(samples: Samples, guesses: Sequence[Guess], mirrors: bool) -> Lesson:
    """Patches teach more for their cost than whole frames, which are mostly background."""
    large = np.percentile(np.concatenate([_sides(guess.animals).max(1) for guess in guesses]), 90)
    side = int(min(max(SMALLEST_SIDE, 1.6 * large), *samples.cache.size)) // 16 * 16
    peopled = [guess for guess in guesses if len(guess.animals)]
    empty = [guess for guess in guesses if not len(guess.animals)]

    def sample(place: int, rng: Generator) -> Sample:
        if empty and rng.random() < STRANGE_SHARE:
            patch, boxes = _strange_scenery(samples, empty[int(rng.integers(len(empty)))], side, rng), np.zeros((0, 4))
        else:
            patch, boxes = _patch(samples, guesses[place], side, mirrors, rng)
        while rng.random() < PASTE_CHANCE:
            patch, boxes = _with_pasted(patch, boxes, samples, peopled[int(rng.integers(len(peopled)))], rng)
        return recoloured(patch, rng), _target(boxes, side)

    return Lesson(np.arange(len(guesses)), BATCH, sample)


def peak_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy that dwells on the wrong cells, and the error of the log size near each centre."""
    logits, heat = outputs[:, 0], targets[:, 0]
    wrongness = binary_cross_entropy_with_logits(logits, heat, reduction="none") * (logits.sigmoid() - heat).abs()
    near = heat.square() * (heat > 0.2)
    size_error = ((outputs[:, 1:] - targets[:, 1:]).abs().sum(1) * near).sum() / (near.sum() + 1)
    return wrongness.sum() / (6 * len(outputs)) + SIZE_WEIGHT * size_error


def _centres(boxes: Boxes) -> Boxes:
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def _sides(boxes: Boxes) -> Boxes:
    return boxes[:, 2:] - boxes[:, :2]


def _patch(samples: Samples, guess: Guess, side: int, mirrors: bool, rng: Generator) -> tuple[Pixels, Boxes]:
    size, draw = np.array(samples.cache.size), rng.random()
    about = guess.animals if draw < ANIMAL_SHARE and len(guess.animals) else guess.decoys
    if len(about) and draw < ANIMAL_SHARE + DECOY_SHARE:
        centre = rng.choice(_centres(about)) + rng.uniform(-0.3, 0.3, 2) * side
    else:
        centre = rng.random(2) * size
    zoom = np.exp(rng.uniform(-LOG_ZOOM, LOG_ZOOM) + rng.uniform(-LOG_STRETCH, LOG_STRETCH, 2))
    margin = np.minimum(side / 2 / zoom - 8, size / 2)
    centre, flip = centre.clip(margin, size - margin), mirroring(rng, mirrors)
    centres, halves = (_centres(guess.animals) - centre) * zoom * flip + side / 2, _sides(guess.animals) * zoom / 2
    return window(samples.pixels(guess.row), (side, side), centre, zoom * flip), np.hstack(
        [centres - halves, centres + halves]
    )


def _strange_scenery(samples: Samples, guess: Guess, side: int, rng: Generator) -> Pixels:
    """An empty frame stays empty however it is turned, scaled and coloured, so it stands in for unfilmed places."""
    centre, zoom = rng.uniform(0.25, 0.75, 2) * samples.cache.size, np.exp(rng.uniform(-0.4, 0.8, 2))
    return strangely_coloured(window(samples.pixels(guess.row), (side, side), centre, zoom, rng.uniform(0, 360)), rng)


def _with_pasted(patch: Pixels, boxes: Boxes, samples: Samples, donor: Guess, rng: Generator) -> tuple[Pixels, Boxes]:
    """Add an animal from elsewhere, for new crowds and backgrounds; or scenery, so that pasting itself is no clue."""
    side, which, is_animal = len(patch), rng.integers(len(donor.animals)), rng.random() < PASTED_ANIMAL_SHARE
    sides, zoom = _sides(donor.animals)[which], np.exp(rng.uniform(-LOG_ZOOM, LOG_ZOOM))
    source = _centres(donor.animals)[which] if is_animal else rng.uniform(0.1, 0.9, 2) * samples.cache.size
    place, halves = rng.uniform(0.12, 0.88, 2) * side, sides * zoom / 2
    hides_another = (np.linalg.norm((_centres(boxes) - place) / (_sides(boxes) / 2 + halves), axis=1) < 0.7).any()
    holds_animal = (np.abs(_centres(donor.animals) - source) < (_sides(donor.animals) + sides) / 2).all(1).any()
    if hides_another or holds_animal != is_animal:
        return patch, boxes
    moved = window(samples.pixels(donor.row), (side, side), source + (side / 2 - place) / zoom, zoom)
    xs, ys = ((np.arange(side) + 0.5 - place[:, None]) / halves[:, None]).astype(np.float32)
    mask = ((1.05 - np.sqrt(xs**2 + ys[:, None] ** 2)) * 6).clip(0, 1)
    blend = np.asarray(cv2.blendLinear(moved, patch, mask, 1 - mask), np.uint8)
    return blend, np.vstack([boxes, [*place - halves, *place + halves]]) if is_animal else boxes


def _target(boxes: Boxes, side: int) -> np.ndarray:
    stride = PEAK_STRIDES[0]
    cells = (np.arange(side // stride) + 0.5) * stride
    target = np.zeros((3, len(cells), len(cells)), np.float32)
    for centre, sides in zip(_centres(boxes), _sides(boxes), strict=True):
        xs, ys = (cells - centre[:, None]) / np.maximum(sides / 6, 5)[:, None]
        heat = np.exp(-(xs**2 + ys[:, None] ** 2) / 2)
        is_nearest = heat > target[0]
        target[0, is_nearest], target[1:, is_nearest] = heat[is_nearest], np.log(sides)[:, None]
    return target

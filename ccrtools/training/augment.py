"""Random changes to training pictures."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ccrtools.media.picture import GREY_WEIGHTS, Pixels, Size

GREY_SHARE = 0.1
MID_GREY = (124, 116, 104)
cv2.setNumThreads(0)  # the pictures are small, and torch has the cores


def recoloured(pixels: Pixels, rng: Generator, strength: float = 1.0) -> Pixels:
    """Brightness, contrast, saturation and tint, as one matrix."""
    brightness, contrast, saturation = 1 + strength * rng.uniform(-1, 1, 3) * (0.25, 0.2, 0.3)
    gain = brightness * (1 + strength * rng.uniform(-0.05, 0.05, (3, 1)))
    mixing = contrast * (saturation * np.eye(3) + (1 - saturation) * np.array(GREY_WEIGHTS))
    offset = np.full(3, (1 - contrast) * pixels[::8, ::8].mean())
    return np.asarray(cv2.transform(np.ascontiguousarray(pixels), gain * np.column_stack([mixing, offset])), np.uint8)


def strangely_coloured(pixels: Pixels, rng: Generator) -> Pixels:
    """Any hues and contrast, even a negative. Only for pictures of nobody, which stay pictures of nobody."""
    mixing = np.eye(3)[rng.permutation(3)] + rng.normal(0, 0.12, (3, 3))
    mixing *= rng.uniform(0.8, 2.5) * rng.choice([1, 1, -1])
    offset = rng.uniform(50, 170) + rng.normal(0, 15, 3) - mixing @ pixels[::8, ::8].mean((0, 1))
    return np.asarray(cv2.transform(pixels, np.column_stack([mixing, offset])), np.uint8)


def degraded(pixels: Pixels, rng: Generator) -> Pixels:
    """Sometimes as if from farther off, and sometimes with a part hidden."""
    size = pixels.shape[1::-1]
    if rng.random() < 0.3:
        share = rng.uniform(0.35, 0.8)
        pixels = np.asarray(cv2.resize(cv2.resize(pixels, None, fx=share, fy=share), size), np.uint8)
    if rng.random() < 0.4:
        width, height = (rng.uniform(0.15, 0.5, 2) * size).astype(int)
        left, top = rng.integers(size[0] - width), rng.integers(size[1] - height)
        pixels[top : top + height, left : left + width] = rng.integers(256)
    return pixels


def at_night(pixels: Pixels, rng: Generator) -> Pixels:
    """Sometimes grey, as camera traps see after dark."""
    return pixels[..., 1:2].repeat(3, 2) if rng.random() < GREY_SHARE else pixels


def window(pixels: Pixels, size: Size, centre: NDArray, zoom: NDArray | float, degrees: float = 0.0) -> Pixels:
    """A view of `size` about a point. A negative zoom in x mirrors it."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = np.array([[cos, -sin], [sin, cos]]) * zoom
    shift = (np.array(size) - 1) / 2 - matrix @ (centre - 0.5)
    return np.asarray(cv2.warpAffine(pixels, np.column_stack([matrix, shift]), size, borderValue=MID_GREY), np.uint8)


def boxed(pixels: Pixels, box: NDArray, size: Size) -> Pixels:
    return window(pixels, size, (box[:2] + box[2:]) / 2, size / (box[2:] - box[:2]))


def mirroring(rng: Generator, mirrors: bool) -> NDArray[np.int64]:
    """A factor for a zoom."""
    return np.array([-1 if mirrors and rng.random() < 0.5 else 1, 1])


def as_in_the_paper(pixels: Pixels, rng: Generator, is_empty: bool) -> Pixels:
    """Colour jitter and flips; random crops only of empty frames, where they cannot cut anyone out."""
    size = np.array(pixels.shape[1::-1])
    share = rng.uniform(0.5, 1, 2) if is_empty else np.ones(2)
    centre = size * (0.5 + (1 - share) * rng.uniform(-0.5, 0.5, 2))
    return recoloured(window(pixels, tuple(size.tolist()), centre, mirroring(rng, True) / share), rng)

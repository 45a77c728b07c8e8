"""Which photos of an individual were taken together. One such photo says little about knowing it another day."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from ccrtools.media.stills import from_jpeg
from ccrtools.networks.cards import Photo

BURST_SECONDS = 10
BURST_CORRELATION, COPY_CORRELATION = 0.95, 0.995
SKETCH_SIDE = 24


def sketches_of(thumbnails: Sequence[bytes]) -> NDArray[np.float32]:
    """Tiny pictures whose dot product is their correlation."""
    tiny = [cv2.resize(from_jpeg(one), (SKETCH_SIDE,) * 2, interpolation=cv2.INTER_AREA) for one in thumbnails]
    grey = np.mean(tiny, 3, dtype=np.float32).reshape(len(tiny), -1)
    grey -= grey.mean(1, keepdims=True)
    return grey / (np.linalg.norm(grey, axis=1, keepdims=True) + 1e-6)


def with_bursts(photos: Sequence[Photo], sketches: NDArray[np.float32]) -> list[Photo]:
    """By the camera's clock or the place in a video, and by looking nearly the same."""
    result, owners = list(photos), np.array([photo.name for photo in photos])
    for name in set(owners.tolist()):
        own = np.flatnonzero(owners == name).tolist()
        places = np.array([photos[at].place for at in own])
        times = np.array([photos[at].taken for at in own], np.float64)
        is_near = (places[:, None] == places) & (np.abs(times[:, None] - times) <= BURST_SECONDS)
        if len(np.unique(times)) == 1 and len(own) > 20:  # a clock that was never set, or the time of an export
            is_near[:] = False
        _, bursts = connected_components(is_near | (sketches[own] @ sketches[own].T > BURST_CORRELATION))
        for at, burst in zip(own, bursts.tolist(), strict=True):
            result[at] = replace(photos[at], burst=burst)
    return result


def near_copies(sketches: NDArray[np.float32], first: int) -> list[tuple[int, int]]:
    """Each photo from `first` on that is an earlier one resized or saved again, with that one."""
    pairs = []
    for later in range(max(first, 1), len(sketches)):
        if (correlations := sketches[:later] @ sketches[later]).max() > COPY_CORRELATION:
            pairs.append((later, int(correlations.argmax())))
    return pairs

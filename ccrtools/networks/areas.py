"""Tri-AI's candidate areas of a face: graph-based segments, merged by colour (Guo et al. 2020, S1 (3) C)."""

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.segmentation import felzenszwalb

from ccrtools.media.picture import Pixels

SIDE = 32
CANDIDATES = 6
LEAST_SHARE, MOST_SHARE = 0.08, 0.6
MIDDLE = (0.25, 0.25, 0.75, 0.75)


def candidate_areas(pixels: Pixels) -> NDArray[np.float32]:
    """A fixed number of boxes, as shares of the picture, round the areas that merging makes."""
    small = cv2.resize(np.ascontiguousarray(pixels), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    segments = felzenszwalb(small, scale=40, sigma=0.5, min_size=24)
    members = segments == np.arange(segments.max() + 1)[:, None, None]
    counts = members.sum((1, 2)).astype(float)
    colours = members.reshape(len(counts), -1) @ small.reshape(-1, 3).astype(float) / counts[:, None]
    columns, rows = members.any(1), members.any(2)
    boxes = np.column_stack(
        [columns.argmax(1), rows.argmax(1), SIDE - columns[:, ::-1].argmax(1), SIDE - rows[:, ::-1].argmax(1)]
    )
    touches = np.zeros((len(counts),) * 2, bool)
    touches[segments[1:], segments[:-1]] = touches[segments[:, 1:], segments[:, :-1]] = True
    touches |= touches.T
    found = list(map(tuple, boxes.tolist()))
    for _ in range(len(counts) - 1):
        np.fill_diagonal(touches, False)
        distances = np.where(touches, ((colours[:, None] - colours) ** 2).sum(2), np.inf)
        kept, gone = divmod(int(distances.argmin()), len(counts))
        colours[kept] = counts[[kept, gone]] @ colours[[kept, gone]] / (counts[kept] + counts[gone])
        counts[kept] += counts[gone]
        boxes[kept] = *np.minimum(boxes[kept, :2], boxes[gone, :2]), *np.maximum(boxes[kept, 2:], boxes[gone, 2:])
        touches[kept] = touches[:, kept] = touches[kept] | touches[gone]
        touches[gone] = touches[:, gone] = False
        found.append(tuple(boxes[kept].tolist()))
    shares = np.array(list(dict.fromkeys(found))) / SIDE
    areas = (shares[:, 2:] - shares[:, :2]).prod(1)
    usable = shares[(areas >= LEAST_SHARE) & (areas <= MOST_SHARE)][::-1]  # the most merged first
    return np.concatenate([usable, [MIDDLE] * CANDIDATES])[:CANDIDATES].astype(np.float32)

"""Finding changes of shot between sampled frames."""

from collections import deque
from statistics import median

import cv2
import numpy as np

from ccrtools.media.picture import Picture, Pixels

THUMBNAIL = (64, 36)
NEARBY = np.ones((5, 5), np.uint8)
LEAST_CHANGE = 0.19
RECENT_FRAMES, TIMES_RECENT = 3, 2.0


class CutFinder:
    """A cut is a change that movement does not explain, and that stands out from the changes just before it."""

    def __init__(self) -> None:
        self._previous: Pixels | None = None
        self._recent: deque[float] = deque([0.0] * RECENT_FRAMES, RECENT_FRAMES)

    def is_cut(self, picture: Picture) -> bool:
        previous, self._previous = self._previous, np.ascontiguousarray(picture.resized(THUMBNAIL))
        if previous is None:
            return False
        change, usual = _change(previous, self._previous), median(self._recent)
        self._recent.append(change)
        return change > max(LEAST_CHANGE, TIMES_RECENT * usual)


def _change(first: Pixels, second: Pixels) -> float:
    """The share of pixels whose colour is nowhere nearby in the other picture."""
    contrast = (first[..., 1].std() + second[..., 1].std()) / 2
    return float((np.maximum(_excess(first, second), _excess(second, first)) > 3 + contrast / 25).mean())


def _excess(pixels: Pixels, other: Pixels) -> np.ndarray:
    above, below = cv2.subtract(pixels, cv2.dilate(other, NEARBY)), cv2.subtract(cv2.erode(other, NEARBY), pixels)
    return np.maximum(above, below).max(2)

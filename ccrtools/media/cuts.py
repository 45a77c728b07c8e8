"""Finding changes of shot between sampled frames."""

from collections import deque
from statistics import median

import cv2
import numpy as np
from numpy.typing import NDArray

from ccrtools.media.picture import Picture

THUMBNAIL = (64, 36)
PAN_MARGIN = (8, 5)
LEAST_CHANGE = 0.25
RECENT_FRAMES, TIMES_RECENT = 3, 2.0


class CutFinder:
    """A cut is a change that no pan explains and that stands out from the changes just before it."""

    def __init__(self) -> None:
        self._previous: NDArray[np.float32] | None = None
        self._recent: deque[float] = deque([0.0] * RECENT_FRAMES, RECENT_FRAMES)

    def is_cut(self, picture: Picture) -> bool:
        previous, self._previous = self._previous, _blurred(picture)
        if previous is None:
            return False
        change, usual = _change(previous, self._previous), median(self._recent)
        self._recent.append(change)
        return change > max(LEAST_CHANGE, TIMES_RECENT * usual)


def _blurred(picture: Picture) -> NDArray[np.float32]:
    """So that a pan by part of a thumbnail's pixel changes little."""
    return np.asarray(cv2.GaussianBlur(picture.resized(THUMBNAIL).astype(np.float32), (0, 0), 1), np.float32)


def _change(before: NDArray[np.float32], after: NDArray[np.float32]) -> float:
    """The typical difference at the best shift, against the pictures' own contrast, so that dark scenes count too."""
    x, y = PAN_MARGIN
    middle = after[y:-y, x:-x]
    left, top = cv2.minMaxLoc(cv2.matchTemplate(before[..., 1], middle[..., 1], cv2.TM_SQDIFF))[2]
    shifted = before[top : top + middle.shape[0], left : left + middle.shape[1]]
    contrast = (_spread(shifted) + _spread(middle)) / 2
    return float(np.median(np.abs(shifted - middle))) / (contrast + 4)


def _spread(pixels: NDArray[np.float32]) -> float:
    return float(np.abs(pixels[..., 1] - pixels[..., 1].mean()).mean())

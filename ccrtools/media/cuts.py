"""Finding changes of shot between sampled frames."""

from collections import deque
from statistics import median

import cv2
import numpy as np

from ccrtools.media.picture import Picture, Pixels

THUMBNAIL = (64, 36)
NEARBY = np.ones((5, 5), np.uint8)
LEAST_CHANGE = 0.19
TAPER, LEAST_PAN_STRENGTH = cv2.createHanningWindow(THUMBNAIL, cv2.CV_32F), 0.3
MOST_CHANGE_IN_A_PAN = 0.09  # strict: a missed cut mixes two animals up, while a false one only splits a track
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
        return change > max(LEAST_CHANGE, TIMES_RECENT * usual) and not _is_pan(previous, self._previous)


def _is_pan(first: Pixels, second: Pixels) -> bool:
    """Whether one picture is the other, shifted by up to a third of the frame."""
    shift, strength = cv2.phaseCorrelate(first[..., 1].astype(np.float32), second[..., 1].astype(np.float32), TAPER)
    (x, y), (width, height) = map(round, shift), THUMBNAIL
    if not strength > LEAST_PAN_STRENGTH or abs(x) > width / 3 or abs(y) > height / 3:
        return False
    before = first[max(-y, 0) : height - max(y, 0), max(-x, 0) : width - max(x, 0)]
    after = second[max(y, 0) : height - max(-y, 0), max(x, 0) : width - max(-x, 0)]
    return _change(before, after) <= MOST_CHANGE_IN_A_PAN


def _change(first: Pixels, second: Pixels) -> float:
    """The share of pixels whose colour is nowhere nearby in the other picture."""
    contrast = (first[..., 1].std() + second[..., 1].std()) / 2
    return float((np.maximum(_excess(first, second), _excess(second, first)) > 3 + contrast / 25).mean())


def _excess(pixels: Pixels, other: Pixels) -> np.ndarray:
    above, below = cv2.subtract(pixels, cv2.dilate(other, NEARBY)), cv2.subtract(cv2.erode(other, NEARBY), pixels)
    return np.maximum(above, below).max(2)

"""How boxes move between frames, from corners followed by pyramidal Lucas-Kanade."""

from collections.abc import Hashable

import cv2
import numpy as np
from numpy.typing import NDArray

from ccrtools.arrays import Floats
from ccrtools.records import clip_box
from ccrtools.stages.frame import Frame
from ccrtools.stages.track import Corners, Move

Points = NDArray[np.float32]

LONGEST_SIDE = 960
INSET = 0.15  # of a box, on each side: its edges are mostly background
MOST_CORNERS, FEWEST_CORNERS = 30, 3
WINDOW, OWN_LEVELS, CAMERA_LEVELS = (11, 11), 2, 5
ROUND_TRIP_PIXELS = 1.0
CAMERA_GRID = np.dstack(np.meshgrid(*[np.linspace(0.1, 0.9, 8)] * 2)).reshape(-1, 2)


class CornerFollower:
    """For the frames of one shot, in order."""

    def __init__(self) -> None:
        self._before = self._now = np.zeros((0, 0), np.uint8)

    def __call__(self, frame: Frame, boxes: dict[Hashable, Corners]) -> list[Move]:
        full = np.array(frame.whole.size)
        width, height = np.ceil(full * min(LONGEST_SIDE / full.max(), 1)).astype(int).tolist()
        grey = cv2.cvtColor(np.ascontiguousarray(frame.whole.resized((width, height))), cv2.COLOR_RGB2GRAY)
        self._before, self._now = self._now, np.asarray(grey, np.uint8)
        if not boxes or self._before.shape != self._now.shape:
            return [(0.0, 0.0, False)] * len(boxes)
        scale = (width, height) / full
        shifts = self._shifts((CAMERA_GRID * (width, height)).astype(np.float32), np.zeros(2), CAMERA_LEVELS)
        camera = np.median(shifts, 0) if len(shifts) >= FEWEST_CORNERS else np.zeros(2)
        moves = []
        for box in boxes.values():
            corners = self._corners_in(np.reshape(box, (2, 2)) * scale)
            # The animal may be still in the scene, or the camera may be following it.
            shifts = max((self._shifts(corners, guess, OWN_LEVELS) for guess in (camera, np.zeros(2))), key=len)
            is_seen = len(shifts) >= max(FEWEST_CORNERS, len(corners) / 4)
            x, y = ((np.median(shifts, 0) if is_seen else camera) / scale).tolist()
            moves.append((x, y, is_seen))
        return moves

    def _corners_in(self, box: Floats) -> Points:
        inner = box + np.outer((INSET, -INSET), box[1] - box[0])
        x1, y1, x2, y2 = clip_box(inner.ravel(), self._before.shape[::-1])
        spacing = max(min(x2 - x1, y2 - y1) / 8, 2)
        found = cv2.goodFeaturesToTrack(self._before[y1:y2, x1:x2], MOST_CORNERS, 0.02, spacing)
        return np.zeros((0, 2), np.float32) if found is None else (found.reshape(-1, 2) + (x1, y1)).astype(np.float32)

    def _shifts(self, points: Points, guess: np.ndarray, levels: int) -> Points:
        """Of the points that, followed forwards and then back, end where they began."""
        if not len(points):
            return points
        there, is_found = _followed(self._before, self._now, points, guess, levels)
        back, is_back = _followed(self._now, self._before, there, -guess, levels)
        return (there - points)[is_found & is_back & (np.linalg.norm(back - points, axis=1) < ROUND_TRIP_PIXELS)]


def _followed(
    first: np.ndarray, second: np.ndarray, points: Points, guess: np.ndarray, levels: int
) -> tuple[Points, NDArray[np.bool_]]:
    guessed = (points + guess).astype(np.float32)
    ends, is_found, _ = cv2.calcOpticalFlowPyrLK(
        first, second, points, guessed, winSize=WINDOW, maxLevel=levels, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    return np.asarray(ends, np.float32).reshape(-1, 2), is_found.ravel() > 0

"""Crop: from a frame's map to its regions. It needs no pixels and no model."""

import math
from collections.abc import Iterable, Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from ccrtools import console
from ccrtools.arrays import Floats
from ccrtools.errors import InputError
from ccrtools.records import Box, Record, Region, clip_box, replace_regions, require, size_of
from ccrtools.stages.cam import Cam
from ccrtools.stages.frame import Frame

FINE_SIDE = 448  # a map is enlarged to this, not to the frame: edges move by under 0.25% of the frame
SAME_ANIMAL = 0.35  # a weaker peak this near a stronger one, in the stronger's widths and heights
MOST_PEAKS = 1000


def crop_frames(frames: Iterable[Frame], threshold: float | None = None, keep_cam: bool = False) -> Iterator[Frame]:
    for frame in frames:
        record = frame.record
        require(record, "cam", "width", "height")
        try:
            cam = Cam.of_record(record)
        except InputError as error:
            console.fail(error)
            continue
        replace_regions(record, cam.kind, regions_in(cam, record, cam.threshold if threshold is None else threshold))
        if not keep_cam:
            del record["cam"]
        yield frame


def regions_in(cam: Cam, record: Record, threshold: float) -> list[Region]:
    size = size_of(record)
    if cam.kind == "group":
        return [{"box": list(largest_hot_box(cam.heat, threshold, size) or (0, 0, *size)), "kind": "group"}]
    return [
        {"box": list(clip_box(box * (*size, *size), size)), "kind": "animal", "score": round(score, 3)}
        for box, score in peaks_in(cam, threshold)
    ]


def largest_hot_box(heat: NDArray[np.float32], threshold: float, size: tuple[int, int]) -> Box | None:
    """Box around the largest connected area above the threshold (Bain et al. 2019, eq. 3)."""
    hot = cv2.resize(heat, (FINE_SIDE, FINE_SIDE), interpolation=cv2.INTER_LINEAR) > threshold
    found, _, areas, _ = cv2.connectedComponentsWithStats(hot.view(np.uint8), connectivity=8)
    if found == 1:
        return None
    left, top, width, height, _ = areas[1 + areas[1:, cv2.CC_STAT_AREA].argmax()].tolist()
    return clip_box(np.array([left, top, left + width, top + height]) * (*size, *size) / FINE_SIDE, size)


def peaks_in(cam: Cam, threshold: float, most: int = MOST_PEAKS) -> list[tuple[Floats, float]]:
    """Each animal's box, as shares of the frame, and the height of its peak; the strongest first."""
    heat = cam.heat
    rows, columns = np.nonzero((heat == cv2.dilate(heat, np.ones((3, 3), np.uint8))) & (heat > threshold))
    strongest = np.argsort(-heat[rows, columns], kind="stable")[:MOST_PEAKS]
    weights = np.pad(heat, 1) ** 2
    peaks: list[tuple[Floats, Floats, float]] = []
    for row, column in zip(rows[strongest].tolist(), columns[strongest].tolist(), strict=True):
        near = weights[row : row + 3, column : column + 3]
        shift = np.array([near.sum(0), near.sum(1)]) @ (-1, 0, 1) / near.sum()
        centre = (shift + (column + 0.5, row + 0.5)) / heat.shape[::-1]
        if all(math.hypot(*(centre - other) / sides) > SAME_ANIMAL for other, sides, _ in peaks):
            peaks.append((centre, cam.shares_at(row, column), float(heat[row, column])))
            if len(peaks) == most:
                break
    kept = (peak for place, peak in enumerate(peaks) if place not in cam.dismissed)
    return [(np.concatenate([centre - sides / 2, centre + sides / 2]), score) for centre, sides, score in kept]

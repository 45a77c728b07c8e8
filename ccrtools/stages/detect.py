"""Detect: a network finds the faces, or the bodies, in each frame."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import logit

from ccrtools.arrays import Floats
from ccrtools.media.picture import Size, View
from ccrtools.networks.calibration import calibrated
from ccrtools.networks.cards import DetectorCard
from ccrtools.networks.detector import Detector
from ccrtools.networks.model_file import read_weights
from ccrtools.networks.restoring import restored
from ccrtools.networks.runtime import Runtime
from ccrtools.records import Box, found_region, replace_regions, size_of
from ccrtools.stages.frame import Frame, frame_batches
from ccrtools.stages.signing import signer

Found = Floats
"""Rows of x1, y1, x2, y2 in the frame's pixels, and a score; the best first."""
Look = tuple[Frame, Box | None, Size]
"""A frame, a window in it or None for all of it, and the size at which the network sees that."""


@dataclass(frozen=True)
class Finder:
    card: DetectorCard
    network: Detector
    runtime: Runtime

    @classmethod
    def of(cls, card: DetectorCard, network: Detector, runtime: Runtime) -> "Finder":
        return cls(card, runtime.ready(network, part="model.backbone"), runtime)

    @classmethod
    def load(cls, folder: Path, card: DetectorCard, runtime: Runtime) -> "Finder":
        return cls.of(card, restored(lambda: Detector(card), read_weights(folder, card.role)), runtime)

    def whole(self, frame: Frame) -> Look:
        return frame, None, self.card.size_for(*size_of(frame.record))

    def found_in(self, looks: Sequence[Look]) -> list[Found]:
        """Looks of one size go through the network together."""
        places: dict[Size, list[int]] = defaultdict(list)
        for place, (_, _, size) in enumerate(looks):
            places[size].append(place)
        found = {}
        for size, own in places.items():
            views: list[View] = [(looks[place][0].whole, looks[place][1]) for place in own]
            windows = ((size_of(looks[place][0].record), looks[place][1]) for place in own)
            pixels = self.runtime.inputs(views, size, self.card.mask, windows)
            for place, rows in zip(own, self.network(pixels), strict=True):
                found[place] = self._in_frame(rows.cpu().numpy().astype(float), looks[place])
        return [found[place] for place in range(len(looks))]

    def _in_frame(self, rows: Found, look: Look) -> Found:
        frame, window, size = look
        x1, y1, x2, y2 = window or (0, 0, *size_of(frame.record))
        rows[:, :4] = rows[:, :4] * np.tile(np.divide((x2 - x1, y2 - y1), size), 2) + (x1, y1, x1, y1)
        rows[:, 4] = calibrated(evidence_in(rows[:, 4]), self.card.calibration)
        return rows


def detect_frames(frames: Iterable[Frame], finder: Finder, threshold: float) -> Iterator[Frame]:
    def look(batch: list[Frame]) -> list[tuple[Frame, Found]]:
        return list(zip(batch, finder.found_in([finder.whole(frame) for frame in batch]), strict=True))

    return as_regions(finder.runtime.map(look, frame_batches(frames, finder.runtime.batch)), finder.card, threshold)


def as_regions(looked: Iterable[tuple[Frame, Found]], card: DetectorCard, threshold: float) -> Iterator[Frame]:
    sign = signer(card)
    for frame, found in looked:
        size = size_of(frame.record)
        regions = [
            found_region(box, size, card.kind, score) for *box, score in found[found[:, 4] >= threshold].tolist()
        ]
        replace_regions(frame.record, card.kind, regions)
        sign(frame.record)
        yield frame


def evidence_in(scores: Floats) -> Floats:
    return logit(scores.clip(1e-6, 1 - 1e-6))[:, None]

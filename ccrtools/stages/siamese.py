"""How boxes move between frames, by the Siamese network's search for each animal as it was last detected."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ccrtools.arrays import Floats
from ccrtools.networks.cards import TrackerCard
from ccrtools.networks.model_file import read_weights
from ccrtools.networks.restoring import restored
from ccrtools.networks.runtime import Runtime
from ccrtools.networks.siamese import SEARCH_SIDE, TEMPLATE_SIDE, Siamese, context_side
from ccrtools.records import clip_box, size_of
from ccrtools.stages.frame import Frame
from ccrtools.stages.track import Corners, Move

OUTSIDE_LEVEL = 116.0
SEEN_SCORE = 0.3
REACH_PIXELS = 32  # of the search picture: the spread of the preference for small moves
CHANGE_PENALTY = 1.0  # for each unit of log change in width and in height


@dataclass(frozen=True)
class Searcher:
    network: Siamese
    runtime: Runtime

    @classmethod
    def of(cls, network: Siamese, runtime: Runtime) -> "Searcher":
        return cls(runtime.ready(network, (SEARCH_SIDE, SEARCH_SIDE)), runtime)

    @classmethod
    def load(cls, folder: Path, card: TrackerCard, runtime: Runtime) -> "Searcher":
        return cls.of(restored(lambda: Siamese(card.backbone), read_weights(folder, card.role)), runtime)

    @torch.no_grad()
    def kernels(self, frame: Frame, boxes: Sequence[Corners]) -> Tensor:
        return self.network.kernels(torch.cat([self._square(frame, box, TEMPLATE_SIDE) for box in boxes]))

    @torch.no_grad()
    def moves(self, frame: Frame, boxes: Sequence[Corners], kernels: Tensor) -> list[Move]:
        """Of the proposals, those near the box and of its size are preferred, as in the paper."""
        outputs = self.network.proposals(torch.cat([self._square(frame, box, SEARCH_SIDE) for box in boxes]), kernels)
        proposed, scores = (
            self.network.boxes_of(outputs[..., 1:]).cpu().numpy(),
            outputs[..., 0].sigmoid().cpu().numpy(),
        )
        moves = []
        for box, own, score in zip(boxes, proposed, scores, strict=True):
            sides, scale = _sides_and_scale(box)
            change = np.abs(np.log(own[:, 2:] / (sides * scale))).sum(1)
            best = (score * np.exp(-CHANGE_PENALTY * change - (own[:, :2] ** 2).sum(1) / REACH_PIXELS**2 / 2)).argmax()
            x, y = (own[best, :2] / scale).tolist()
            moves.append((x, y, True) if score[best] >= SEEN_SCORE else (0.0, 0.0, False))
        return moves

    def _square(self, frame: Frame, box: Corners, side: int) -> Tensor:
        """Centred on the box; grey where it lies outside the frame."""
        scale = _sides_and_scale(box)[1]
        first = np.add(box[:2], box[2:]) / 2 - side / 2 / scale
        zoom = np.divide(frame.whole.size, size_of(frame.record))  # in training, pictures are smaller than records say
        inside = clip_box(np.concatenate([first * zoom, (first + side / scale) * zoom]), frame.whole.size)
        left, top, right, bottom = clip_box(((np.reshape(inside, (2, 2)) / zoom - first) * scale).ravel(), (side, side))
        pixels = self.runtime.inputs([(frame.whole, inside)], (right - left, bottom - top))
        return pad(pixels, (left, side - right, top, side - bottom), value=OUTSIDE_LEVEL)


def _sides_and_scale(box: Corners) -> tuple[Floats, float]:
    sides = np.subtract(box[2:], box[:2])
    return sides, TEMPLATE_SIDE / context_side(*sides)


@dataclass
class SiameseFollower:
    """For the frames of one shot, in order."""

    searcher: Searcher
    _before: Frame | None = None
    _kernels: dict[Hashable, Tensor] = field(default_factory=dict)

    def __call__(self, frame: Frame, boxes: dict[Hashable, Corners]) -> list[Move]:
        before, self._before = self._before, frame
        if before is None or not boxes:
            return []
        if new := [key for key in boxes if key not in self._kernels]:
            self._kernels |= zip(new, self.searcher.kernels(before, [boxes[key] for key in new]), strict=True)
        self._kernels = {key: self._kernels[key] for key in boxes}
        return self.searcher.moves(frame, list(boxes.values()), torch.stack(list(self._kernels.values())))

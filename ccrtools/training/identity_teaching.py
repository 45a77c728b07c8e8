"""Teaching an identity network the names of cached portraits."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import batch_norm, cross_entropy, linear, normalize

from ccrtools.arrays import Rows
from ccrtools.media.picture import Pixels
from ccrtools.networks.areas import CANDIDATES, candidate_areas
from ccrtools.networks.cards import IdentityCard
from ccrtools.networks.gallery import Network
from ccrtools.networks.tri_attention import AREA_SIDE, TriAttention
from ccrtools.training.augment import at_night, boxed, degraded, mirroring, recoloured, window
from ccrtools.training.cache import PixelCache
from ccrtools.training.course import Course
from ccrtools.training.lesson import Lesson, Sample
from ccrtools.training.loop import Schedule, fit

BATCH = 16
SHARPNESS, SMOOTHING = 16.0, 0.1
RATES = {"tri-attention": (5e-5, 1e-3)}
USUAL_RATES = (5e-4, 3e-3)
SELECTOR_RATE = 1e-3
MOST_ZOOM, MOST_DEGREES, COLOUR_STRENGTH = 1.35, 12, 0.4


@dataclass
class Lessons:
    card: IdentityCard
    cache: PixelCache
    targets: Rows
    """For each cached portrait, the place of its name in `card.taught`."""
    mirrors: bool
    course: Course
    _candidates: np.ndarray | None = None

    def teach(self, network: Network, rows: Rows, pictures: int, task: str) -> None:
        steps = -(-pictures // BATCH)
        keys = None
        if isinstance(network, TriAttention) and network.selector:
            keys = self._key_boxes(network, rows, Schedule(f"{task}, selector", steps, SELECTOR_RATE))

        def sample(row: int, rng: Generator) -> Sample:
            areas = () if keys is None else (self._area(row, keys[row], rng),)
            return self._changed(self.cache[row], rng), self.targets[row], *areas

        schedule = Schedule(task, steps, *RATES.get(self.card.arch, USUAL_RATES))
        fit(_WithLoss(network, self.card.uses_softmax), Lesson(rows, BATCH, sample), None, schedule, self.course)

    def _changed(self, pixels: Pixels, rng: Generator) -> Pixels:
        zoom = MOST_ZOOM ** rng.uniform(-0.3, 1) * 1.1 ** rng.uniform(-1, 1, 2)
        centre = len(pixels) * (0.5 + rng.uniform(-1, 1, 2) * (np.abs(1 - 1 / zoom) / 2 + 0.03))
        zoom = zoom * mirroring(rng, self.mirrors) * self.card.side / len(pixels)
        pixels = window(pixels, (self.card.side,) * 2, centre, zoom, rng.uniform(-1, 1) * MOST_DEGREES)
        return at_night(degraded(recoloured(pixels, rng, COLOUR_STRENGTH), rng), rng)

    def _area(self, row: int, box: np.ndarray, rng: Generator) -> Pixels:
        pixels = self.cache[row]
        box = box + rng.uniform(-0.12, 0.12, 4) * np.tile(box[2:] - box[:2], 2)
        return at_night(recoloured(boxed(pixels, box * len(pixels), (AREA_SIDE,) * 2), rng, COLOUR_STRENGTH), rng)

    def _key_boxes(self, network: TriAttention, rows: Rows, schedule: Schedule) -> np.ndarray:
        """Each portrait is segmented once. The selector learns from all its areas, and then chooses one."""
        if self._candidates is None:
            self._candidates = np.stack([candidate_areas(self.cache[row]) for row in range(len(self.targets))])
        candidates = self._candidates

        def sample(row: int, rng: Generator) -> Sample:
            return self._area(row, candidates[row, rng.integers(CANDIDATES)], rng), self.targets[row]

        fit(_Selecting(network), Lesson(rows, 2 * BATCH, sample), cross_entropy, schedule, self.course)
        keys = np.zeros((len(candidates), 4), np.float32)
        for some in np.array_split(rows, -(-len(rows) // BATCH)):
            inputs = network.backbone.normalised(
                self.course.runtime.upload(np.stack([self.cache[row] for row in some]))
            )
            keys[some] = network.key_boxes(inputs, torch.from_numpy(candidates[some]).to(inputs.device)).cpu().numpy()
        return keys


class _Selecting(nn.Module):
    def __init__(self, network: TriAttention) -> None:
        super().__init__()
        assert network.selector is not None
        self.backbone, self.selector = network.backbone, network.selector

    def forward(self, areas: Tensor) -> Tensor:
        return self.selector(self.backbone.normalised(areas))


class _WithLoss(nn.Module):
    """The papers' networks learn by a plain softmax. Others learn by cosines, which is how they will be compared."""

    def __init__(self, network: Network, is_plain: bool) -> None:
        super().__init__()
        self.network, self._is_plain = network, is_plain

    def forward(self, pixels: Tensor, targets: Tensor, *areas: Tensor) -> Tensor:
        embeddings, head = self.network(pixels, *(a.permute(0, 3, 1, 2).float() for a in areas)), self.network.head
        assert head is not None
        with torch.autocast(pixels.device.type, enabled=False):
            if self._is_plain:
                return cross_entropy(head(embeddings), targets, label_smoothing=SMOOTHING)
            standard = normalize(batch_norm(embeddings, None, None, training=True))
            return cross_entropy(
                SHARPNESS * linear(standard, normalize(head.weight)), targets, label_smoothing=SMOOTHING
            )

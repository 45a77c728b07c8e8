"""What every part of one training run shares."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from torch import nn

from ccrtools.media.picture import Pixels
from ccrtools.networks.cards import Card
from ccrtools.networks.ccr import Model, weights_of
from ccrtools.networks.runtime import Runtime
from ccrtools.stages.count import count_frames
from ccrtools.stages.frame import Frame
from ccrtools.stages.read import Reading
from ccrtools.training.recipe import Recipe
from ccrtools.training.samples import Rows, Samples
from ccrtools.training.split import Split


@dataclass
class Job:
    recipe: Recipe
    runtime: Runtime
    reading: Reading
    card: Card
    samples: Samples
    split: Split
    rng: np.random.Generator
    kept: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    """For each name, whether it is known only from an earlier model."""

    def own_rng(self) -> np.random.Generator:
        """For a thread that makes batches ahead, so that its pace cannot change anyone's draws."""
        return self.rng.spawn(1)[0]

    def counted(self, counter: nn.Module, rows: Rows) -> Iterator[Frame]:
        """The `count` stage itself, on samples, with the counter as it now stands and no second look."""
        model = Model(replace(self.card, used_for={}, sure_peak=0), weights_of(counter=counter), self.runtime)
        return count_frames(self.samples.frames(rows.tolist()), model)

    def outputs(self, network: nn.Module, pixels_at: Callable[[int], Pixels], places: Rows) -> np.ndarray:
        """What a network makes of some pictures, run as at inference."""
        height, width, _ = pixels_at(places[0]).shape
        ready, size = self.runtime.ready(network, (width, height)), self.runtime.batch * 2

        def work(some: list[int]) -> np.ndarray:
            return ready(self.runtime.upload(np.stack([pixels_at(at) for at in some]))).cpu().numpy()

        return np.stack(
            list(self.runtime.map(work, (places[at : at + size].tolist() for at in range(0, len(places), size))))
        )

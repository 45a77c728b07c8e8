"""What every part of one training run shares."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from torch import nn

from ccrtools import console
from ccrtools.arrays import Rows
from ccrtools.media.picture import Pixels
from ccrtools.networks.cards import Card
from ccrtools.networks.ccr import Model, weights_of
from ccrtools.networks.runtime import Runtime
from ccrtools.records import Record
from ccrtools.stages.count import count_frames
from ccrtools.stages.crop import crop_frames
from ccrtools.stages.frame import Frame
from ccrtools.stages.read import Reading
from ccrtools.training.course import Course
from ccrtools.training.recipe import Recipe
from ccrtools.training.samples import Samples
from ccrtools.training.split import Split


@dataclass
class Job:
    recipe: Recipe
    course: Course
    reading: Reading
    card: Card
    samples: Samples
    split: Split
    kept: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    """For each name, whether it is known only from an earlier model."""

    @property
    def runtime(self) -> Runtime:
        return self.course.runtime

    def cropped(self, task: str, counter: nn.Module, rows: Rows, threshold: float | None = None) -> list[Record]:
        """What `count | crop` makes of samples, each with its `row`."""

        def records() -> list[Record]:
            made: list[Record] = []
            with console.progress(f"finding the {task}") as advance:
                for row, frame in zip(rows.tolist(), crop_frames(self.counted(counter, rows), threshold), strict=True):
                    made.append(frame.record | {"row": row})
                    advance(len(made) / len(rows), len(made))
            return made

        return self.course.remembered(task, records)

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

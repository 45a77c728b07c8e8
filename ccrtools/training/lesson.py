"""What a network is shown. A sample depends only on its place in the course, so any process can make any of them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from ccrtools.threads import cores, map_ahead
from ccrtools.training.course import Course

Sample = tuple[np.ndarray, ...]
"""Pixels, H x W x 3, and then whatever the loss takes."""

LEAST_SHARE = 4  # of a batch, for one process: batch norm needs a few pictures
MOST_MAKERS = 8


@dataclass(frozen=True)
class Lesson:
    """Each of the rows comes once before any comes again."""

    rows: np.ndarray
    batch: int
    sample: Callable[[int, Generator], Sample]

    def batches(self, course: Course, task: str, steps: range) -> Iterator[list[Sample]]:
        """This process's share of each step's batch."""
        team = course.team
        share = max(-(-self.batch // team.size), min(self.batch, LEAST_SHARE))
        order_of = lru_cache(4)(lambda turn: course.rng(task, 0, turn).permutation(self.rows))

        def batch_of(step: int) -> list[Sample]:
            first = (step * team.size + team.rank) * share
            places = (divmod(place, len(self.rows)) for place in range(first, first + share))
            return [self.sample(int(order_of(turn)[at]), course.rng(task, 1, turn, at)) for turn, at in places]

        makers = 1 if course.runtime.device.type == "cpu" else min(cores(), MOST_MAKERS)
        with ThreadPoolExecutor(makers) as pool:
            yield from map_ahead(pool, batch_of, steps, makers + 1)


def stacked(samples: Sequence[Sample]) -> list[np.ndarray]:
    """Parts that differ in length, such as lists of boxes, are padded with zeros."""
    batch = []
    for parts in zip(*samples, strict=True):
        if len({np.shape(part) for part in parts}) > 1:
            longest = max(map(len, parts))
            parts = tuple(np.pad(part, ((0, longest - len(part)), (0, 0))) for part in parts)
        batch.append(np.stack(parts))
    return batch

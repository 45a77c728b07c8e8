"""Bounded, order-keeping concurrency for streams."""

import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing, suppress
from typing import Any, Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    """The cores that this process may use: on a cluster, the job's and not the node's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Ahead(Generic[T]):
    """Runs an iterator on a thread of its own, from now on, at most `depth` items ahead of its reader."""

    def __init__(self, items: Iterable[T], depth: int) -> None:
        self._queue: queue.Queue[tuple[bool, Any]] = queue.Queue(depth)
        self._closed = threading.Event()
        threading.Thread(target=self._fill, args=(items,), daemon=True).start()

    def _fill(self, items: Iterable[T]) -> None:
        ending = None
        try:
            for item in items:
                self._queue.put((True, item))
                if self._closed.is_set():
                    break
        except BaseException as error:  # noqa: BLE001 - raised again on the reader's thread
            ending = error
        if not self._closed.is_set():
            self._queue.put((False, ending))

    def __iter__(self) -> Iterator[T]:
        with closing(self):
            while (entry := self._queue.get())[0]:
                yield entry[1]
        if entry[1] is not None:
            raise entry[1]

    def close(self) -> None:
        self._closed.set()
        with suppress(queue.Empty):
            while True:
                self._queue.get_nowait()


def chain_ahead(streams: Iterable[Iterable[T]], jobs: int, depth: int) -> Generator[T, None, None]:
    """The streams one after another, with up to `jobs` of them already running."""
    running: deque[Ahead[T]] = deque()
    try:
        for stream in streams:
            running.append(Ahead(stream, depth))
            if len(running) >= jobs:
                yield from running.popleft()
        while running:
            yield from running.popleft()
    finally:
        for ahead in running:
            ahead.close()


def map_ahead(pool: Executor, work: Callable[[T], R], items: Iterable[T], depth: int) -> Iterator[R]:
    """Like `pool.map`, but it takes only about `depth` items more than it has given."""
    for future in Ahead((pool.submit(work, item) for item in items), depth):
        yield future.result()

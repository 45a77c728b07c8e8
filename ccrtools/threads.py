"""Bounded, order-keeping concurrency for streams."""

import os
import queue
import re
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any

CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")
MOST_SCALERS = 8


@cache
def cores() -> int:
    """The cores that this process may use: on a cluster or in a container, the job's and not the node's."""
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    if on_node := _count_in("SLURM_CPUS_ON_NODE"):
        counts.append(_count_in("SLURM_CPUS_PER_TASK") or on_node // (_count_in("SLURM_STEP_TASKS_PER_NODE") or 1))
    with suppress(OSError, ValueError):  # with no limit, the quota is a word
        quota, period = map(int, CPU_QUOTA.read_text(encoding="ascii").split())
        counts.append(-(-quota // period))
    return max(min(counts) // (_count_in("LOCAL_WORLD_SIZE") or 1), 1)


@cache
def scalers() -> ThreadPoolExecutor:
    """For scaling pictures, which holds no lock and waits for nothing."""
    return ThreadPoolExecutor(min(cores(), MOST_SCALERS))


def seat_on_node(default: int) -> int:
    """This process's number among those that torchrun or srun started on its node."""
    if "LOCAL_RANK" in os.environ:
        return _count_in("LOCAL_RANK")
    return _count_in("SLURM_LOCALID") if _count_in("SLURM_STEP_NUM_TASKS") > 1 else default


def limit_library_threads() -> None:
    """Before the libraries are imported, which would each start a thread for every core of the node."""
    for name in ("OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, str(cores()))


def _count_in(variable: str) -> int:
    digits = re.match(r"\d{1,6}", os.environ.get(variable, ""))
    return int(digits[0]) if digits else 0


class Ahead[T]:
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


def chain_ahead[T](streams: Iterable[Iterable[T]], jobs: int, depth: int) -> Generator[T, None, None]:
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


def map_ahead[T, R](pool: Executor, work: Callable[[T], R], items: Iterable[T], depth: int) -> Iterator[R]:
    """Like `pool.map`, but it takes only about `depth` items more than it has given."""
    for future in Ahead((pool.submit(work, item) for item in items), depth):
        yield future.result()

"""How far apart two individuals keep, in body lengths, which a zoom does not change."""

from array import array
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from ccrtools.analysis.windows import Windows
from ccrtools.records import Record

SAMPLES_A_WINDOW, SHORTEST_STEP_SECONDS = 10, 1.0


class Places:
    """Keeps the `locations` of a few records in each window, as they pass by."""

    def __init__(self, window_seconds: float) -> None:
        self.any_located = False
        self._step = max(window_seconds / SAMPLES_A_WINDOW, SHORTEST_STEP_SECONDS)
        self._latest: tuple[str, float] | None = None
        self._numbers: dict[str, int] = {}
        self._sources, self._times = array("I"), array("d")
        self._by_name: dict[str, tuple[array, array]] = defaultdict(lambda: (array("I"), array("f")))
        """The samples that have the name, and its x, y and body length in each."""

    def add(self, record: Record) -> None:
        """For every record that has the key."""
        self.any_located = True
        step = record["source"], record.get("time", 0) // self._step
        if step != self._latest and len(record["locations"]) > 1:
            self._latest = step
            self._note(record)

    def windows_of(self, windows: Windows) -> NDArray[np.int64]:
        """For each sample; -1 if its source goes by another spelling."""
        numbers = {source: number for number, source in enumerate(windows.sources)}
        source = np.array([numbers.get(source, -1) for source in self._numbers], np.int64)[np.asarray(self._sources)]
        return np.where(source < 0, -1, windows.at(source, np.asarray(self._times)))

    def apart(self, one: str, other: str) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """The samples that have both, and the distance between their points over the mean of their lengths."""
        (ours, own), (theirs, others) = (map(np.asarray, self._by_name[name]) for name in (one, other))
        samples, here, there = np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)
        a, b = own.reshape(-1, 3)[here].T, others.reshape(-1, 3)[there].T
        return samples, np.hypot(*(a - b)[:2]) / ((a[2] + b[2]) / 2)

    def _note(self, record: Record) -> None:
        """A location's box is only the part that told the animal apart, so its own region is the better ruler."""
        bodies = {r.get("name"): r["box"] for r in record.get("regions", ()) if r.get("kind") in ("animal", "body")}
        for name, location in record["locations"].items():
            x1, y1, x2, y2 = bodies.get(name) or location["box"]
            samples, places = self._by_name[name]
            samples.append(len(self._times))
            places.extend((*location["point"], max(x2 - x1, y2 - y1)))
        self._sources.append(self._numbers.setdefault(record["source"], len(self._numbers)))
        self._times.append(record.get("time", 0))

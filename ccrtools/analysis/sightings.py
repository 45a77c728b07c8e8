"""The tags of any number of sources as a few flat arrays, whether they came from bouts or from a label table."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ccrtools.labels.tags import NOT_NAMES, OPEN_END_SECONDS, PARTIAL, Tags


@dataclass(frozen=True)
class Sightings:
    """An entry for each interval. One that has no times, as in a still, is from 0 and has no end."""

    sources: list[str]
    words: list[str]
    """The names, and the words that are not names."""
    source: NDArray[np.int64]
    word: NDArray[np.int64]
    start: NDArray[np.float64]
    end: NDArray[np.float64]

    @classmethod
    def of(cls, listed: Iterable[tuple[str, Tags]]) -> "Sightings":
        """From each source and its tags."""
        sources, words = list[str](), {word: place for place, word in enumerate(NOT_NAMES)}
        numbers, places, starts, ends = columns = array("q"), array("q"), array("d"), array("d")
        for source, tags in listed:
            for interval in tags.intervals:
                numbers.append(len(sources))
                places.append(words.setdefault(interval.individual, len(words)))
                starts.append(interval.start)
                ends.append(interval.end)
            sources.append(source)
        return cls(sources, list(words), *(np.asarray(column) for column in columns))

    @property
    def names(self) -> list[str]:
        return self.words[len(NOT_NAMES) :]

    def rows_of(self, word: str) -> NDArray[np.int64]:
        return np.flatnonzero(self.word == (self.words.index(word) if word in self.words else -1))

    def sources_read(self) -> list[str]:
        """All but those that nobody looked at, which have nothing but an endless `partial`."""
        is_blank = (self.word == NOT_NAMES.index(PARTIAL)) & (self.start == 0) & (self.end >= OPEN_END_SECONDS)
        unread = set(self.source[is_blank].tolist()) - set(self.source[~is_blank].tolist())
        return [source for number, source in enumerate(self.sources) if number not in unread]

    def last_tagged(self) -> NDArray[np.float64]:
        """For each source, how long it is at least. An interval with no end says only that it lasts until then."""
        ends = np.zeros(len(self.sources))
        np.maximum.at(ends, self.source, np.where(self.end < OPEN_END_SECONDS, self.end, self.start))
        return ends

"""A video as numbered, timed pictures."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count, pairwise

from ccrtools.errors import InputError
from ccrtools.media.by_decord import DecordFrames
from ccrtools.media.cut_off import is_cut_off, is_unfilled
from ccrtools.media.decoder import Decoder, Decoding
from ccrtools.media.indexed import IndexedFrames, index_packets, may_be_indexed
from ccrtools.media.picture import Picture
from ccrtools.media.sequential import SequentialFrames

SLACK_SECONDS = 0.001  # timestamps are rounded to this in some containers


@dataclass(frozen=True)
class Sampling:
    """Which frames to read: every Nth or, with `fps`, the first in each 1/fps of a second."""

    every: int = 3
    fps: float | None = None
    start_seconds: float = 0.0
    end_seconds: float = math.inf

    def is_on_grid(self, frame: int, times: list[float]) -> bool:
        if self.fps is None:
            return frame % self.every == 0
        return frame == 0 or len({int((times[i] + SLACK_SECONDS) * self.fps) for i in (frame - 1, frame)}) == 2

    def takes(self, frame: int, times: list[float]) -> bool:
        return self.start_seconds <= times[frame] + SLACK_SECONDS < self.end_seconds and self.is_on_grid(frame, times)


@dataclass(frozen=True)
class Sample:
    frame: int
    time: float
    picture: Picture
    until: float
    is_last: bool


class Video:
    def __init__(self, path: str, decoding: Decoding) -> None:
        self.path = path
        open_decoder = partial(Decoder, path, decoding)
        decoder = open_decoder()
        self._is_pipe_cut_off = decoder.is_pipe_cut_off
        self._cut_off = not decoder.piped and (is_cut_off(path, decoder.format) or is_unfilled(path, open_decoder))
        self._first_lost: int | None = None
        self._frames: IndexedFrames | SequentialFrames | DecordFrames
        was_listed = may_be_indexed(decoder)
        index = index_packets(decoder, self._cut_off) if was_listed else None
        if decoding.decoder == "decord":
            self._frames = DecordFrames(path, decoder, None if self._cut_off else index)
        elif index:
            self._frames = IndexedFrames(open_decoder, decoder, index)
        else:
            if was_listed:
                decoder.close()
                decoder = open_decoder()
            self._frames = SequentialFrames(open_decoder, decoder, self._cut_off)

    def close(self) -> None:
        self._frames.close()

    @property
    def stated_seconds(self) -> float | None:
        """The length before decoding: good enough for a progress bar, and for nothing else."""
        return self._frames.stated_seconds

    def times_until(self, frame: int, seconds: float) -> list[float]:
        """The times of the frames until past both of these, or to the end."""
        times = self._frames.times
        self._frames.reach(frame)
        while times and times[-1] <= seconds and self._frames.reach(len(times)):
            pass
        if not times:
            raise InputError(f"{self.path}: no frame can be decoded. Look for a better copy.")
        return times

    def at(self, frame: int, is_wanted: Callable[[int], bool]) -> tuple[float, Picture]:
        """A frame's time and picture. `is_wanted` says which later frames are likely to be asked for."""
        if not self._frames.reach(frame):
            raise InputError(f"{self.path}: ends before frame {frame}. Has the file changed since it was first read?")
        if (picture := self._frames.picture(frame, is_wanted)) is None:
            raise InputError(f"{self.path}: frame {frame} is damaged. Look for a better copy.")
        return self._frames.times[frame], picture

    def samples(self, sampling: Sampling) -> Iterator[Sample]:
        """The sampled frames that can be read; then InputError, if the file is not whole."""
        frames, times = self._frames, self._frames.times
        held: tuple[int, float, Picture] | None = None  # until the next sampled frame gives its `until`
        for frame in count():
            if not frames.reach(frame):
                self._cut_off |= self._is_pipe_cut_off()
                if held:
                    is_whole = not (self._cut_off or frames.ends_damaged)
                    yield Sample(*held, min(self._end_seconds(), sampling.end_seconds), is_whole)
                break
            is_past_end = times[frame] + SLACK_SECONDS >= sampling.end_seconds
            if held and (is_past_end or sampling.is_on_grid(frame, times)):
                yield Sample(*held, times[frame], False)
                held = None
            if is_past_end:
                break
            if sampling.takes(frame, times):
                picture = frames.picture(frame, lambda later: sampling.takes(later, times))
                held = (frame, times[frame], picture) if picture else None
                if picture is None and self._first_lost is None:
                    self._first_lost = frame
        self._check(reached_end=frame >= len(times))

    def _end_seconds(self) -> float:
        times = self._frames.times
        return times[-1] + min((b - a for a, b in pairwise(times[-3:])), default=self._frames.usual_seconds)

    def _check(self, reached_end: bool) -> None:
        times, advice = self._frames.times, "Look for a better copy."
        if not times:
            raise InputError(f"{self.path}: no frame can be decoded. {advice}")
        if self._cut_off and reached_end:
            raise InputError(f"{self.path}: cut off; only its first {self._end_seconds():.2f} s were read. {advice}")
        if self._frames.damaged or self._frames.ends_damaged:
            where = "" if self._first_lost is None else f" from {times[self._first_lost]:.2f} s"
            raise InputError(f"{self.path}: damaged{where}; frames that could not be trusted were left out. {advice}")

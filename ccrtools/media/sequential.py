"""Any video, read by decoding every frame from the start. It never seeks, so timestamps may repeat."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from ccrtools.media.clock import JOINABLE_FORMATS, REORDERED_FRAMES, Clock, frames_before_gap
from ccrtools.media.decoder import Decoder
from ccrtools.media.picture import Picture


@dataclass(frozen=True)
class Landmark:
    """A key frame already decoded, from which a step back can decode again."""

    packet: int
    stamp: int
    clock: Clock


class SequentialFrames:
    def __init__(self, open_decoder: Callable[[], Decoder], decoder: Decoder, cut_off: bool) -> None:
        self._open_decoder, self._decoder, self._cut_off = open_decoder, decoder, cut_off
        self.times: list[float] = []
        self.usual_seconds = decoder.usual_seconds
        self.stated_seconds = decoder.stated_seconds
        self.damaged = self.ends_damaged = False
        self._landmarks: list[Landmark] = []
        self._frames = self._without_orphans(self._decode(None))
        self._lost: set[int] = set()
        self._index = -1
        self._picture: Picture | None = None

    def close(self) -> None:
        self._decoder.close()

    def reach(self, frame: int) -> bool:
        """Whether the video has this frame, after which `times` holds its time."""
        while frame >= len(self.times) and self._step():
            pass
        return frame < len(self.times)

    def picture(self, frame: int, is_wanted: Callable[[int], bool]) -> Picture | None:
        if frame < self._index and frame not in self._lost:
            earlier = bisect_right(self._landmarks, frame, key=lambda landmark: landmark.clock.index)
            self._decoder.close()
            self._decoder, self._index = self._open_decoder(), -1
            self._frames = self._without_orphans(self._decode(self._landmarks[earlier - 1] if earlier > 1 else None))
        while self._index < frame and self._step():
            pass
        return self._picture if self._index == frame else None

    def _step(self) -> bool:
        if (decoded := next(self._frames, None)) is None:
            return False
        clock, self._picture = decoded
        self._index, time = clock.index, clock.time
        if (new := self._index + 1 - len(self.times)) > 0:
            self._lost.update(range(len(self.times), self._index))
            self.times += [time] if new == 1 else np.linspace((self.times or [0])[-1], time, new + 1)[1:].tolist()
        return True

    def _decode(self, start: Landmark | None) -> Iterator[tuple[Clock, Picture]]:
        decoder = self._decoder
        clock = Clock(decoder.usual_seconds, decoder.format in JOINABLE_FORMATS)
        key_packets: dict[int | None, int] = {}
        faults = 0
        packets = islice(enumerate(decoder.packets()), start.packet if start else 0, None)
        for number, packet in chain(packets, [(-1, None)]):
            if packet is not None and packet.is_keyframe:
                key_packets[packet.pts] = number
            for picture in decoder.decode(packet):
                frame = picture.stored
                if start is not None:
                    if frame.pts != start.stamp:
                        continue
                    clock, start = replace(start.clock), None
                else:
                    stamp = frame.dts if decoder.format == "avi" else frame.pts  # AVI stores no display times
                    seconds = None if stamp is None else stamp * decoder.tick_seconds
                    clock.advance(seconds, frame.key_frame, after_fault=decoder.faults > faults)
                    self.damaged |= clock.damaged
                faults = decoder.faults
                key_packet = key_packets.pop(frame.pts, None)
                is_new = clock.index > (self._landmarks[-1].clock.index if self._landmarks else -1)
                if key_packet is not None and frame.pts is not None and is_new and decoder.format != "avi":
                    self._landmarks.append(Landmark(key_packet, frame.pts, replace(clock)))
                yield replace(clock), picture
        self.ends_damaged |= decoder.faults > faults

    def _without_orphans(self, frames: Iterator[tuple[Clock, Picture]]) -> Iterator[tuple[Clock, Picture]]:
        """Just before damage or an early end, a frame may follow lost ones unawares. Misnumbered, it is withheld."""
        held: deque[tuple[Clock, Picture]] = deque()
        times: deque[float] = deque(maxlen=3 * REORDERED_FRAMES)

        def drop_orphans() -> bool:
            orphans = len(times) - frames_before_gap(list(times))
            for _ in range(orphans):
                held.pop()
            return orphans > 0

        for clock, picture in frames:
            if clock.damaged and held and not held[-1][0].damaged:
                drop_orphans()
                times.clear()
            held.append((clock, picture))
            times.append(clock.time)
            if len(held) > REORDERED_FRAMES:
                yield held.popleft()
        if (
            self._cut_off
            or self.ends_damaged
            or self._decoder.is_pipe_cut_off()
            or self._decoder.format in JOINABLE_FORMATS
        ):
            self.ends_damaged |= drop_orphans()
        yield from held

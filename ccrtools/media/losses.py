"""Finding where packets are missing. FFmpeg passes over a ruined stretch of a file, and decodes on, without a word."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise

import av
from av.container import InputContainer

from ccrtools.media.clock import LONGEST_GAP_SECONDS, REORDERED_FRAMES

AVI_CHUNK_HEADER_BYTES = 8
MATROSKA_SPARE_BYTES = 512
Marked = Iterator[tuple[av.Packet, bool]]
"""A stream's packets, each with whether some are missing just before it."""


class LossFinder:
    def __init__(self, container: InputContainer, stream: av.VideoStream, kind: str, usual_seconds: float) -> None:
        self._container, self._stream, self._kind = container, stream, kind
        self._frame_ticks = usual_seconds / float(stream.time_base or 1)
        entries = stream.index_entries if kind == "avi" else ()
        self._stamps_by_place = {entry.pos + AVI_CHUNK_HEADER_BYTES: entry.timestamp for entry in entries}

    def packets(self) -> Marked:
        """From the present position."""
        finders = {"avi": self._by_index, "matroska": self._by_bytes, "mpegts": self._by_flag}
        return finders[self._kind]() if self._kind in finders else ((packet, False) for packet in self._own())

    def _own(self) -> Iterator[av.Packet]:
        return (packet for packet in self._container.demux(self._stream) if packet.size)

    def _by_index(self) -> Marked:
        """AVI is timed by counting packets, so a loss would pull the rest forward: restamp them from its index."""
        shift = 0
        for packet in self._own():
            earlier_shift = shift
            if packet.dts is not None:
                shift = self._stamps_by_place.get(packet.pos or 0, packet.dts + shift) - packet.dts
                packet.dts, packet.pts = packet.dts + shift, None if packet.pts is None else packet.pts + shift
            yield packet, shift > earlier_shift

    def _by_bytes(self) -> Marked:
        """A gap in time alone may be a variable rate; with bytes that belong to no stream, it is a loss."""
        end, unclaimed, stamps = 0, 0, deque[int](maxlen=3 * REORDERED_FRAMES)
        for packet in self._container.demux():
            unclaimed = max(unclaimed, (packet.pos or 0) - end) if stamps else 0
            end = max(end, packet.pos or 0) + packet.size
            if packet.stream_index == self._stream.index and packet.size:
                stamps.append(packet.pts or 0)
                yield packet, unclaimed > MATROSKA_SPARE_BYTES and self._has_late_gap(stamps)
                unclaimed = 0

    def _has_late_gap(self, stamps: Iterable[int]) -> bool:
        """Frames are stored out of order, so those that were lost may be shown before the latest that was not."""
        return any(b - a > 1.6 * self._frame_ticks for a, b in pairwise(sorted(stamps)[-REORDERED_FRAMES:]))

    def _by_flag(self) -> Marked:
        """A gap in time just after a break in the packet counter, unless it looks like two recordings joined."""
        previous, since_flag = None, REORDERED_FRAMES
        for packet in self._own():
            since_flag = 0 if packet.is_corrupt else since_flag + 1
            step = 0 if packet.dts is None or previous is None else packet.dts - previous
            is_join = packet.is_keyframe and step * float(self._stream.time_base or 1) > LONGEST_GAP_SECONDS
            yield packet, since_flag < REORDERED_FRAMES and step > 1.6 * self._frame_ticks and not is_join
            previous = packet.dts

"""Videos whose packets each hold one frame. Their frames are numbered without decoding, so most can be skipped."""

from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import av
import numpy as np
from numpy.typing import NDArray

from ccrtools.media.clock import frames_before_gap
from ccrtools.media.decoder import Decoder
from ccrtools.media.picture import Picture

PROGRESSIVE = 1  # FFmpeg's AV_FIELD_PROGRESSIVE
NEAR_PACKETS = 64  # reading past this many packets is cheaper than a seek


@dataclass(frozen=True)
class PacketIndex:
    """`stamps` has an entry for each packet, as stored; the others, for each frame, as displayed."""

    stamps: NDArray[np.int64]
    frame_stamps: NDArray[np.int64]
    first_packets: NDArray[np.int64]
    """Where decoding must start to reach the frame."""
    top_layer: int
    """Only in the highest temporal layer is a "non-reference" frame needed by no other."""

    def times(self, tick_seconds: float) -> list[float]:
        return ((self.frame_stamps - self.frame_stamps[0]) * tick_seconds).tolist()


def may_be_indexed(decoder: Decoder) -> bool:
    """Interlaced H.264 may have a packet for each field, and AVI has no display times."""
    if decoder.intra_only:
        return decoder.format in ("mov", "matroska", "avi")
    is_progressive_h264 = decoder.codec.name == "h264" and decoder.codec.field_order == PROGRESSIVE
    return decoder.format in ("mov", "matroska") and (is_progressive_h264 or decoder.codec.name == "hevc")


def index_packets(decoder: Decoder, cut_off: bool) -> PacketIndex | None:
    """Read the file once without decoding. None if packets are lost, or timestamps do not single out its frames."""
    stamp_list, is_key, is_shown = array("q"), bytearray(), bytearray()
    top_layer = 0
    for packet in decoder.packets():
        if packet.pts is None:
            return None
        if packet.is_corrupt and cut_off:
            break
        stamp_list.append(packet.pts)
        is_key.append(packet.is_keyframe or decoder.intra_only)
        is_shown.append(not packet.is_discard)
        top_layer = max(top_layer, decoder.layer_of(packet))
    stamps, keys, shown = np.array(stamp_list), np.flatnonzero(is_key), np.flatnonzero(is_shown)
    if decoder.faults:
        return None
    if not len(shown) or not is_key[0] or stamps.argmin() != 0 or len(np.unique(stamps)) < len(stamps):
        return None
    if decoder.codec.has_b_frames and len(stamps) > 2 and (np.diff(stamps) > 0).all():
        return None  # perhaps stamped in the order of storage, as after a copy from AVI
    shown = shown[np.argsort(stamps[shown])]
    shown = shown[: frames_before_gap(stamps[shown].tolist())] if cut_off else shown
    first_packets = keys[np.searchsorted(stamps[keys], stamps[shown], "right") - 1]
    if (np.diff(stamps[keys]) < 0).any() or (first_packets > shown).any():
        return None
    return PacketIndex(stamps, stamps[shown], first_packets, top_layer)


class IndexedFrames:
    def __init__(self, open_decoder: Callable[[], Decoder], decoder: Decoder, index: PacketIndex) -> None:
        self._open_decoder, self._decoder, self._index = open_decoder, decoder, index
        self.times = index.times(decoder.tick_seconds)
        self.usual_seconds = decoder.usual_seconds
        self.stated_seconds: float | None = self.times[-1]
        self.damaged = self.ends_damaged = False
        self._skipped: set[int] = set()
        self._packets: Iterator[av.Packet] = iter(())
        self._held: av.Packet | None = None
        self._next_packet = self._restart_packet = len(index.stamps) + 1
        self._ready: dict[int, Picture] = {}
        self._latest_asked = self._latest_out = -1

    def close(self) -> None:
        self._decoder.close()

    def reach(self, frame: int) -> bool:
        return frame < len(self.times)

    def picture(self, frame: int, is_wanted: Callable[[int], bool]) -> Picture | None:
        """None if the frame is lost. Later frames that `is_wanted` turns down are skipped, where that saves work."""
        self._ready = {index: picture for index, picture in self._ready.items() if index >= frame}
        first_packet = int(self._index.first_packets[frame])
        is_on_the_way = frame > self._latest_asked and self._restart_packet <= first_packet <= self._next_packet
        self._skipped = {index for index in self._skipped if index >= frame}
        if frame not in self._ready and (frame in self._skipped or not is_on_the_way):
            self._go_to(first_packet)
        self._latest_asked = frame
        while frame not in self._ready and self._latest_out < frame and self._next_packet <= len(self._index.stamps):
            self._feed(frame, is_wanted)
        self.damaged |= frame not in self._ready
        return self._ready.get(frame)

    def _feed(self, frame: int, is_wanted: Callable[[int], bool]) -> None:
        is_past_end = self._next_packet == len(self._index.stamps)
        packet, self._held = self._held or (None if is_past_end else next(self._packets, None)), None
        self._next_packet = len(self._index.stamps) + 1 if packet is None else self._next_packet + 1
        if packet is not None:
            if packet.pts is None or packet.pts < self._index.stamps[self._restart_packet]:
                return  # shown before the key frame that decoding began at, and made from frames before that
            index = self._frame_at(packet.pts)
            is_needed = index == frame or (index > frame and is_wanted(index))
            if not is_needed:
                self._skipped.add(index)
            if self._decoder.intra_only and not is_needed:
                return
            if not self._decoder.intra_only:
                may_skip = not is_needed and 0 < self._decoder.layer_of(packet) == self._index.top_layer
                self._decoder.codec.skip_frame = "NONREF" if may_skip else "DEFAULT"
        for picture in self._decoder.decode(packet):
            index = self._frame_at(picture.stored.pts)
            self._latest_out = max(self._latest_out, index)
            if index >= frame:
                self._ready[index] = picture
        self.damaged |= self._decoder.faults > 0

    def _frame_at(self, stamp: int | None) -> int:
        stamps = self._index.frame_stamps
        index = len(stamps) if stamp is None else int(stamps.searchsorted(stamp))
        return index if index < len(stamps) and stamps[index] == stamp else -1

    def _go_to(self, number: int) -> None:
        """Make packet `number` the next. A seek is believed only if it leads to that packet's timestamp."""
        stamp = int(self._index.stamps[number])
        if not 0 <= number - self._next_packet <= NEAR_PACKETS:
            try:
                self._decoder.container.seek(stamp, stream=self._decoder.stream)
                self._packets = self._decoder.packets()
            except av.FFmpegError:
                self._packets = iter(())
        if not self._pass_packets_before(stamp):
            self._decoder.close()
            self._decoder = self._open_decoder()
            self._packets = self._decoder.packets()
            self._pass_packets_before(stamp)
        self._decoder.restart()
        self._next_packet = self._restart_packet = number
        self._ready, self._skipped, self._latest_out = {}, set(), -1

    def _pass_packets_before(self, stamp: int) -> bool:
        for packet in self._packets:
            if packet.pts == stamp:
                self._held = packet
                return True
            if packet.is_keyframe and (packet.pts or 0) > stamp:
                break
        return False

"""One open video stream: packets in, undamaged pictures out."""

import struct
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import av
from av.codec.hwaccel import HWAccel
from av.video.frame import PictureType

from ccrtools.errors import InputError, cause_of
from ccrtools.media.clock import REORDERED_FRAMES
from ccrtools.media.losses import LossFinder
from ccrtools.media.picture import Geometry, Picture
from ccrtools.media.piped import STANDARD_INPUT, PipedVideo
from ccrtools.record_shape import MOST_PIXELS
from ccrtools.threads import cores

# Playlists and other formats that refer to further files are left out, so only the named file is ever opened.
CONTAINERS = "mov,avi,matroska,mpegts,mpeg,asf,dv,flv,mxf,ogg,nut,h264,hevc,mpegvideo,m4v,yuv4mpegpipe"
MOST_THREADS = 16
HEVC_LENGTH_BYTE, HEVC_PICTURE_KINDS = 21, 32


@dataclass(frozen=True)
class Decoding:
    decoder: str = "pyav"
    card: int = 0
    """The index of the CUDA card, for nvdec."""


class Decoder:
    def __init__(self, path: str, decoding: Decoding) -> None:
        hardware = None
        if decoding.decoder == "nvdec":  # FFmpeg refuses to share a CUDA context that torch has set up
            hardware = HWAccel("cuda", str(decoding.card), options={"primary_ctx": "0"})
        self.piped = PipedVideo() if path == STANDARD_INPUT else None
        options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "file", "max_pixels": str(MOST_PIXELS)}
        try:
            self.container = av.open(self.piped or f"file:{path}", "r", options=options, hwaccel=hardware)
        except (av.FFmpegError, OSError) as error:
            cause = cause_of(error) if isinstance(error, OSError) or hardware else "not a video, or its header is lost"
            raise InputError(f"{path}: cannot be read ({cause}). Replace the file or leave it out.") from error
        streams = [s for s in self.container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
        if not streams or streams[0].codec_context is None:
            self.close()
            raise InputError(f"{path}: holds no video that can be decoded. Leave it out.")
        self.stream = streams[0]
        self.codec = self.stream.codec_context
        if self.codec.width * self.codec.height > MOST_PIXELS:
            self.close()
            raise InputError(f"{path}: its frames are over {MOST_PIXELS // 10**6} megapixels. Scale it down.")
        self.codec.options = {"max_pixels": str(MOST_PIXELS)}
        self.codec.thread_type, self.codec.thread_count = "AUTO", min(cores(), MOST_THREADS)
        self.format = self.container.format.name.split(",")[0]
        self.tick_seconds = float(self.stream.time_base or 1)
        self.usual_seconds = 1 / float(self.stream.guessed_rate or self.stream.average_rate or 25)
        self.stated_seconds = (self.container.duration or 0) / av.time_base or None
        self.intra_only = self.codec.codec.intra_only
        self.faults = 0
        self._losses = LossFinder(self.container, self.stream, self.format, self.usual_seconds)
        self.geometry = _geometry_of(self.stream)
        self._first_size = (self.codec.width, self.codec.height)
        self._keys_since_fault: set[int | None] | None = None  # None while all is well
        self._leaning: deque[Picture] = deque()  # B-frames, until the later frame that they lean on proves sound

    def close(self) -> None:
        self.container.close()

    def is_pipe_cut_off(self) -> bool:
        """Known only once all its packets have been read."""
        return self.piped is not None and self.piped.is_cut_off()

    def packets(self) -> Iterator[av.Packet]:
        """From the present position to the end, or to a fault in the container."""
        previous = None
        try:
            for packet, follows_loss in self._losses.packets():
                if follows_loss:  # which is likely to have begun inside the packet before
                    self._fault()
                elif previous is not None:
                    yield previous
                previous = packet
        except (av.FFmpegError, OSError):
            self.faults += 1
        if previous is not None:
            yield previous

    def layer_of(self, packet: av.Packet) -> int:
        """A frame's temporal layer, from 1, or 0 if it is not known. Only HEVC has several."""
        if self.codec.name != "hevc":
            return 1
        header, data, at = self.codec.extradata or b"", memoryview(packet), 0
        if len(header) > HEVC_LENGTH_BYTE and header[0] == 1:  # ISO 14496-15: each unit follows its length
            prefix = header[HEVC_LENGTH_BYTE] % 4 + 1
            while at + prefix + 2 <= len(data):
                if data[at + prefix] >> 1 < HEVC_PICTURE_KINDS:
                    return data[at + prefix + 1] % 8
                at += prefix + int.from_bytes(data[at : at + prefix])
        return 0

    def decode(self, packet: av.Packet | None) -> list[Picture]:
        """What a packet (None: the end) brings out. Frames that may lean on a damaged one are withheld."""
        if packet is not None and packet.is_keyframe and self._keys_since_fault is not None:
            self._keys_since_fault.add(packet.pts)
        try:
            frames = self.codec.decode(packet)
        except av.FFmpegError:
            self._fault()
            return []
        sound: list[Picture] = []
        for frame in frames:
            if self._is_sound(frame):
                self._leaning.append(self._picture(frame))
                sound += self._released(REORDERED_FRAMES if frame.pict_type == PictureType.B else 0)
        return sound + self._released(0) if packet is None else sound

    def _released(self, most_kept: int) -> list[Picture]:
        return [self._leaning.popleft() for _ in range(len(self._leaning) - most_kept)]

    def restart(self) -> None:
        """Forget all earlier packets; the next must be a key frame."""
        self.codec.flush_buffers()
        self._leaning.clear()
        self._keys_since_fault = None

    def _fault(self) -> None:
        self.faults += 1
        self._leaning.clear()
        self._keys_since_fault = None if self.intra_only else set()

    def _is_sound(self, frame: av.VideoFrame) -> bool:
        if frame.is_corrupt:
            self._fault()
            return False
        if frame.key_frame and self._keys_since_fault and self._keys_since_fault & {frame.pts, None}:
            self._keys_since_fault = None
        return self._keys_since_fault is None

    def _picture(self, frame: av.VideoFrame) -> Picture:
        if (frame.width, frame.height) == self._first_size:
            return Picture(frame, self.geometry)
        return Picture(frame, replace(self.geometry, pixel_aspect=float(self.codec.sample_aspect_ratio or 1)))


def _geometry_of(stream: av.VideoStream) -> Geometry:
    aspect = float(stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1)
    aspect = aspect if 1 / 8 <= aspect <= 8 else 1.0
    if not (matrix := stream.codec_context.coded_side_data.get("display_matrix")):
        return Geometry(aspect)
    a, b, _, c, d = struct.unpack_from("=5i", matrix)  # shown x = a x + c y; shown y = b x + d y
    return Geometry(aspect, True, c < 0, b < 0) if abs(b) > abs(a) else Geometry(aspect, False, a < 0, d < 0)

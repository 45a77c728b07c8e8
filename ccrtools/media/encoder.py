"""Writing MP4 that browsers and QuickTime play: H.264 in 4:2:0 with even sides, and the index at the front."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np

from ccrtools.errors import InputError, cause_of
from ccrtools.files import written_whole
from ccrtools.media.picture import Pixels

TICK = Fraction(1, 90_000)
BT709, LIMITED_RANGE = 1, 1
OPTIONS = {"preset": "veryfast", "crf": "21", "bf": "0"}  # without reordering, each packet has its frame's duration

Timed = tuple[float, float, Pixels]
"""A picture that is shown from one time to another, in seconds."""


def write_video(path: Path, frames: Iterable[Timed]) -> bool:
    """Each frame keeps its own time, counted from the first. False, and no file, if there are no frames."""
    frames = iter(frames)
    if (first := next(frames, None)) is None:
        return False
    try:
        with (
            written_whole(path) as draft,
            av.open(f"file:{draft}", "w", "mp4", container_options={"movflags": "+faststart"}) as container,
        ):
            _encode(container, first, frames)
    except av.FFmpegError as error:
        raise InputError(f"{path}: cannot be encoded ({cause_of(error)}). Check the source.") from error
    return True


def _encode(container: av.container.OutputContainer, first: Timed, rest: Iterable[Timed]) -> None:
    seconds = min(max(first[1] - first[0], 1 / 240), 1)
    rate = Fraction(1 / seconds).limit_denominator(1001)  # only a hint for the encoder
    stream = container.add_stream("libx264", rate, OPTIONS, time_base=TICK)
    assert isinstance(stream, av.VideoStream)
    codec, durations, latest = stream.codec_context, dict[int | None, int](), -1
    codec.height, codec.width = _evened(first[2]).shape[:2]
    codec.pix_fmt, codec.color_range, codec.sample_aspect_ratio = "yuv420p", LIMITED_RANGE, Fraction(1)
    codec.colorspace = codec.color_primaries = codec.color_trc = BT709

    def mux(packets: Iterable[av.Packet]) -> None:
        for packet in packets:
            packet.duration = durations.pop(packet.pts)
            container.mux(packet)

    for time, until, pixels in chain([first], rest):
        frame = av.VideoFrame.from_numpy_buffer(_evened(pixels), "rgb24").reformat(
            codec.width, codec.height, "yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG"
        )
        frame.pts = latest = max(round((time - first[0]) / TICK), latest + 1)
        frame.time_base, durations[latest] = TICK, max(round((until - time) / TICK), 1)
        mux(stream.encode(frame))
    mux(stream.encode())


def _evened(pixels: Pixels) -> Pixels:
    """An odd side gains a row or a column, so that nothing moves."""
    rows, columns = (side % 2 for side in pixels.shape[:2])
    return (
        np.pad(pixels, ((0, rows), (0, columns), (0, 0)), "edge") if rows or columns else np.ascontiguousarray(pixels)
    )

"""Semi-synthetic footage saved again as each kind that cameras make, at any length."""

import shutil
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import numpy as np
from harness import copy_packets
from PIL import Image

FIRST, FRAMES, PHOTOS = 110, 72, 6
H264 = {"preset": "veryfast", "g": "24"}
VIDEOS = {
    "720p.mp4": ("libx264", (1280, 720), "yuv420p", H264),
    "1080p.mp4": ("libx264", (1920, 1080), "yuv420p", H264),
    "4k-hevc.mp4": ("libx265", (3840, 2160), "yuv420p", {"preset": "ultrafast", "x265-params": "log-level=none"}),
    "interlaced.mts": ("libx264", (1440, 1080), "yuv420p", H264 | {"flags": "+ildct+ilme"}),
    "mjpeg.avi": ("mjpeg", (1280, 720), "yuvj422p", {"b": "20M"}),
}
KINDS = (*VIDEOS, "clips", "photos")


def save_as_photo(frame: av.VideoFrame, path: Path) -> None:
    """At 20 megapixels, with a sensor's grain, without which it would be a third of the size and quick to decode."""
    pixels = np.asarray(frame.to_image().resize((5952, 3348)), np.int16)
    pixels = pixels + np.random.default_rng(0).integers(-6, 7, (*pixels.shape[:2], 1), np.int16)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=92)


def of_kind(source: Path, kind: str, times: int) -> Path:
    """Three seconds that have animals, or a photo from each of the first shots; that many times over."""
    path = source.parents[1] / f"{times}x-{kind}"
    if not path.exists():
        draft = path.with_name(f"draft-{path.name}")
        if kind not in VIDEOS:
            draft.mkdir(exist_ok=True)
        if times > 1 or kind == "clips":
            _repeat(of_kind(source, "720p.mp4" if kind == "clips" else kind, 1), draft, times)
        else:
            with av.open(source) as reader:
                _save(reader.decode(video=0), kind, draft)
        draft.rename(path)
    return path


def _repeat(one: Path, path: Path, times: int) -> None:
    if path.is_dir():
        for number in range(times):
            for file in one.iterdir() if one.is_dir() else [one]:
                shutil.copy(file, path / f"{number}-{file.name}")
    elif path.suffix == ".mts":
        path.write_bytes(one.read_bytes() * times)
    else:
        copy_packets(one, path, repeats=times)


def _save(frames: Iterator[av.VideoFrame], kind: str, path: Path) -> None:
    if kind == "photos":
        for number, frame in enumerate(islice(frames, 50, 100 * PHOTOS, 100)):
            save_as_photo(frame, path / f"{number}.jpg")
        return
    codec, (width, height), layout, options = VIDEOS[kind]
    with av.open(path, "w") as writer:
        stream = writer.add_stream(codec, 25, options, width=width, height=height, pix_fmt=layout)
        stream.codec_context.sample_aspect_ratio = Fraction(16 * height, 9 * width)
        for number, frame in enumerate(islice(frames, FIRST, FIRST + FRAMES)):
            frame = frame.reformat(width, height, layout)
            frame.pts, frame.time_base, frame.pict_type = number, Fraction(1, 25), 0
            writer.mux(stream.encode(frame))
        writer.mux(stream.encode())

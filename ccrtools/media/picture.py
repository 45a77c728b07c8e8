"""A decoded picture, and the one route from it to any network's input."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from threading import Lock

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray

from ccrtools.records import Box, clip_box

Pixels = NDArray[np.uint8]
"""Height x width x RGB."""
Size = tuple[int, int]
"""Width, height."""

GREY_WEIGHTS = (0.299, 0.587, 0.114)
_SMOOTH = Interpolation.BILINEAR | Interpolation.FULL_CHR_H_INT | Interpolation.FULL_CHR_H_INP
_UNSCALED = _SMOOTH | Interpolation.ACCURATE_RND  # the converter's shortcut for this case is a level too dark
_BYTES_A_PIXEL = {"rgb24": 3, "gray": 1}
_BYTES_A_PIXEL |= {f"yuv{range_}{layout}p": 1 for range_ in ("", "j") for layout in (411, 420, 422, 440, 444)}
_BYTES_A_PIXEL |= {f"yuv{layout}p10le": 2 for layout in (420, 422, 444)}
_TAGGED_MATRICES = {1: "ITU709", 4: "FCC", 5: "ITU601", 6: "ITU601", 7: "SMPTE240M", 9: "BT2020", 10: "BT2020"}


@dataclass(frozen=True)
class Geometry:
    """How stored pixels become the upright, square-pixel frame: stretch, then transpose, then flip."""

    pixel_aspect: float = 1.0
    transposed: bool = False
    flip_x: bool = False
    flip_y: bool = False


@dataclass
class Picture:
    """Pixels as the decoder gave them. Only the part and the size that someone asks for are ever converted."""

    stored: av.VideoFrame
    geometry: Geometry = Geometry()
    _resized: dict[Size, Pixels] = field(default_factory=dict)

    @classmethod
    def of(cls, pixels: Pixels) -> "Picture":
        return cls(av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), "rgb24"))

    @property
    def size(self) -> Size:
        return self._stored_size((max(round(self.stored.width * self.geometry.pixel_aspect), 1), self.stored.height))

    @property
    def matrix(self) -> str:
        return matrix_of(self.stored.colorspace, self.stored.width, self.stored.height)

    @property
    def _full_range(self) -> bool:
        return self.stored.color_range == ColorRange.JPEG or self.stored.format.name.startswith(("yuvj", "rgb", "gray"))

    @property
    def in_full(self) -> "Picture":
        return self

    def _enough_for(self, size: Size, box: Box | None) -> "Picture":
        """The picture whose stored pixels give this view."""
        return self

    def _stored_size(self, size: Size) -> Size:
        return (size[1], size[0]) if self.geometry.transposed else size

    def _stored_box(self, box: Box | None) -> Box:
        """Where a box of the upright frame lies in the stored pixels; never empty, never outside."""
        width, height = self.size
        x1, y1, x2, y2 = np.divide(box or (0, 0, width, height), (width, height, width, height))
        x1, x2 = (1 - x2, 1 - x1) if self.geometry.flip_x else (x1, x2)
        y1, y2 = (1 - y2, 1 - y1) if self.geometry.flip_y else (y1, y2)
        x1, y1, x2, y2 = (y1, x1, y2, x2) if self.geometry.transposed else (x1, y1, x2, y2)
        width, height = self.stored.width, self.stored.height
        return clip_box((x1 * width, y1 * height, x2 * width, y2 * height), (width, height))

    def resized(self, size: Size, box: Box | None = None) -> Pixels:
        """The upright frame, or a box of it, scaled once from the full resolution."""
        if (enough := self._enough_for(size, box)) is not self:
            return enough.resized(size, box)
        if box is not None:
            return self._convert(size, box)
        if size not in self._resized:
            self._resized[size] = self._convert(size, None)
        return self._resized[size]

    def full(self, box: Box | None = None) -> Pixels:
        """The upright frame, or a box of it, at full resolution."""
        x1, y1, x2, y2 = clip_box(box or (0, 0, *self.size), self.size)
        return self.resized(self.size)[y1:y2, x1:x2]

    def _sliceable(self) -> av.VideoFrame:
        """The stored frame in a layout whose planes can be sliced."""
        if self.stored.format.name not in _BYTES_A_PIXEL:
            layout = self.stored.format
            planar = "rgb24" if layout.is_rgb or layout.has_palette else "yuv444p"
            return self.stored.reformat(format="yuv420p" if layout.name == "nv12" else planar)
        return self.stored

    def _convert(self, size: Size, box: Box | None) -> Pixels:
        frame = self._sliceable()
        if box is not None or self.stored.interlaced_frame:
            frame = _part(frame, self._stored_box(box), one_field=self.stored.interlaced_frame)
        width, height = self._stored_size(size)
        scaled = VideoReformatter().reformat(
            frame,
            width,
            height,
            "rgb24",
            src_colorspace=Colorspace[self.matrix],
            src_color_range=ColorRange.JPEG if self._full_range else ColorRange.MPEG,
            dst_color_range=ColorRange.JPEG,
            interpolation=_UNSCALED if (width, height) == (frame.width, frame.height) else _SMOOTH,
            threads=1,
        )
        pixels = planes_of(scaled)[0]
        pixels = pixels.transpose(1, 0, 2) if self.geometry.transposed else pixels
        return pixels[:: -1 if self.geometry.flip_y else 1, :: -1 if self.geometry.flip_x else 1]


class Reduced(Picture):
    """A photo that was decoded small. It is decoded again, in full, only for a view that would have to be enlarged."""

    def __init__(self, small: Picture, size: Size, decode_in_full: Callable[[], Picture]) -> None:
        super().__init__(small.stored)
        self._size, self._decode_in_full = size, cache(decode_in_full)
        self._lock = Lock()

    @property
    def size(self) -> Size:
        return self._size

    @property
    def in_full(self) -> Picture:
        with self._lock:
            return self._decode_in_full()

    def _enough_for(self, size: Size, box: Box | None) -> Picture:
        x1, y1, x2, y2 = self._stored_box(box)
        return self if x2 - x1 >= size[0] and y2 - y1 >= size[1] else self.in_full


View = tuple[Picture, Box | None]
"""A picture and a box in it; None is all of it."""


def matrix_of(tag: int, width: int, height: int) -> str:
    """The name of the YUV matrix. Untagged video is BT.709 if it is HD."""
    return _TAGGED_MATRICES.get(tag, "ITU709" if width >= 1280 or height > 576 else "ITU601")


def planes_of(frame: av.VideoFrame) -> list[NDArray[np.uint8]]:
    """Views of a frame's planes, each rows x columns x bytes."""
    depth = _BYTES_A_PIXEL[frame.format.name]
    return [
        np.ndarray((plane.height, plane.width, depth), np.uint8, memoryview(plane), 0, (plane.line_size, depth, 1))
        for plane in frame.planes
    ]


def _part(frame: av.VideoFrame, box: Box, one_field: bool) -> av.VideoFrame:
    """A copy of a box of the frame. One field alone is a single moment, so it shows no combing."""
    x1, y1, x2, y2 = box
    step = 2 if one_field else 1
    part = av.VideoFrame(x2 - x1, -((y1 - y2) // step), frame.format.name)
    for plane, target in zip(planes_of(frame), planes_of(part), strict=True):
        left, top = x1 * plane.shape[1] // frame.width, y1 * plane.shape[0] // frame.height // step
        plane, (rows, columns) = plane[::step], target.shape[:2]
        left, top = min(left, plane.shape[1] - columns), min(top, plane.shape[0] - rows)
        target[:] = plane[top : top + rows, left : left + columns]
    return part

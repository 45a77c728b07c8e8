"""Maps and boxes drawn on frames."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps

from ccrtools.media.picture import GREY_WEIGHTS, Pixels
from ccrtools.records import Region

Colour = tuple[int, int, int]

SMALLEST_SHOWN_SIDE = 256
LONGEST_LABEL = 60
NO_NAME: Colour = (225, 225, 225)
BOLD: list[Colour] = [
    *((235, 45, 45), (40, 110, 255), (255, 225, 30), (30, 185, 70)),
    *((255, 60, 230), (20, 225, 235), (255, 140, 10), (140, 60, 220)),
]
SPARE: list[Colour] = [
    *((175, 255, 70), (255, 165, 190), (0, 130, 135), (150, 85, 25), (165, 195, 255), (160, 15, 85)),
    *((150, 255, 200), (150, 150, 0), (70, 70, 170), (255, 210, 150), (205, 140, 255), (20, 110, 40)),
]


def overlay(pixels: Pixels, heat: NDArray[np.floating]) -> Pixels:
    """A map, valued 0 to 1 and of any size, in colour over a dimmed picture."""
    fine = cv2.resize(heat.astype(np.float32), pixels.shape[1::-1], interpolation=cv2.INTER_LINEAR)
    colours = cv2.applyColorMap((fine.clip(0, 1) * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    return np.asarray(
        cv2.addWeighted(np.ascontiguousarray(pixels), 0.4, np.ascontiguousarray(colours), 0.7, 0), np.uint8
    )


def beside_its_map(pixels: Pixels, attention: NDArray[np.floating]) -> Pixels:
    """A crop, enlarged if small, and its overlay. The scale ignores the hottest cells, which would hide the rest."""
    scale = max(SMALLEST_SHOWN_SIDE / max(pixels.shape[:2]), 1)
    shown = np.asarray(
        cv2.resize(np.ascontiguousarray(pixels), None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC), np.uint8
    )
    return np.hstack(
        [shown, overlay(shown, attention / max(np.quantile(attention, 0.995), attention.max() / 20, 1e-30))]
    )


def side_by_side(pictures: Sequence[Pixels], captions: Sequence[str]) -> Pixels:
    side, font = SMALLEST_SHOWN_SIDE, _font(14)
    panels = []
    for pixels, caption in zip(pictures, captions, strict=True):
        panel = Image.new("RGB", (side + 4, side + 24))
        panel.paste(ImageOps.pad(Image.fromarray(np.ascontiguousarray(pixels)), (side, side)), (2, 0))
        ImageDraw.Draw(panel).text((4, side + 3), " ".join(caption.split()), "white", font)
        panels.append(np.asarray(panel))
    return np.hstack(panels)


def annotated(pixels: Pixels, locations: Mapping[str, Region], known: Iterable[str] = ()) -> Pixels:
    """Each individual's box, point and name. `known` is as for `colours_of`."""
    sheet, colours = Sheet(pixels), colours_of([*known, *locations])
    for name, location in locations.items():
        sheet.box(location["box"], colours[name], name)
        sheet.point(location["point"], colours[name])
    return sheet.pixels


class Sheet:
    """A picture to draw on, with lines and letters in proportion to it."""

    def __init__(self, pixels: Pixels) -> None:
        self._image = Image.fromarray(np.ascontiguousarray(pixels))
        self._pen, side = ImageDraw.Draw(self._image), min(self._image.size)
        self._width, self._size = max(side // 300, 2), max(side // 30, 12)

    @property
    def pixels(self) -> Pixels:
        return np.asarray(self._image)

    def box(self, box: Sequence[float], colour: Colour, label: str) -> None:
        left, top, right, bottom = box
        self._pen.rectangle((left, top, max(right - 1, left), max(bottom - 1, top)), outline=colour, width=self._width)
        if label:
            tag = _tag(label, colour, self._size)
            self._paste(tag, left, top - tag.height)

    def point(self, point: Sequence[float], colour: Colour) -> None:
        self._pen.circle(point, 1.5 * self._width, fill=colour, outline="black")

    def trail(self, points: Sequence[tuple[float, float]], colour: Colour) -> None:
        self._pen.line(points, colour, self._width, joint="curve")

    def caption(self, words: Iterable[tuple[str, Colour]]) -> None:
        """Along the bottom edge, going on above it if there are too many."""
        left, row = 0, 1
        for text, colour in words:
            tag = _tag(text, colour, self._size)
            if left and left + tag.width > self._image.width:
                left, row = 0, row + 1
            self._paste(tag, left, self._image.height - row * tag.height)
            left += tag.width + self._width

    def _paste(self, tag: Image.Image, left: float, top: float) -> None:
        self._image.paste(tag, (round(max(min(left, self._image.width - tag.width), 0)), round(max(top, 0))))


def colours_of(names: Iterable[str]) -> dict[str, Colour]:
    """A name picks its own colour, or the next free one. Put the model's names first, and every picture agrees."""
    colours: dict[str, Colour] = {}
    for name in dict.fromkeys(names):
        first, used = zlib.crc32(name.encode()), set(colours.values())
        choices = [set_[(first + step) % len(set_)] for set_ in (BOLD, SPARE) for step in range(len(set_))]
        colours[name] = next((colour for colour in choices if colour not in used), choices[first % len(choices)])
    return colours


@lru_cache(512)
def _tag(text: str, colour: Colour, size: int) -> Image.Image:
    font, label, margin = _font(size), " ".join(text.split())[:LONGEST_LABEL], size // 4
    tag = Image.new("RGB", (round(font.getlength(label)) + 2 * margin, round(size * 1.3)), colour)
    ink = "black" if np.dot(colour, GREY_WEIGHTS) > 120 else "white"
    ImageDraw.Draw(tag).text((margin, tag.height / 2), label, ink, font, anchor="lm")
    return tag


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """matplotlib's, because Pillow's own lacks accented letters."""
    spec = find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans-Bold.ttf", size)

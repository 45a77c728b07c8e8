"""Maps and boxes drawn on frames."""

import colorsys
import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps

from ccrtools.media.picture import Pixels
from ccrtools.records import Region

SMALLEST_SHOWN_SIDE = 256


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


def annotated(pixels: Pixels, locations: Mapping[str, Region]) -> Pixels:
    """Each individual's box, point and name."""
    image = Image.fromarray(np.ascontiguousarray(pixels))
    pen, width = ImageDraw.Draw(image), max(image.height // 300, 2)
    font = _font(max(image.height // 30, 12))
    for name, location in locations.items():
        colour, (left, top, right, bottom) = colour_of(name), location["box"]
        pen.rectangle((left, top, right - 1, bottom - 1), outline=colour, width=width)
        pen.circle(location["point"], 1.5 * width, fill=colour, outline="black")
        label = " ".join(name.split())
        corner = (max(min(left, image.width - font.getlength(label)), 0), max(top - width, font.size * 1.2))
        pen.text(corner, label, colour, font, anchor="ld", stroke_width=max(width // 2, 2), stroke_fill="black")
    return np.asarray(image)


def colour_of(name: str) -> tuple[int, int, int]:
    """The same for an individual in every picture."""
    red, green, blue = colorsys.hsv_to_rgb(zlib.crc32(name.encode()) / 2**32, 0.65, 255)
    return int(red), int(green), int(blue)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """matplotlib's, because Pillow's own lacks accented letters."""
    spec = find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans-Bold.ttf", size)

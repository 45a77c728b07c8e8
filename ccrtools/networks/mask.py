"""Blanking a burned-in banner, whose date, temperature and camera name would tell a network who is likely there."""

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ccrtools.errors import SetupError

if TYPE_CHECKING:
    from ccrtools.media.picture import Pixels

Mask = list[list[float]]
"""Boxes, in shares of the upright frame."""

GREY = 118
EDGES = {"top": (1, False), "bottom": (1, True), "left": (0, False), "right": (0, True)}
AMOUNT = r"\s*(\d{1,6}(?:\.\d+)?)\s*(%|px)?\s*"
MOST_SHARE = 0.5


def blanked(pixels: "Pixels", mask: Mask, size: tuple[int, int], box: Sequence[float] | None = None) -> "Pixels":
    """Of pixels that show a box of a frame of this size, or all of it.

    A pixel more goes on each side, since scaling smears the banner that far.
    """
    x1, y1, x2, y2 = box if box is not None else (0, 0, *size)
    pixels = pixels.copy() if mask else pixels
    for left, top, right, bottom in mask:
        rows = _span(top * size[1], bottom * size[1], y1, y2, pixels.shape[0])
        pixels[rows, _span(left * size[0], right * size[0], x1, x2, pixels.shape[1])] = GREY
    return pixels


def _span(first: float, last: float, shown_first: float, shown_last: float, pixels: int) -> slice:
    if last <= shown_first or first >= shown_last:
        return slice(0, 0)
    scale = pixels / (shown_last - shown_first)
    reach = math.ceil(scale)
    start, end = ((edge - shown_first) * scale for edge in (first, last))
    return slice(max(math.floor(start) - reach, 0), math.ceil(end) + reach)


def mask_in(texts: Sequence[str], sizes: set[tuple[int, int]]) -> Mask:
    """From bottom:8%, top:40 or x1,y1,x2,y2. `sizes` are those of the footage, for amounts in pixels."""
    mask = [_box_in(text, sizes) for text in texts]
    if sum((x2 - x1) * (y2 - y1) for x1, y1, x2, y2 in mask) > MOST_SHARE:
        raise SetupError("--mask would blank over half of the picture. Give the banner, not the part to keep.")
    return mask


def _box_in(text: str, sizes: set[tuple[int, int]]) -> list[float]:
    def share(amount: str, unit: str | None, axis: int, is_share: bool) -> float:
        if unit == "%" or (is_share and not unit):
            return float(amount) / (100 if unit else 1)
        if len(sizes) != 1:
            raise SetupError(f"--mask {text}: the footage has several sizes, so pixels are unclear. Give it in %.")
        return float(amount) / min(sizes)[axis]

    box = [0.0] * 4
    if edge := re.fullmatch(rf"\s*({'|'.join(EDGES)})\s*[:= ]{AMOUNT}", text.casefold()):
        (axis, is_far), box = EDGES[edge[1]], [0.0, 0.0, 1.0, 1.0]
        depth = share(edge[2], edge[3], axis, float(edge[2]) < 1)
        box[axis + 2 * (not is_far)] = 1 - depth if is_far else depth
    elif corners := re.fullmatch(",".join([AMOUNT] * 4), text.casefold()):
        amounts, units = corners.groups()[::2], corners.groups()[1::2]
        box = [share(amounts[at], units[at], at % 2, max(map(float, amounts)) <= 1) for at in range(4)]
    if not (0 <= box[0] < box[2] <= 1 and 0 <= box[1] < box[3] <= 1):
        raise SetupError(f"--mask {text}: not a part of the picture. Give bottom:8%, top:40 or x1,y1,x2,y2.")
    return [round(corner, 6) for corner in box]

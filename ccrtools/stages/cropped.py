"""Whether photos are already cropped. In those, a detector finds nothing or, worse, a scrap of fur."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import torch

from ccrtools.arrays import spread
from ccrtools.errors import InputError
from ccrtools.media.picture import Picture
from ccrtools.media.stills import read_still
from ccrtools.networks.cards import SIDE_STEP
from ccrtools.stages.detect import Finder
from ccrtools.stages.frame import Frame
from ccrtools.stages.overlap import overlaps
from ccrtools.stages.track import WEAK_SCORE

PHOTOS_TRIED = 15
LEAST_OVERLAP = 0.6


@torch.no_grad()
def are_cropped(photos: Sequence[str], finder: Finder) -> bool:
    """Whether most, shrunk to the detector's usual box, are more surely an animal than anything in them."""
    verdicts = []
    for photo in spread(photos, PHOTOS_TRIED):
        with suppress(InputError):  # it is reported when its turn comes
            verdicts.append(_is_one_box(read_still(photo), finder))
    return sum(verdicts) > len(verdicts) / 2


def _is_one_box(picture: Picture, finder: Finder) -> bool:
    scale = finder.card.usual_box / np.sqrt(np.prod(picture.size))
    width, height = np.ceil(np.multiply(picture.size, scale)).astype(int).tolist()
    side = (math.ceil(max(2 * finder.card.usual_box, width, height) / SIDE_STEP) + 2) * SIDE_STEP
    x, y, small = (side - width) // 2, (side - height) // 2, picture.resized((width, height))
    border = np.median(np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]]), 0)
    canvas = np.full((side, side, 3), border, np.uint8)
    canvas[y : y + height, x : x + width] = small
    as_it_is = finder.whole(Frame(dict(zip(("width", "height"), picture.size, strict=True)), picture))
    inside, shrunk = finder.found_in(
        [as_it_is, (Frame({"width": side, "height": side}, Picture.of(canvas)), None, (side, side))]
    )
    is_whole = overlaps(shrunk[:, :4], np.array([[x, y, x + width, y + height]], float))[:, 0] >= LEAST_OVERLAP
    return bool(shrunk[is_whole, 4].max(initial=0) > inside[:, 4].max(initial=WEAK_SCORE))

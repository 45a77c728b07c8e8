"""Those of Tri-AI's checks on a face (Guo et al. 2020, S3) that can be measured without knowing the species."""

from collections.abc import Iterable, Iterator

import numpy as np
from skimage.measure import blur_effect

from ccrtools.records import Box, regions_of
from ccrtools.stages.frame import Frame, box_of

LEAST_SIDE = 50
MOST_BLUR = 0.6  # passes 99% of ordinary photos of chimpanzees and lions
SHADOW_LEVEL, LIT_SHARE = 50, 0.05  # a black face in good light still has highlights
GLARE_LEVEL, MOST_GLARE = 245, 0.25
EDGE_SHARE = 0.02


def checked_faces(frames: Iterable[Frame], only_usable: bool) -> Iterator[Frame]:
    for frame in frames:
        for region in regions_of(frame.record, "face"):
            region["flaws"] = flaws_of(frame, box_of(region))
        if only_usable:
            frame.record["regions"] = [region for region in frame.record["regions"] if not region.get("flaws")]
        yield frame


def flaws_of(frame: Frame, box: Box) -> list[str]:
    """Blur is judged at the least usable size, so that a large soft face is not held to more than a small one."""
    x1, y1, x2, y2 = box
    (width, height), side = frame.whole.size, min(x2 - x1, y2 - y1)
    pixels = frame.whole.resized((LEAST_SIDE, LEAST_SIDE), box)
    checks = {
        "small": side < LEAST_SIDE,
        "blur": side >= LEAST_SIDE and not blur_effect(pixels, h_size=7, channel_axis=2) <= MOST_BLUR,
        "shadow": np.mean(pixels.max(2) > SHADOW_LEVEL) < LIT_SHARE,
        "glare": np.mean(pixels.min(2) > GLARE_LEVEL) > MOST_GLARE,
        "edge": min(x1, y1, width - x2, height - y2) <= EDGE_SHARE * side,
    }
    return [flaw for flaw, is_present in checks.items() if is_present]

"""The detector presets, and the network that one asks for on given boxes."""

from dataclasses import dataclass

import numpy as np

from ccrtools.errors import SetupError
from ccrtools.networks.backbones import RESNET18, VGG16, has_pyramid
from ccrtools.networks.cards import SIDE_STEP, DetectorCard
from ccrtools.training.boxed import Floats

SMALL_BOX_PIXELS = 36  # frames are looked at large enough for nine boxes in ten to have this side
LEAST_SIDE, MOST_SIDE = 256, 768


@dataclass(frozen=True)
class DetectorPreset:
    backbone: str
    side: int | None
    """None suits it to the boxes."""
    strides: list[int]
    anchors: list[list[float]]
    channels: int
    hidden: int = 0
    proposals: int = 0
    pictures: int = 8_000
    """How many it is trained on, unless epochs are given."""
    batch: int = 8
    rate: float = 2e-4
    head_rate: float = 1e-3
    window: int | None = 320
    """The side of the part of a frame that is trained on at once, if the boxes fit; None is all of it."""


_SSD_ANCHORS: list[list[float]] = [[21, 31], [45, 67], [99, 123], [153, 178], [207, 232], [261, 287]]
PRESETS = {
    ("best", "faster-rcnn"): DetectorPreset(RESNET18, None, [8, 16, 32], [[24, 36], [56, 84], [128, 200]], 96, 256, 48),
    ("best", "ssd300"): DetectorPreset(RESNET18, 300, [8, 16, 32], _SSD_ANCHORS, 256, window=None),
    ("paper", "faster-rcnn"): DetectorPreset(
        VGG16, 768, [16], [[128, 256, 512]], 512, 4096, 300, 80_000, 2, 2e-5, 1e-4, None
    ),
    ("paper", "ssd300"): DetectorPreset(
        VGG16, 300, [8, 16, 32], _SSD_ANCHORS, 512, 0, 0, 95_000 * 64, 64, 1e-4, 1e-4, None
    ),
}


def planned_detector(
    kind: str, arch: str, preset: DetectorPreset, backbone: str, side: int | None, shares: Floats
) -> DetectorCard:
    if not has_pyramid(backbone, tuple(preset.strides)):
        raise SetupError(f"--backbone {backbone} gives no maps at several scales. Try a convolutional one: {RESNET18}.")
    anchors = preset.anchors
    if arch == "ssd300" and side:
        anchors = [[anchor * side / 300 for anchor in own] for own in anchors]
    if not (side := side or preset.side):
        suited = np.clip(SMALL_BOX_PIXELS / np.quantile(shares, 0.1), LEAST_SIDE, MOST_SIDE)
        side = round(suited / SIDE_STEP) * SIDE_STEP
    return DetectorCard(
        kind, arch, backbone, side, preset.strides, anchors, preset.channels, preset.hidden, preset.proposals
    )

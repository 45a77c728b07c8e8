"""The detector presets, and the network that one asks for on given boxes."""

from dataclasses import dataclass, replace

import numpy as np

from ccrtools.arrays import Floats
from ccrtools.errors import SetupError
from ccrtools.networks.backbones import RESNET18, VGG16, has_pyramid
from ccrtools.networks.cards import SIDE_STEP, DetectorCard

SMALL_BOX_PIXELS = 36  # frames are looked at large enough for nine boxes in ten to have this side
LEAST_SIDE, MOST_SIDE = 256, 768


@dataclass(frozen=True)
class DetectorPreset:
    card: DetectorCard
    """Of no kind yet. A side of 0 is suited to the boxes."""
    pictures: int = 8_000
    """How many it is trained on, unless epochs are given."""
    batch: int = 8
    rate: float = 2e-4
    head_rate: float = 1e-3
    window: int | None = 320
    """The side of the part of a frame that is trained on at once, if the boxes fit; None is all of it."""


_SSD_ANCHORS: list[list[float]] = [[21, 31], [45, 67], [99, 123], [153, 178], [207, 232], [261, 287]]
_BEST_ANCHORS: list[list[float]] = [[24, 36], [56, 84], [128, 200]]
PRESETS = {
    ("best", "faster-rcnn"): DetectorPreset(
        DetectorCard("", "faster-rcnn", RESNET18, 0, [8, 16, 32], _BEST_ANCHORS, 96, hidden=256, proposals=48)
    ),
    ("best", "ssd300"): DetectorPreset(
        DetectorCard("", "ssd300", RESNET18, 300, [8, 16, 32], _SSD_ANCHORS, 256), window=None
    ),
    ("paper", "faster-rcnn"): DetectorPreset(
        DetectorCard("", "faster-rcnn", VGG16, 768, [16], [[128, 256, 512]], 512, hidden=4096, proposals=300),
        pictures=80_000,
        batch=2,
        rate=2e-5,
        head_rate=1e-4,
        window=None,
    ),
    ("paper", "ssd300"): DetectorPreset(
        DetectorCard("", "ssd300", VGG16, 300, [8, 16, 32], _SSD_ANCHORS, 512),
        pictures=95_000 * 64,
        batch=64,
        rate=1e-4,
        head_rate=1e-4,
        window=None,
    ),
}


def planned_detector(
    kind: str, preset: DetectorPreset, backbone: str, side: int | None, shares: Floats
) -> DetectorCard:
    card = replace(preset.card, kind=kind, backbone=backbone)
    if not has_pyramid(backbone, tuple(card.strides)):
        raise SetupError(f"--backbone {backbone} gives no maps at several scales. Try a convolutional one: {RESNET18}.")
    if card.arch == "ssd300" and side:
        card = replace(card, anchors=[[anchor * side / card.side for anchor in own] for own in card.anchors])
    if not (side := side or card.side):
        suited = np.clip(SMALL_BOX_PIXELS / np.quantile(shares, 0.1), LEAST_SIDE, MOST_SIDE)
        side = round(suited / SIDE_STEP) * SIDE_STEP
    return replace(card, side=side)

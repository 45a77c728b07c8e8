"""The Tri-attention network (Guo et al. 2020, S1 (2) and (3)): three channels, joined for one softmax."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, max_pool2d
from torchvision.models import alexnet
from torchvision.ops import Conv2dNormActivation, roi_align

from ccrtools.networks.areas import candidate_areas
from ccrtools.networks.backbones import Backbone

AREA_SIDE = 64
STEM_LAYERS, OBJECT_LAYERS = 10, 26  # of VGG16: to its second pooling, and to its eleventh convolution
STEM_WIDTH, VGG_WIDTH = 128, 512
PARTIAL_WIDTHS = (64, 128, 256)
SIGNIFICANT_WIDTHS = (1024, 512, 128)


class TriAttention(nn.Module):
    """VGG16's first two blocks are not trained, so the channels can share them."""

    def __init__(self, backbone: str, names: int, channels: Sequence[str]) -> None:
        super().__init__()
        self.backbone = Backbone(backbone)
        self.backbone.body.pre_logits = self.backbone.body.head = nn.Identity()
        self.object = nn.Conv2d(VGG_WIDTH, names, 3, padding=1) if "object" in channels else None
        if self.object:  # these are pretrained, so they belong to the backbone and learn at its rate
            self.backbone.object_layers = copy.deepcopy(self.vgg[STEM_LAYERS:OBJECT_LAYERS])
        self.partial = _partial_level() if "partial" in channels else None
        self.significant = _significant_layers() if "significant" in channels else None
        self.selector = Selector(names) if "significant" in channels else None
        widths = {"object": names, "partial": PARTIAL_WIDTHS[-1], "significant": SIGNIFICANT_WIDTHS[-1]}
        self.widths = [width for channel, width in widths.items() if channel in channels]
        self.width = sum(self.widths)
        self.head = nn.Linear(self.width, names)

    @property
    def vgg(self) -> nn.Sequential:
        return self.backbone.body.features

    @property
    def object_layers(self) -> nn.Module:
        """With the stem, eleven convolutions and four poolings. `object` is the twelfth, with a map for each name."""
        return self.backbone.get_submodule("object_layers")

    def prepare_to_learn(self) -> None:
        """Once the backbone has its weights."""
        self.vgg[:STEM_LAYERS].requires_grad_(False)
        if self.object:
            self.object_layers.load_state_dict(self.vgg[STEM_LAYERS:OBJECT_LAYERS].state_dict())

    def forward(self, pixels: Tensor, areas: Tensor | None = None) -> Tensor:
        """`areas` are the pixels of the key areas, where they have been chosen already."""
        return self.pooled_of(
            self.backbone.normalised(pixels), None if areas is None else self.backbone.normalised(areas)
        )

    def pooled_of(self, inputs: Tensor, areas: Tensor | None = None) -> Tensor:
        parts: list[Tensor] = []
        if self.object or self.partial:
            stem = self.vgg[:STEM_LAYERS](inputs).float()
            parts += [self.object(self.object_layers(stem)).mean((2, 3))] if self.object else []
            parts += [self.partial(stem).mean((2, 3))] if self.partial else []
        if self.significant:
            areas = cut_out(inputs, self.key_boxes(inputs)[:, None]) if areas is None else areas
            parts.append(self.significant(self.vgg(areas.to(inputs.dtype)).float().flatten(1)))
        return torch.cat([part.float() for part in parts], 1)

    @torch.no_grad()
    def key_boxes(self, inputs: Tensor, candidates: Tensor | None = None) -> Tensor:
        """Of each picture's candidate areas, the one from which the selector is surest of some name."""
        assert self.selector is not None
        if candidates is None:
            pixels = (inputs.float() / self.backbone.scale + self.backbone.mean).round().clamp(0, 255).byte()
            found = [candidate_areas(one) for one in pixels.permute(0, 2, 3, 1).cpu().numpy()]
            candidates = torch.from_numpy(np.stack(found)).to(inputs.device)
        sureness = self.selector(cut_out(inputs.detach(), candidates)).softmax(1).amax(1)
        return candidates[torch.arange(len(inputs)), sureness.view(len(inputs), -1).argmax(1)]


def cut_out(inputs: Tensor, boxes: Tensor) -> Tensor:
    """`boxes` is pictures x boxes x 4, as shares of the picture."""
    return roi_align(inputs.float(), list(boxes * inputs.shape[3]), AREA_SIDE, sampling_ratio=1, aligned=True)


class Selector(nn.Module):
    """AlexNet, on a small input; with batch norm, since it must learn from few photos and no pretrained weights."""

    def __init__(self, names: int) -> None:
        super().__init__()
        with torch.device("meta"):
            layers = list(alexnet().features)
        self.layers = nn.Sequential()
        for layer in layers:
            if isinstance(layer, nn.Conv2d):
                shape = layer.in_channels, layer.out_channels, layer.kernel_size, layer.stride, layer.padding
                self.layers.append(Conv2dNormActivation(*shape))
            elif isinstance(layer, nn.MaxPool2d):
                self.layers.append(layer)
        self.layers.extend([nn.Flatten(), *_fully_connected(256, (512, 512)), nn.Linear(512, names)])

    def forward(self, areas: Tensor) -> Tensor:
        return self.layers(areas).float()


class _Attention(nn.Module):
    """H = T x M: a trunk of three convolutions times a mask from 0 to 1; the input is added, as in a residual block."""

    def __init__(self, before: int, width: int) -> None:
        super().__init__()
        self.entry = Conv2dNormActivation(before, width, 1)
        self.trunk = nn.Sequential(*(Conv2dNormActivation(width, width, 3) for _ in range(3)))
        self.mask = nn.Sequential(Conv2dNormActivation(width, width, 3), nn.Conv2d(width, width, 1))

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.entry(maps)
        mask = interpolate(self.mask(max_pool2d(maps, 2)), maps.shape[2:], mode="bilinear").sigmoid()
        return max_pool2d(maps + self.trunk(maps) * mask, 2)


def _partial_level() -> nn.Sequential:
    return nn.Sequential(*map(_Attention, (STEM_WIDTH, *PARTIAL_WIDTHS), PARTIAL_WIDTHS))


def _significant_layers() -> nn.Sequential:
    return nn.Sequential(*_fully_connected(VGG_WIDTH * (AREA_SIDE // 32) ** 2, SIGNIFICANT_WIDTHS))


def _fully_connected(before: int, widths: Sequence[int]) -> list[nn.Module]:
    pairs = zip((before, *widths), widths, strict=False)
    return [layer for pair in pairs for layer in (nn.Linear(*pair), nn.ReLU())]

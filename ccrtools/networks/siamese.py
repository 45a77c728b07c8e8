"""A Siamese region-proposal network (Li et al. 2018): where, in a larger picture, is the animal of a small one?"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d
from torchvision.ops import Conv2dNormActivation

from ccrtools.networks.backbones import Backbone

STRIDE = 8
TEMPLATE_SIDE, SEARCH_SIDE = 64, 128
KERNEL_CELLS = 6
CELLS = SEARCH_SIDE // STRIDE - KERNEL_CELLS + 1
SHAPES = (1 / 3, 1 / 2, 1, 2, 3)
CHANNELS = 96


class Siamese(nn.Module):
    anchors: Tensor
    """Rows of centre x and y, from the middle of the search picture, and width and height."""

    def __init__(self, backbone: str) -> None:
        super().__init__()
        self.backbone = Backbone(backbone, (STRIDE,))
        self.for_template, self.for_search = (
            Conv2dNormActivation(self.backbone.channels[0], CHANNELS, 3) for _ in range(2)
        )
        self.head = nn.Sequential(nn.BatchNorm2d(CHANNELS), Conv2dNormActivation(CHANNELS, CHANNELS, 3))
        self.outputs = nn.Conv2d(CHANNELS, 5 * len(SHAPES), 1)
        nn.init.zeros_(self.outputs.weight)
        places, side = [(cell - (CELLS - 1) / 2) * STRIDE for cell in range(CELLS)], TEMPLATE_SIDE / 2
        anchors = [(x, y, side * math.sqrt(s), side / math.sqrt(s)) for s in SHAPES for y in places for x in places]
        self.register_buffer("anchors", torch.tensor(anchors))

    def forward(self, search: Tensor, templates: Tensor | None = None) -> Tensor:
        """N x anchors x 5: the logit that the animal is at an anchor, and the offsets of its box from it."""
        return self.proposals(search, self.kernels(search if templates is None else templates))

    def kernels(self, templates: Tensor) -> Tensor:
        maps = self.for_template(self.backbone(templates)[0].float())
        first = (maps.shape[2] - KERNEL_CELLS) // 2
        return maps[:, :, first : first + KERNEL_CELLS, first : first + KERNEL_CELLS]

    def proposals(self, search: Tensor, kernels: Tensor) -> Tensor:
        maps = self.for_search(self.backbone(search)[0].float())
        with torch.autocast(search.device.type, enabled=False):
            each = kernels.float().reshape(-1, 1, KERNEL_CELLS, KERNEL_CELLS)
            likeness = conv2d(maps.float().flatten(0, 1)[None], each, groups=len(each))
            outputs = self.outputs(self.head(likeness.reshape(len(search), CHANNELS, CELLS, CELLS)))
        return outputs.reshape(len(search), 5, -1).transpose(1, 2)

    def boxes_of(self, offsets: Tensor) -> Tensor:
        centres, sides = self.anchors[:, :2], self.anchors[:, 2:]
        return torch.cat([centres + offsets[..., :2] * sides, offsets[..., 2:].clamp(max=3).exp() * sides], -1)

    def offsets_to(self, boxes: Tensor) -> Tensor:
        centres, sides = self.anchors[:, :2], self.anchors[:, 2:]
        return torch.cat([(boxes[:, None, :2] - centres) / sides, (boxes[:, None, 2:] / sides).log()], -1)


def context_side(width: float, height: float) -> float:
    """The side of the square round a box that becomes its template."""
    margin = (width + height) / 2
    return math.sqrt((width + margin) * (height + margin))

"""Convolutions that multiply in 8 bits, on an x86 processor. They take and give float32.

Each picture gets a scale of its own as it passes. So nothing is calibrated or stored, nothing is clipped however
unusual the footage, and a result does not depend on what shares its batch.
"""

from functools import cache

import torch
from torch import Tensor, nn

from ccrtools.networks.backbones import Backbone

MEASURED = "resnet18"
"""Other architectures may feed their convolutions negative numbers, or lose accuracy, as DINOv2 does."""
ROUNDER = 1.5 * 2**23
"""Added to a float32, it leaves the nearest whole number in the last bits: thrice as quick as a cast to uint8."""
TOP_WEIGHT = 62
"""Without VNNI instructions, two products are summed in 16 bits. Rounding may add one, and 65 would overflow."""
LEAST_RANGE = 1e-12
AS_FLOATS: tuple[object, ...] = (1.0, 0, torch.float32, "none", [], "")


def in_eight_bits(backbone: Backbone) -> None:
    """Changes it in place. The first layer, which sees the pixels, stays exact."""
    if backbone.body.pretrained_cfg.get("architecture") == MEASURED:
        for path, layer in list(backbone.named_modules()):
            if type(layer) is nn.Conv2d and layer.in_channels > 3:
                backbone.set_submodule(path, _Convolution(layer))


@cache
@torch.no_grad()
def has_eight_bits() -> bool:
    """Tried on the largest products, since an overflow would be silent, and these operators are not in every torch."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    with torch.random.fork_rng([]):
        layer = nn.Conv2d(64, 64, 1, bias=False)
    nn.init.ones_(layer.weight)
    try:
        return _Convolution(layer)(torch.ones(1, 64, 8, 8)).allclose(torch.tensor(64.0), rtol=1e-3)
    except (RuntimeError, AttributeError):
        return False


class _Convolution(nn.Module):
    """For inputs that are never negative."""

    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        weights = layer.weight.flatten(1)
        self.steps = weights.abs().amax(1).clamp(min=LEAST_RANGE) / TOP_WEIGHT
        # Neighbouring cells are alike, so a rounding error that is passed on to the next weight cancels.
        levels = (weights / self.steps[:, None]).cumsum(1).round().diff(prepend=torch.zeros(len(weights), 1))
        levels = levels.to(torch.int8).reshape(layer.weight.shape)
        self.zeros = torch.zeros(len(weights), dtype=torch.int64)
        self.bias = torch.zeros(len(weights)) if layer.bias is None else layer.bias.data
        self.geometry = layer.stride, layer.padding, layer.dilation, layer.groups
        self.packed = torch.ops.onednn.qconv_prepack(levels, self.steps, 1.0, 0, *self.geometry, None)

    def forward(self, maps: Tensor) -> Tensor:
        step = maps.permute(0, 2, 3, 1).flatten(1).amax(1).clamp(min=LEAST_RANGE).view(-1, 1, 1, 1) / 255
        levels = (maps * step.reciprocal()).add_(ROUNDER).view(torch.int32).to(torch.uint8)
        sums = torch.ops.onednn.qconv2d_pointwise(
            levels, 1.0, 0, self.packed, self.steps, self.zeros, None, *self.geometry, *AS_FLOATS
        )
        return torch.addcmul(self.bias.view(-1, 1, 1), sums, step, out=sums)

"""Networks that describe a face or a body by a vector."""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from ccrtools.networks.backbones import Backbone

TAPS = 6


class Embedder(nn.Module):
    """A convolutional network's last map, averaged; or a transformer's tokens at six depths, summed up.

    A transformer's last layer says what a thing is. The colours and textures that tell individuals apart are lower.
    """

    def __init__(self, backbone: str, names: int = 0) -> None:
        super().__init__()
        self.backbone = Backbone(backbone)
        self._taps: list[int] = []
        if self.backbone.is_transformer:
            depth = len(self.backbone.body.blocks)
            self._taps = sorted({max(round(depth * tap / TAPS), 1) - 1 for tap in range(1, TAPS + 1)})
        self.width = self.backbone.channels[0] * (3 * len(self._taps) or 1)
        self.head = nn.Linear(self.width, names) if names else None

    def prepare_to_learn(self) -> None:
        """Once the backbone has its weights."""
        if self._taps:
            self.backbone.body.requires_grad_(False).blocks[len(self.backbone.body.blocks) // 3 :].requires_grad_()
        else:
            self.backbone.freeze_early_layers()

    def forward(self, pixels: Tensor) -> Tensor:
        return self.pooled_of(self.backbone.normalised(pixels))

    def pooled_of(self, inputs: Tensor) -> Tensor:
        if not self._taps:
            return self.backbone.maps_of(inputs)[0].float().mean((2, 3))
        return self.summary_of(self.tokens_of(inputs))

    def tokens_of(self, inputs: Tensor) -> list[tuple[Tensor, Tensor]]:
        """At each depth, the map of patches and the class token, where there is one."""
        body = self.backbone.body
        taps = body.forward_intermediates(inputs, self._taps, return_prefix_tokens=True, intermediates_only=True)
        pairs = taps if body.num_prefix_tokens else [(patches, patches.mean((2, 3))[:, None]) for patches in taps]
        return [(_normed(patches.permute(0, 2, 3, 1)), _normed(prefix[:, 0])) for patches, prefix in pairs]

    @staticmethod
    def summary_of(tokens: list[tuple[Tensor, Tensor]]) -> Tensor:
        parts = []
        for patches, whole in tokens:
            mean = patches.mean((1, 2))
            parts += [whole, mean, ((patches - mean[:, None, None]).square().mean((1, 2)) + 1e-6).sqrt()]
        return torch.cat(parts, 1)


def _normed(tokens: Tensor) -> Tensor:
    return layer_norm(tokens.float(), tokens.shape[-1:])

"""Building a network from stored weights, without first filling it with random ones."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


def restored[N: nn.Module](build: Callable[[], N], weights: dict[str, Tensor]) -> N:
    """The network as it was trained, in float32 on the processor."""
    with torch.device("meta"):
        network = build()
    if any(buffer.is_meta and name not in weights for name, buffer in network.named_buffers()):
        network = build()  # it has tables that are computed, not stored
    network.load_state_dict({key: weight.clone() for key, weight in weights.items()}, assign=True)
    return network.eval()

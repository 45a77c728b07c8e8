"""The ceiling of a command that runs or trains a network: its backbone alone, on pictures that are already in place."""

import time
from functools import cache

import torch

from ccrtools.networks.backbones import Backbone
from ccrtools.networks.runtime import Runtime
from ccrtools.threads import cores
from ccrtools.training.whose import Features

SECONDS, BATCH = 3, 16


@cache
def seconds_a_picture(
    name: str, size: tuple[int, int], strides: tuple[int, ...] = (), learns: str = "", bears_eight_bits: bool = False
) -> float:
    """`learns` is all, or late for a backbone whose early layers are frozen."""
    runtime, network = Runtime.choose(bears_eight_bits=bears_eight_bits), Features(Backbone(name, strides))
    batch = max(BATCH, runtime.batch) if learns else runtime.batch
    pixels = torch.rand(batch, size[1], size[0], 3, device=runtime.device).permute(0, 3, 1, 2)
    if learns == "late":
        network.backbone.freeze_early_layers()
    network = network.to(runtime.device, memory_format=torch.channels_last) if learns else runtime.ready(network, size)

    def learnt() -> int:
        torch.set_num_threads(cores())
        with torch.autocast(runtime.device.type, runtime.dtype, enabled=runtime.dtype != torch.float32):
            (loss := network(pixels).sum()).backward()
        loss.item()
        return batch

    def seen() -> int:
        return len(list(runtime.map(lambda _: network(pixels).cpu(), [[None]] * 2 * cores())))

    (work := learnt if learns else seen)()
    began, pictures = time.perf_counter(), 0
    while (seconds := time.perf_counter() - began) < SECONDS:
        pictures += work()
    return seconds / pictures

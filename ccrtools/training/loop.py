"""The one training loop."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.networks.backbones import Backbone
from ccrtools.networks.runtime import Runtime
from ccrtools.threads import Ahead, cores

Batch = tuple[np.ndarray, ...]
"""Pixels, N x H x W x 3, and then whatever the loss takes."""

WEIGHT_DECAY = 0.02
TRANSFORMER_RATE = 0.04  # of the rate that suits a convolutional backbone


@dataclass(frozen=True)
class Schedule:
    task: str
    steps: int
    rate: float
    head_rate: float | None = None
    epochs: int = 1


def fit(
    network: nn.Module,
    batches: Iterator[Batch],
    loss_of: Callable[..., Tensor] | None,
    schedule: Schedule,
    runtime: Runtime,
    validate: Callable[[], float] | None = None,
) -> int:
    """Train in place. With `validate`, end with the weights of the epoch that scored highest, and return that epoch.

    With no `loss_of`, the network takes the whole batch and gives its own loss.
    """
    torch.set_num_threads(cores())
    network.to(runtime.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = _optimiser(network, schedule)
    steps = max(schedule.steps // schedule.epochs, 1)
    total = steps * schedule.epochs
    pacing = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _pace((step + 0.5) / total))
    scaler = torch.amp.GradScaler(runtime.device.type, enabled=runtime.dtype == torch.float16)
    best: tuple[float, int, dict[str, Tensor]] | None = None
    stream, seen = iter(Ahead(islice(batches, total), 2)), 0
    with console.progress(schedule.task) as advance:
        for epoch in range(1, schedule.epochs + 1):
            _set_to_train(network)
            for step, (pixels, *targets) in enumerate(islice(stream, steps), (epoch - 1) * steps + 1):
                truth = [torch.from_numpy(target).to(runtime.device) for target in targets]
                with torch.autocast(runtime.device.type, runtime.dtype, enabled=runtime.dtype != torch.float32):
                    outputs = network(runtime.upload(pixels), *(() if loss_of else truth))
                loss = loss_of(outputs.float(), *truth) if loss_of else outputs
                optimiser.zero_grad()
                scaler.scale(loss).backward()
                scaler.step(optimiser)
                scaler.update()
                pacing.step()
                seen += len(pixels)
                advance(step / total, seen)
            if not all(parameter.isfinite().all() for parameter in network.parameters()):
                raise SetupError(f"{schedule.task}: the weights are no longer numbers. Try --precision float32.")
            if validate is not None:
                score = validate()
                console.note(f"{schedule.task}: epoch {epoch} of {schedule.epochs} scores {score:.3f} on validation")
                if best is None or score >= best[0]:
                    best = score, epoch, copy.deepcopy(network.state_dict())
    network.eval()
    if best is None:
        return schedule.epochs
    network.load_state_dict(best[2])
    return best[1]


def shuffled(rows: np.ndarray, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Batches of rows without end; each row comes once before any comes again."""
    waiting = rows[:0]
    while True:
        while len(waiting) < size:
            waiting = np.concatenate([waiting, rng.permutation(rows)])
        yield waiting[:size]
        waiting = waiting[size:]


def _pace(share: float) -> float:
    """A short warm-up, then half a cosine."""
    return min(share / 0.1, (1 + np.cos(np.pi * share)) / 2)


def _optimiser(network: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    backbone = next(module for module in network.modules() if isinstance(module, Backbone))
    body = set(backbone.parameters())
    body_rate = schedule.rate * (TRANSFORMER_RATE if backbone.is_transformer else 1)
    groups = [
        {"params": [p for p in network.parameters() if p.requires_grad and (p in body) == is_body], "lr": rate}
        for is_body, rate in ((True, body_rate), (False, schedule.head_rate or schedule.rate))
    ]
    return torch.optim.AdamW([group for group in groups if group["params"]], weight_decay=WEIGHT_DECAY, fused=True)


def _set_to_train(network: nn.Module) -> None:
    """Frozen layers keep their statistics too."""
    network.train()
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d) and not module.weight.requires_grad:
            module.eval()

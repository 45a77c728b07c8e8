"""The one training loop."""

import copy
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.networks.backbones import Backbone
from ccrtools.networks.runtime import check_can_halve
from ccrtools.threads import cores
from ccrtools.training.course import Course
from ccrtools.training.lesson import Lesson, Sample, stacked

WEIGHT_DECAY = 0.02
TRANSFORMER_RATE = 0.04  # of the rate that suits a convolutional backbone
CHECKPOINT_SECONDS = 30.0
MOST_CHECKPOINT_SHARE = 0.02  # of the time, on a slow disk


@dataclass(frozen=True)
class Schedule:
    task: str
    """Unique within a course."""
    steps: int
    rate: float
    head_rate: float | None = None
    epochs: int = 1


def fit(
    network: nn.Module,
    lesson: Lesson,
    loss_of: Callable[..., Tensor] | None,
    schedule: Schedule,
    course: Course,
    validate: Callable[[], float] | None = None,
) -> int:
    """Train in place. With `validate`, end with the weights of the epoch that scored highest, and return that epoch.

    With no `loss_of`, the network takes the whole batch and gives its own loss.
    """
    torch.set_num_threads(cores())
    network.to(course.runtime.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    state = course.saved(schedule.task)
    if state is None or "optimiser" in state:
        state = _trained(_Learner(network, loss_of, schedule, course), lesson, state, validate)
        course.save(schedule.task, state)
    network.load_state_dict(state["weights"])
    network.zero_grad()
    network.eval()
    return state["epoch"]


def _trained(
    learner: "_Learner", lesson: Lesson, state: dict[str, Any] | None, validate: Callable[[], float] | None
) -> dict[str, Any]:
    network, schedule, course = learner.network, learner.schedule, learner.course
    task, steps = schedule.task, course.team.from_leader(lambda: max(schedule.steps // schedule.epochs, 1))
    total, first, best = steps * schedule.epochs, 0, None
    if state:
        first, best = state["step"], state["best"]
        learner.restore(state)
        console.note(f"{task}: going on from step {first:,} of {total:,}")
    course.team.share_weights(network)
    _set_to_train(network)
    due = time.monotonic() + CHECKPOINT_SECONDS
    with console.progress(task) as advance:
        for step, samples in enumerate(lesson.batches(course, task, range(first, total)), first + 1):
            course.seed_torch(task, 2, step, course.team.rank)
            learner.learn(samples, _pace((step - 0.5) / total))
            advance((step - first) / (total - first), (step - first) * lesson.batch)
            if step % steps == 0:
                _check_numbers(network, task)
                course.team.share_weights(network)
                score = float(course.team.from_leader(validate)) if validate else 0.0
                if validate:
                    console.note(f"{task}: epoch {step // steps} of {schedule.epochs} scores {score:.3f} on validation")
                if best is None or score >= best["score"]:
                    best = {"score": score, "epoch": step // steps, "weights": copy.deepcopy(network.state_dict())}
                _set_to_train(network)
            if step < total and (began := time.monotonic()) >= due:
                _check_numbers(network, task)
                course.save(task, learner.state() | {"step": step, "best": best})
                due = time.monotonic() + max(CHECKPOINT_SECONDS, (time.monotonic() - began) / MOST_CHECKPOINT_SHARE)
    assert best is not None
    return best


class _Learner:
    def __init__(
        self, network: nn.Module, loss_of: Callable[..., Tensor] | None, schedule: Schedule, course: Course
    ) -> None:
        self.network, self._loss_of, self.schedule, self.course = network, loss_of, schedule, course
        self._optimiser = _optimiser(network, schedule)
        self._scaler = torch.amp.GradScaler(course.runtime.device.type, enabled=course.runtime.dtype == torch.float16)
        self._parts = 1

    def learn(self, samples: list[Sample], pace: float) -> None:
        while not self._found_gradients(samples):
            self._parts *= 2
            console.note(f"the GPU ran out of memory; going on with each batch in {self._parts} parts")
        for group in self._optimiser.param_groups:
            group["lr"] = group["top_rate"] * pace
        self.course.team.add_gradients([p for group in self._optimiser.param_groups for p in group["params"]])
        self._scaler.step(self._optimiser)
        self._scaler.update()

    def state(self) -> dict[str, Any]:
        parts = {"weights": self.network, "optimiser": self._optimiser, "scaler": self._scaler}
        return {name: part.state_dict() for name, part in parts.items()}  # type: ignore[attr-defined]

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["weights"])
        self._optimiser.load_state_dict(state["optimiser"])
        if state["scaler"]:  # else it was saved on a node with another precision
            self._scaler.load_state_dict(state["scaler"])

    def _found_gradients(self, samples: list[Sample]) -> bool:
        """Of this process's share of the loss; False if the card had too little memory."""
        self._optimiser.zero_grad()
        try:
            for part in (samples[first :: self._parts] for first in range(self._parts)):
                self._scaler.scale(self._loss(part) * len(part) / len(samples) / self.course.team.size).backward()
        except RuntimeError as error:
            check_can_halve(error, max(len(samples) // self._parts // 2, 1))  # batch norm needs two pictures
            return False
        return True

    def _loss(self, samples: list[Sample]) -> Tensor:
        (pixels, *targets), runtime = stacked(samples), self.course.runtime
        truth = [torch.from_numpy(target).to(runtime.device) for target in targets]
        with torch.autocast(runtime.device.type, runtime.dtype, enabled=runtime.dtype != torch.float32):
            outputs = self.network(runtime.upload(pixels), *(() if self._loss_of else truth))
        return self._loss_of(outputs.float(), *truth) if self._loss_of else outputs


def _check_numbers(network: nn.Module, task: str) -> None:
    if not all(parameter.isfinite().all() for parameter in network.parameters()):
        raise SetupError(f"{task}: the weights are no longer numbers. Try --precision float32.")


def _pace(share: float) -> float:
    """A short warm-up, then half a cosine."""
    return min(share / 0.1, (1 + float(np.cos(np.pi * share))) / 2)


def _optimiser(network: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    backbone = next(module for module in network.modules() if isinstance(module, Backbone))
    body = set(backbone.parameters())
    body_rate = schedule.rate * (TRANSFORMER_RATE if backbone.is_transformer else 1)
    groups = [
        {"params": [p for p in network.parameters() if p.requires_grad and (p in body) == is_body], "top_rate": rate}
        for is_body, rate in ((True, body_rate), (False, schedule.head_rate or schedule.rate))
    ]
    return torch.optim.AdamW([group for group in groups if group["params"]], weight_decay=WEIGHT_DECAY, fused=True)


def _set_to_train(network: nn.Module) -> None:
    """Frozen layers keep their statistics too."""
    network.train()
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d) and not module.weight.requires_grad:
            module.eval()

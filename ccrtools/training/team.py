"""The processes that torchrun starts for one training. The first leads: it decides, and it alone writes."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import distributed, nn

from ccrtools import console

PATIENCE = timedelta(days=2)  # followers wait while the leader reads footage and validates


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1

    @classmethod
    def joined(cls, device: torch.device) -> "Team":
        if "TORCHELASTIC_RUN_ID" not in os.environ or os.environ.get("WORLD_SIZE", "1") == "1":
            return cls()
        if device.type == "cuda":
            torch.cuda.set_device(device)
        distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo", timeout=PATIENCE)
        team = cls(distributed.get_rank(), distributed.get_world_size())
        console.state.quiet |= not team.leads
        console.note(f"training with {team.size} processes")
        return team

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def from_leader[T](self, make: Callable[[], T]) -> T:
        """What the leader makes, in every process."""
        made: list[Any] = [make() if self.leads else None]
        if self.size > 1:
            distributed.broadcast_object_list(made)
        return made[0]

    def leader_first[T](self, work: Callable[[], T]) -> T:
        """For filling the cache: the leader can report on it, and followers that share it then find it full."""
        result = [work()] if self.leads else []
        if self.size > 1:
            distributed.barrier()
        return result[0] if self.leads else work()

    def share_weights(self, network: nn.Module) -> None:
        """The leader's, with its running statistics."""
        for tensor in network.state_dict().values() if self.size > 1 else ():
            distributed.broadcast(own := tensor.contiguous(), 0)
            tensor.copy_(own)

    def add_gradients(self, parameters: Sequence[nn.Parameter]) -> None:
        """In one exchange. A parameter that no process has used keeps no gradient, and so does not decay."""
        if self.size > 1:
            is_used = parameters[0].new_tensor([p.grad is not None for p in parameters])
            own = [(torch.zeros_like(p) if p.grad is None else p.grad).flatten() for p in parameters]
            distributed.all_reduce(flat := torch.cat([*own, is_used]))
            *sums, is_used = flat.split([*map(len, own), len(parameters)])
            for parameter, total, users in zip(parameters, sums, is_used.tolist(), strict=True):
                parameter.grad = torch.empty_like(parameter).copy_(total.view(parameter.shape)) if users else None

    def dismiss_followers(self) -> None:
        if self.size > 1:
            distributed.barrier()
            distributed.destroy_process_group()
        if not self.leads:
            raise SystemExit(0)

"""Sharing an archive out among runs that never talk to one another."""

import heapq
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass

from ccrtools.errors import SetupError

MOST_SHARDS = 100_000
OPENING_BYTES = 100_000  # opening a file takes about as long as reading this much of it


@dataclass(frozen=True)
class Shard:
    """From 1 to `count`."""

    number: int = 1
    count: int = 1

    @classmethod
    def of(cls, text: str) -> "Shard":
        """0/N is N/N, so that shards may be numbered from 0 or from 1."""
        if text.casefold() == "slurm":
            return _from_slurm(os.environ)
        match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not match or not max(int(match[1]), 1) <= int(match[2]) <= MOST_SHARDS:
            raise SetupError(f"--shard {text}: give I/N, with I from 1 to N and N up to {MOST_SHARDS:,}, or `slurm`.")
        return cls(int(match[1]) or int(match[2]), int(match[2]))

    def __str__(self) -> str:
        return f"{self.number}-of-{self.count}"

    def share_of(self, sizes: Mapping[str, int]) -> set[str]:
        """The largest file goes to the lightest shard, and so on. Finished files count, so that shares never shift."""
        loads, own = [(0, number) for number in range(1, self.count + 1)], set()
        for key in sorted(sizes, key=lambda key: (-sizes[key], key)):
            load, number = loads[0]
            heapq.heapreplace(loads, (load + sizes[key] + OPENING_BYTES, number))
            if number == self.number:
                own.add(key)
        return own


def _from_slurm(variables: Mapping[str, str]) -> Shard:
    """A shard for each task of `srun`, in each job of the array."""
    if not {"SLURM_ARRAY_TASK_ID", "SLURM_STEP_NUM_TASKS"} & set(variables):
        raise SetupError("--shard slurm: this is neither a job array nor a task of srun. Use `sbatch --array=1-N`.")
    try:
        own, first, last, step, jobs = (
            int(variables.get(f"SLURM_ARRAY_TASK_{name}", 1)) for name in ("ID", "MIN", "MAX", "STEP", "COUNT")
        )
        tasks = int(variables.get("SLURM_STEP_NUM_TASKS", 1))
        task = int(variables["SLURM_PROCID"]) if tasks > 1 else 0
        ids = range(first, last + 1, step or 1)
        if len(ids) == jobs:
            return Shard(ids.index(own) * tasks + task + 1, jobs * tasks)
    except (KeyError, ValueError):
        pass
    raise SetupError("--shard slurm: the array is not a plain range. Submit all of it again; done work is skipped.")

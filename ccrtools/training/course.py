"""One training from start to finish, however often it is killed.

A training that is run again starts from the top, and finds each costly step already done, or partly done, in its
checkpoints. Every random draw is seeded by where it falls in the course, so the result is that of an undisturbed run.
"""

import io
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numpy as np
import torch

from ccrtools import __version__, console
from ccrtools.errors import SetupError
from ccrtools.files import digest, safe_name, unwritable, write_durably, written_whole
from ccrtools.locks import locked
from ccrtools.networks.model_file import checkpoints_of
from ccrtools.networks.runtime import Runtime
from ccrtools.training.team import Team


@dataclass(frozen=True)
class Course:
    runtime: Runtime
    seed: int
    team: Team
    folder: Path

    def rng(self, task: str, *place: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, zlib.crc32(task.encode()), *place])

    def seed_torch(self, task: str, *place: int) -> None:
        torch.manual_seed(int(self.rng(task, *place).integers(1 << 62)))

    def remembered[T](self, task: str, make: Callable[[], T]) -> T:
        """Plain data, made once by the leader."""

        def made() -> T:
            if (result := self._read(task)) is None:
                self.seed_torch(task)
                self.save(task, result := make())
            return result

        return self.team.from_leader(made)

    def check_same(self, what: str, records: object) -> None:
        """Checkpoints refer to samples by number, so a file that failed in only one reading would shift them all."""
        own = digest(repr(records), 16)
        if self.remembered(f"digest of {what}", lambda: own) != own:
            raise SetupError(
                f"{self.folder.parent}: was begun on other {what} than could be read now. "
                "Put right any file that failed, or remove that folder to start afresh."
            )

    def saved(self, task: str) -> Any:
        return self.team.from_leader(lambda: self._read(task))

    def save(self, task: str, state: object) -> None:
        if self.team.leads:
            torch.save(state, data := io.BytesIO())
            with written_whole(self.folder / safe_name(task)) as draft:
                write_durably(draft, data.getvalue())

    def _read(self, task: str) -> Any:
        if (path := self.folder / safe_name(task)).exists():
            try:
                return torch.load(path, "cpu", weights_only=True)
            except (RuntimeError, UnpicklingError, EOFError, OSError):
                console.warn(f"{path}: this checkpoint is damaged, so its part is done again.")
        return None


@contextmanager
def course_of(models: Path, role: str, plan: object, seed: int, runtime: Runtime) -> Iterator[Course]:
    """`plan` is all that the model depends on. The checkpoints go once the block, which saves the model, has ended."""
    team, home = Team.joined(runtime.device), checkpoints_of(models, role)
    course = Course(runtime, seed, team, home / digest(repr((__version__, plan, seed)), 16))
    with ExitStack() as stack:
        if team.leads:
            stack.enter_context(_claimed(home))
            for draft in home.glob("*/.*.part"):
                draft.unlink()
            if course.folder.exists():
                console.note(f"going on from the checkpoints in {home}")
            elif any(path.is_dir() for path in home.iterdir()):
                console.note(f"the checkpoints in {home} are for other labels or options, so this starts afresh")
        yield course
        for checkpoints in filter(Path.is_dir, home.iterdir()):
            shutil.rmtree(checkpoints, ignore_errors=True)


@contextmanager
def _claimed(home: Path) -> Iterator[None]:
    """A training that leaves no checkpoint leaves no folder either."""
    is_new, is_ours = not home.parent.exists(), False
    try:
        home.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(home.parent, error) from error
    try:
        with locked(home / "lock") as is_ours:
            if not is_ours:
                raise SetupError(
                    f"{home.parent}: another training is writing this model. Give --models another folder."
                )
            yield
    finally:
        if is_ours and not any(home.glob("*/*")):
            shutil.rmtree(home, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                home.parent.rmdir()

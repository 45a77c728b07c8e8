"""Everything that goes to standard error: notes, failures and progress."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

FIRST_PROGRESS_SECONDS, LONGEST_SILENCE_SECONDS = 10, 600
Advance = Callable[[float, int], None]
"""Takes the share of the job that is done (negative if unknown) and the number of frames so far."""


@dataclass
class State:
    command: str = "ccrtools"
    quiet: bool = False
    is_hushed: bool = False
    failed: bool = False
    reasons: dict[str, str] = field(default_factory=dict)
    """By source, the first failure."""


state = State()


def printable(text: str) -> str:
    """Control characters in users' text never reach the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def warn(message: str) -> None:
    """One line that `--quiet` does not hide."""
    if not state.is_hushed:
        sys.stderr.write(f"{state.command}: {printable(message)}\n")
        sys.stderr.flush()


@contextmanager
def hushed() -> Iterator[None]:
    """For going over ground whose warnings have been given."""
    earlier, state.is_hushed = state.is_hushed, True
    try:
        yield
    finally:
        state.is_hushed = earlier


def note(message: str) -> None:
    if not state.quiet:
        warn(message)


def fail(error: Exception | str, sources: Iterable[str] = ()) -> None:
    """Report a failed input; the command goes on and ends with status 1."""
    state.failed = True
    for source in sources:
        state.reasons.setdefault(source, str(error))
    warn(str(error))


def size(count: float) -> str:
    """Of bytes."""
    return f"{count / 2**30:,.1f} GB" if count >= 2**30 else f"{count / 2**20:.1f} MB"


def clock(seconds: float) -> str:
    whole = round(seconds)
    return f"{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}"


def some(names: Iterable[str], most: int = 8) -> str:
    """A list for a message, cut short if long."""
    listed = list(names)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.markup import escape
    from rich.table import Table
    from rich.text import Text

    if not state.quiet:
        grid = Table(*map(escape, header), box=SIMPLE_HEAD)
        for row in rows:
            grid.add_row(*map(Text, row))
        Console(stderr=True, width=None if sys.stderr.isatty() else 160).print(grid)


@contextmanager
def progress(task: str, *, live: bool = True) -> Iterator[Advance]:
    """A bar on a terminal, else plain lines, ever more seldom. `live=False` where a bar would garble other output."""
    began = reported = time.monotonic()

    def pace(share: float, frames: int) -> str:
        seconds = max(time.monotonic() - began, 1e-6)
        ending = f", {clock(seconds * (1 - share) / share)} left" if share > 0 else ""
        return f"{frames:,} frames, {frames / seconds:.0f} a second{ending}"

    def plainly(share: float, frames: int) -> None:
        nonlocal reported
        if time.monotonic() - reported > min(FIRST_PROGRESS_SECONDS + reported - began, LONGEST_SILENCE_SECONDS):
            reported = time.monotonic()
            note(f"{task}: {pace(share, frames)}")

    if state.quiet or not sys.stderr.isatty():
        yield plainly
    elif not live:
        yield lambda share, frames: None
    else:
        from rich.console import Console
        from rich.progress import BarColumn, Progress

        columns = ("{task.description}", BarColumn(), "{task.fields[pace]}")
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            row = bar.add_task(task, total=None, pace="")
            yield lambda share, frames: bar.update(
                row, total=1 if share >= 0 else None, completed=max(share, 0), pace=pace(share, frames)
            )

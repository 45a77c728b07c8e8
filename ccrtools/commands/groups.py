"""Giving Typer a command whose parameters may be groups of options."""

import inspect
import math
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Annotated, Any

from typer import Option

from ccrtools import console
from ccrtools.errors import SetupError

Quiet = Annotated[bool, Option("--quiet", "-q", help="No progress or notes; only warnings and failures.")]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer should see it: each group of options spread out, and `--quiet` added."""
    own = inspect.signature(command).parameters.values()
    groups = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}  # type: ignore[arg-type]

    @wraps(command)
    def spread(quiet: bool, **values: Any) -> None:
        console.state.quiet = quiet
        for key, value in values.items():
            if isinstance(value, float) and math.isnan(value):  # which passes any range
                raise SetupError(f"--{key.replace('_', '-')} is not a number. Give one.")
        built = {name: groups[name](**{key: values.pop(key) for key in keys}) for name, keys in members.items()}  # type: ignore[operator]
        command(**values, **built)

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [p for p in own if p.name not in groups] + [p for keys in members.values() for p in keys.values()]
    parameters.append(inspect.Parameter("quiet", keyword, default=False, annotation=Quiet))
    spread.__signature__ = inspect.Signature([p.replace(kind=keyword) for p in parameters])  # type: ignore[attr-defined]
    spread.__annotations__ = {p.name: p.annotation for p in parameters}
    return spread

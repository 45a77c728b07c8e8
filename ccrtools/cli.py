"""The command line. Errors become messages and exit statuses here."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from ccrtools import __version__, console
from ccrtools.commands.groups import with_groups
from ccrtools.errors import InputError, OutputClosed, SetupError, cause_of
from ccrtools.threads import limit_library_threads

INTERRUPTED, TERMINATED = 130, 143
_STYLE: dict[str, Any] = {"rich_markup_mode": None, "context_settings": {"help_option_names": ["-h", "--help"]}}

TASKS = {
    "Name the animals": ("run", "count", "crop", "recognise"),
    "Name them by face or body": ("detect-faces", "detect-bodies", "track", "tri-id"),
    "Teach": ("labels", "train", "enrol"),
    "See and correct results": ("bouts", "render", "review", "export"),
    "Analyse results": ("eval-ap", "associations", "captures"),
    "Look inside": ("frames", "cam", "localise", "ebp"),
    "Set up": ("doctor",),
}
COMMANDS = [name for names in TASKS.values() for name in names]
TRAINERS = ("ccr", "detector", "identity", "tracker")


class _ByTask(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for task, names in TASKS.items():
            with formatter.section(task):
                formatter.write_dl([(name.ljust(13), self.commands[name].get_short_help_str(200)) for name in names])


def _command(name: str) -> Callable[..., None]:
    """Each is the function of its own name, in the module of that name; the two detectors share one."""
    function = name.replace("-", "_")
    module = "detect" if name.startswith("detect-") else function
    return with_groups(getattr(import_module(f"ccrtools.commands.{module}"), function))


def app_of(names: Collection[str] = COMMANDS) -> typer.Typer:
    """With only these commands: setting all of them up would take a third of the time that a quick one may."""
    app = typer.Typer(name="ccrtools", cls=_ByTask, pretty_exceptions_enable=False, **_STYLE)
    app.callback()(ccrtools)
    for name in names:
        if name == "train":
            train = typer.Typer(help="Train a model.\n\nExample: ccrtools train ccr tags.csv", **_STYLE)
            for trainer in TRAINERS:
                train.command(trainer)(_command(f"train-{trainer}"))
            app.add_typer(train, name=name)
        else:
            app.command(name)(_command(name))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"ccrtools {__version__}")
        raise typer.Exit


def ccrtools(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Name every animal in every frame of a video.

    Example: ccrtools count vid.mp4 | ccrtools crop | ccrtools recognise
    """
    console.state.command = f"ccrtools {context.invoked_subcommand}"


def status_of(arguments: Sequence[str]) -> int:
    """Run a command: 0, all done; 1, some input failed and the rest was done; 2, it could not start or go on."""
    console.state = console.State()
    app = app_of([name for name in arguments[:1] if name in COMMANDS] or COMMANDS)
    try:
        if status := app(args=list(arguments) or ["--help"], prog_name="ccrtools", standalone_mode=False):
            return int(status)
    except typer.TyperException as error:
        words = " ".join(error.format_message().replace(": Value error,", ":").split())
        console.warn(f"{words}{'' if words.endswith(('.', '?')) else '.'} See `{console.state.command} --help`.")
        return 2
    except OutputClosed:
        pass
    except InputError as error:
        console.fail(error)
    except SetupError as error:
        console.warn(str(error))
        return 2
    except OSError as error:
        console.warn(f"{error.filename or 'the system'}: {cause_of(error)}. Check it, and run the command again.")
        return 2
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except SystemExit as stop:
        return int(stop.code or 0)
    except MemoryError:
        console.warn("ran out of memory. Ask for more, or lower --jobs or --batch.")
        return 2
    return int(console.state.failed)


def main() -> NoReturn:
    limit_library_threads()
    gc.set_threshold(20_000)  # at the default, looking for cycles takes a second while torch is imported
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(TERMINATED))  # so that drafts are removed on the way out
    status = status_of(sys.argv[1:])
    with suppress(OSError):
        if status not in (INTERRUPTED, TERMINATED):  # nobody may be reading
            sys.stdout.flush()
    os._exit(status)  # without waiting for threads that are reading ahead, or for torch to tidy up

"""The command line. Errors become messages and exit statuses here."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any, NoReturn

import typer

from ccrtools import __version__, console
from ccrtools.commands.cam import cam
from ccrtools.commands.count import count
from ccrtools.commands.crop import crop
from ccrtools.commands.detect import detect_bodies, detect_faces
from ccrtools.commands.ebp import ebp
from ccrtools.commands.enrol import enrol
from ccrtools.commands.eval_ap import eval_ap
from ccrtools.commands.export import export
from ccrtools.commands.frames import frames
from ccrtools.commands.localise import localise
from ccrtools.commands.options import with_groups
from ccrtools.commands.recognise import recognise
from ccrtools.commands.run import run
from ccrtools.commands.track import track
from ccrtools.commands.train_ccr import train_ccr
from ccrtools.commands.train_detector import train_detector
from ccrtools.commands.train_identity import train_identity
from ccrtools.commands.train_tracker import train_tracker
from ccrtools.commands.tri_id import tri_id
from ccrtools.errors import InputError, OutputClosed, SetupError, cause_of

INTERRUPTED = 130
_STYLE: dict[str, Any] = {"rich_markup_mode": None, "context_settings": {"help_option_names": ["-h", "--help"]}}

app = typer.Typer(name="ccrtools", pretty_exceptions_enable=False, **_STYLE)
train = typer.Typer(help="Train a model.\n\nExample: ccrtools train ccr tags.csv", **_STYLE)
for _trainer in (train_ccr, train_detector, train_identity, train_tracker):
    train.command(_trainer.__name__.removeprefix("train_"))(with_groups(_trainer))
app.add_typer(train, name="train")
_STAGES = (count, crop, recognise, run, frames, cam, localise, detect_faces, detect_bodies, track, tri_id, ebp)
for _command in (*_STAGES, enrol, eval_ap, export):
    app.command()(with_groups(_command))


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"ccrtools {__version__}")
        raise typer.Exit


@app.callback()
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
    try:
        if status := app(args=list(arguments) or ["--help"], prog_name="ccrtools", standalone_mode=False):
            return int(status)
    except typer.TyperException as error:
        words = " ".join(error.format_message().split())
        console.warn(f"{words} See `{console.state.command} --help`.")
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
    return int(console.state.failed)


def main() -> NoReturn:
    status = status_of(sys.argv[1:])
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)  # without waiting for threads that are reading ahead, or for torch to tidy up

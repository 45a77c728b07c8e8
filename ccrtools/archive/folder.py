"""Opening a results folder for one run: it must have been made in the same way, and nobody else may have the shard."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ccrtools.archive.mirror import Found, keyed, roots_for
from ccrtools.archive.shards import Shard
from ccrtools.errors import SetupError
from ccrtools.files import unwritable, write_durably, written_whole, written_whole_folder
from ccrtools.locks import locked
from ccrtools.manifest import (
    FORMAT_VERSION,
    MANIFEST,
    SETTINGS,
    Json,
    Listing,
    Manifest,
    is_results_folder,
    listing_file,
)

LOCK_WAIT_SECONDS = 1


def opened(folder: Path, made: Json, found: Found) -> tuple[Manifest, dict[str, tuple[str, int]]]:
    """The manifest, with all that was found listed in it; and what was found, by key."""
    if not is_results_folder(folder):
        _create(folder, made, found)
    manifest = Manifest.read(folder)
    _check_made_alike(manifest, made)
    roots, known = roots_for(found, manifest), manifest.sources
    sources = keyed(found, roots)
    if news := {key: own for key, own in sources.items() if tuple(known.get(key, ())) != own}:
        manifest.listings.append(Listing(len(manifest.listings), roots, _working_folders(folder), news))
        name, text = listing_file(manifest.listings[-1])
        with written_whole(folder / MANIFEST / name) as draft:
            write_durably(draft, text.encode())
    return manifest, sources


@contextmanager
def claimed(folder: Path, shard: Shard) -> Iterator[Path]:
    """An empty folder for the shard's drafts, clear of those that killed runs left.

    It is this run's alone: where there are no locks, a later run takes over, and the earlier one stops for lack of it.
    """
    busy = f"{folder}: another run is working on these files. Wait for it, or give each run a --shard of the same N."
    with locked(folder / MANIFEST / f"{shard}.lock", LOCK_WAIT_SECONDS) as is_ours:
        if not is_ours:
            raise SetupError(busy)
        for other in (folder / MANIFEST).glob("*.drafts"):
            if not other.stem.endswith(f"-of-{shard.count}"):
                with locked(other.with_suffix(".lock"), LOCK_WAIT_SECONDS) as has_ended:
                    if not has_ended:
                        raise SetupError(busy)
                    shutil.rmtree(other, ignore_errors=True)
        shutil.rmtree(drafts := folder / MANIFEST / f"{shard}.drafts", ignore_errors=True)
        own = drafts / secrets.token_hex(4)
        try:
            own.mkdir(parents=True)
            yield own
        except OSError as error:
            raise unwritable(folder, error) from error
        finally:
            shutil.rmtree(own, ignore_errors=True)
            with suppress(OSError):
                drafts.rmdir()


def _create(folder: Path, made: Json, found: Found) -> None:
    """Of several runs that begin at once, one makes the manifest: a folder cannot be renamed onto a full one."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(not entry.name.startswith(".") for entry in folder.iterdir()):
            raise SetupError(f"{folder}: holds other things than results. Give --results a new or empty folder.")
        roots = {found.root: ""}
        name, text = listing_file(Listing(0, roots, _working_folders(folder), keyed(found, roots)))
        with written_whole_folder(folder / MANIFEST) as draft:
            draft.mkdir()
            write_durably(draft / SETTINGS, json.dumps({"format": FORMAT_VERSION} | made, indent=1).encode())
            write_durably(draft / name, text.encode())
    except OSError as error:
        raise unwritable(folder, error) from error
    except SetupError:
        if not is_results_folder(folder):
            raise


def _check_made_alike(manifest: Manifest, made: Json) -> None:
    def facts(own: Json) -> Json:
        return {f"--{name}": value for name, value in own["settings"].items()} | {
            f"the {role} model": f"{model['id']} ({model['sha256'][:12]})" for role, model in own["models"].items()
        }

    theirs, ours = facts(manifest.made), facts(made)
    if changed := [name for name in theirs | ours if theirs.get(name) != ours.get(name)]:
        earlier, now = (own.get(changed[0], "not given") for own in (theirs, ours))
        raise SetupError(
            f"{manifest.folder}: was made with {changed[0]} {earlier}, and now it is {now}. "
            "Go on as before, or give --results a new folder."
        )


def _working_folders(results: Path) -> list[str]:
    here, folders = Path.cwd().resolve(), []
    with suppress(ValueError):  # on another drive
        folders.append(Path(os.path.relpath(here, results.resolve())).as_posix())
    return [*folders, here.as_posix()]

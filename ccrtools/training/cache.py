"""The sample cache: small pictures of one size in one file, kept for the next training that wants the same."""

import json
import os
import secrets
import shutil
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import platformdirs

from ccrtools import __version__, console
from ccrtools.errors import SetupError, cause_of
from ccrtools.files import digest, size_in_bytes, state_of, write_durably, written_whole
from ccrtools.locks import locked
from ccrtools.media.picture import Pixels, Size

PREFIX = "ccrtools-samples-"


class PixelCache:
    def __init__(self, size: Size, capacity: int, file: BinaryIO) -> None:
        self.size, self.capacity = size, capacity
        self._file, self._lock = file, threading.Lock()

    def __setitem__(self, slot: int, pixels: Pixels) -> None:
        with self._lock:
            self._file.seek(slot * _bytes_of(self.size))
            self._file.write(pixels.tobytes())

    def __getitem__(self, slot: int) -> Pixels:
        pixels = np.empty((self.size[1], self.size[0], 3), np.uint8)
        with self._lock:
            self._file.seek(int(slot) * pixels.size)
            if self._file.readinto(pixels.data) != pixels.size:  # type: ignore[attr-defined]
                raise SetupError(f"{self._file.name}: has been cut short. Delete it, and run the command again.")
        return pixels

    def close(self) -> None:
        self._file.close()


@dataclass(frozen=True)
class Order:
    """What is wanted of the cache. Pictures are used again if `recipe` and the `sources` are as they were."""

    what: str
    sources: Iterable[str | Path]
    recipe: object
    size: Size
    expected: int
    share: float = 1.0
    """Of the cache's cap."""


@dataclass(frozen=True)
class CacheFolder:
    """The cap is for all that the folder holds: the samples that were used longest ago make way."""

    folder: Path
    most_bytes: int

    def capacity(self, size: Size, share: float = 1.0) -> int:
        return max(int(self.most_bytes * share) // _bytes_of(size), 2)

    def filled(self, order: Order, fill: Callable[[PixelCache], Any]) -> tuple[PixelCache, Any]:
        """The pictures, and what `fill` returned, as JSON gives it back. One process fills; others wait for it."""
        capacity = self.capacity(order.size, order.share)
        states = [(str(source), state_of(source)) for source in order.sources]
        key = digest(repr((__version__, states, order.recipe, order.size, min(capacity, 4 * order.expected))), 24)
        pixels, notes = (self.folder / f"{PREFIX}{key}.{ending}" for ending in ("pixels", "json"))
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            with locked(pixels.with_suffix(".lock"), -1):
                if kept := _kept(pixels, notes):
                    console.note(f"using the {order.what} that are already in {self.folder}")
                    for reason in dict.fromkeys(kept["failures"]):
                        console.fail(reason)
                    pixels.touch()
                else:
                    kept = self._fill(order, capacity, fill, pixels)
                    with written_whole(notes) as draft:
                        write_durably(draft, json.dumps(kept).encode())
                return PixelCache(order.size, capacity, pixels.open("rb")), json.loads(json.dumps(kept["result"]))
        except OSError as error:
            raise self._failure(cause_of(error)) from error

    def _fill(self, order: Order, capacity: int, fill: Callable[[PixelCache], Any], pixels: Path) -> dict[str, Any]:
        count = min(order.expected, capacity)
        needed = count * _bytes_of(order.size)
        for stale in self.folder.glob(f"{pixels.stem}.*.part"):
            stale.unlink(missing_ok=True)
        self._make_way(needed, pixels)
        if needed > (free := shutil.disk_usage(self.folder).free):
            raise self._failure(f"it needs {console.size(needed)}, and {console.size(free)} are free")
        console.note(
            f"caching about {count:,} {order.what}: {console.size(needed)} in {self.folder}, "
            f"which is kept under {console.size(self.most_bytes)}"
        )
        earlier_failures, draft = len(console.state.reasons), pixels.with_suffix(f".{secrets.token_hex(4)}.part")
        try:
            with draft.open("wb") as file:
                result = fill(PixelCache(order.size, capacity, file))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(pixels)
        finally:
            draft.unlink(missing_ok=True)
        self._make_way(0, pixels)
        failures = list(islice(console.state.reasons.values(), earlier_failures, None))
        return {"bytes": size_in_bytes(pixels), "failures": failures, "result": result}

    def _make_way(self, needed: int, own: Path) -> None:
        held = {path: state for path in entries_in(self.folder) if (state := state_of(path))}
        excess = sum(size for size, _ in held.values()) + needed - self.most_bytes
        for path in sorted(held.keys() - {own}, key=lambda path: held[path][1]):
            entry = self.folder / path.name.split(".")[0]
            if excess > 0 or path.suffix == ".part":
                with locked(entry.with_suffix(".lock")) as is_idle, suppress(OSError):  # Windows keeps an open file
                    if is_idle:
                        path.unlink()
                        excess -= held[path][0]
                        for ending in (".json", ".lock"):
                            entry.with_suffix(ending).unlink(missing_ok=True)

    def _failure(self, cause: str) -> SetupError:
        return SetupError(f"{self.folder}: cannot hold the sample cache ({cause}). Use --cache, or a lower --cache-gb.")


def default_folder() -> Path:
    return platformdirs.user_cache_path("ccrtools", appauthor=False)


def entries_in(folder: Path) -> list[Path]:
    """The files of pictures, whole or not. Whatever else a user keeps in the folder is never touched."""
    return [path for path in folder.glob(f"{PREFIX}*") if path.suffix in (".pixels", ".part")]


def _kept(pixels: Path, notes: Path) -> dict[str, Any] | None:
    with suppress(FileNotFoundError, ValueError):
        if (kept := json.loads(notes.read_bytes()))["bytes"] == size_in_bytes(pixels):
            return kept
    return None


def _bytes_of(size: Size) -> int:
    return size[0] * size[1] * 3

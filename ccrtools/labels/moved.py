"""Finding footage that has moved, under `--videos DIR`. Cameras reuse file names, so a doubtful file is never taken."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.files import full_path
from ccrtools.labels.matching import parts_upwards
from ccrtools.labels.table import at_hand
from ccrtools.media.sources import sources_in

Ending = tuple[str, ...]
"""The last parts of a path, from the file name upwards."""


class Moved:
    """The footage under a folder, which is walked once, and only if something is missing."""

    def __init__(self, folder: Path | None) -> None:
        if folder is not None and not folder.is_dir():
            raise SetupError(f"--videos {folder}: no such folder. Check the path.")
        self.folder = folder
        self._by_ending: dict[Ending, list[str]] | None = None
        self._folders: set[str] = set()
        self._endings: dict[str, set[str]] = defaultdict(set)
        self._listings: dict[str, dict[str, list[Path]]] = {}
        self._claims: dict[str, tuple[int, Ending]] = {}

    def find[Listed: (str, Path)](self, listed: Iterable[Listed]) -> dict[Listed, Path]:
        """Where each path is now: in its place, else at the one file that shares its longest ending.

        A path that is not found is left out, and one that is in doubt is also reported. Give all the paths in one
        call where possible, so that each file goes to the path that fits it best, not to the first that fits.
        """
        paths = list(dict.fromkeys(listed))
        found = {path: Path(path) for path in paths if at_hand(path)}
        if self.folder is None or len(found) == len(paths):
            return found
        self._walk(self.folder)
        parts = {path: _ending(full_path(path)) for path in paths}
        listed_folders = {own[depth:] for own in parts.values() for depth in range(1, len(own))}
        claims: dict[str, list[tuple[int, Listed]]] = defaultdict(list)
        doubtful: list[Listed] = []
        for path, own in parts.items():
            depth, files = self._longest(own)
            if len(files) == 1 and (path in found or not self._is_anothers(own, files[0], depth, listed_folders)):
                claims[files[0]].append((depth, path))
            elif files and path not in found:
                doubtful.append(path)
        for file, claimants in claims.items():
            rivals = {(depth, parts[path]) for depth, path in claimants} | {self._claims.get(file, (0, ()))}
            best = max(rivals)
            is_sole = sum(depth == best[0] for depth, _ in rivals) == 1
            for depth, path in claimants:
                if path in found:
                    continue
                if is_sole and self._claims.setdefault(file, best) == (depth, parts[path]):
                    found[path] = Path(file)
                else:
                    doubtful.append(path)
        if doubtful:
            console.fail(
                f"{console.some(map(str, doubtful), 3)}: {self.folder} has that file name, but it could be another "
                "camera's, so it is not used. Give --videos the right folder, or name the folders as they were."
            )
        return found

    def beside(self, stem: Path, endings: Collection[str]) -> Path | None:
        """The file at a path that lacks its ending, for the formats that give none."""
        return next(
            (path for path in self._by_stem(stem.parent).get(stem.name, ()) if path.suffix.lower() in endings), None
        )

    def completed(self, stem: Path, endings: Collection[str]) -> Path | None:
        """Such a path with the ending that its namesakes under the folder have, for `find` to look for."""
        if self.folder is not None:
            self._walk(self.folder)
        own = self._endings[parts_upwards(stem.name)[0]] & set(endings)
        return stem.with_name(stem.name + own.pop()) if len(own) == 1 else None

    def listing(self, folder: Path, endings: Collection[str]) -> list[Path]:
        return [path for paths in self._by_stem(folder).values() for path in paths if path.suffix.lower() in endings]

    def _by_stem(self, folder: Path) -> dict[str, list[Path]]:
        if (key := os.path.normpath(folder)) not in self._listings:
            self._listings[key] = defaultdict(list)
            with suppress(OSError, ValueError):
                for path in sorted(Path(key).glob("[!.]*")):
                    self._listings[key][path.stem].append(path)
        return self._listings[key]

    def _walk(self, folder: Path) -> None:
        if self._by_ending is None:
            self._by_ending = defaultdict(list)
            above = _ending(full_path(folder))
            for file in sources_in(str(folder)):
                inside = _ending(file.removeprefix(str(folder)))
                stem, dot, ending = inside[0].rpartition(".")
                self._endings[stem].add(dot + ending)
                self._folders.update(inside[1:])
                for depth in range(1, len(inside) + len(above) + 1):
                    self._by_ending[(inside + above)[:depth]].append(file)

    def _longest(self, parts: Ending) -> tuple[int, list[str]]:
        assert self._by_ending is not None
        depth = next((depth for depth in range(len(parts), 0, -1) if parts[:depth] in self._by_ending), 0)
        return depth, self._by_ending.get(parts[:depth], [])

    def _is_anothers(self, parts: Ending, file: str, depth: int, listed_folders: set[Ending]) -> bool:
        """Whether the paths part at two folders of one series, such as cam1 and cam2, below the searched folder."""
        inside = _ending(file.removeprefix(str(self.folder)))
        if depth >= min(len(parts), len(inside)):
            return False
        was, now = parts[depth], inside[depth]
        if was in inside or now in parts:  # a level was added or taken away
            return False
        return was in self._folders or (now, *parts[depth + 1 :]) in listed_folders or _series(was) == _series(now)


def _ending(path: str) -> Ending:
    return tuple(filter(None, parts_upwards(path)))


def _series(folder: str) -> str:
    return re.sub(r"\d+|(?<![^\W\d_])[a-z]$", "#", folder)

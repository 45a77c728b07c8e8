"""A results folder's account of itself: how it was made, which sources it is for, and what became of each.

Runs share nothing but these files, so none is ever written by two: the settings are written once, and each run adds
lists and a log of its own. The standard library's JSON is used because it can hold a file name that is not UTF-8.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ccrtools.errors import SetupError, cause_of
from ccrtools.files import digest, safe_name, size_in_bytes

MANIFEST, SETTINGS = "manifest", "settings.json"
FORMAT_VERSION = 1
LONGEST_NAME_BYTES = 220
Json = dict[str, Any]


@dataclass(frozen=True)
class Listing:
    """The sources that one run found to be new, or to be somewhere new. Later numbers override earlier ones."""

    number: int
    roots: dict[str, str]
    """For folders of footage, where in the results folder they are mirrored."""
    working_folders: list[str]
    """What the sources are relative to: from the results folder, and in full."""
    sources: dict[str, tuple[str, int]]
    """By key, which is a source's place in the results folder: its path as given, and its size."""


@dataclass(frozen=True)
class Outcome:
    key: str
    outcome: Literal["done", "damaged", "failed", "waiting"]
    """A damaged source has a result, of the frames that could be trusted."""
    turn: int = 0
    """Goes up with each outcome of a source, since the clocks of nodes may disagree."""
    reason: str | None = None
    size: int = 0
    modified_ns: int = 0
    sha256: str | None = None
    result_bytes: int | None = None
    seconds: float = 0.0
    """Since its run began."""
    stamp: Json = field(default_factory=dict)
    absent: list[str] = field(default_factory=list)
    """Those whom the roster ruled out."""

    @property
    def has_result(self) -> bool:
        return self.result_bytes is not None


@dataclass
class Manifest:
    folder: Path
    made: Json
    """The `models` and `settings` that every result shares."""
    listings: list[Listing]
    runs: list[Json]
    """Each run's versions, machine and shard, and how many bytes of footage it did in how many seconds."""
    outcomes: dict[str, Outcome]
    """The latest of each source."""

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST / SETTINGS
        try:
            made = json.loads(path.read_bytes())
            if made["format"] > FORMAT_VERSION:
                raise SetupError(f"{folder}: made by a newer ccrtools (format {made['format']}). Upgrade ccrtools.")
            manifest = cls(folder, {key: dict(made[key]) for key in ("models", "settings")}, [], [], {})
            for path in sorted((folder / MANIFEST).glob("sources-*.json")):
                manifest.listings.append(Listing(**json.loads(path.read_bytes())))
            for path in sorted((folder / MANIFEST).glob("run-*.log")):
                manifest._add_log(path)
        except (OSError, KeyError, TypeError, ValueError, RecursionError) as error:
            cause = cause_of(error) if isinstance(error, OSError) else "damaged"
            raise SetupError(f"{path}: cannot be read ({cause}). Copy the results folder again.") from error
        manifest.listings.sort(key=lambda listing: listing.number)
        return manifest

    def _add_log(self, path: Path) -> None:
        lines = _whole_lines(path)
        if (run := next(lines, None)) is not None:
            self.runs.append(run := run | {"bytes": 0, "seconds": 0.0})
            for outcome in (Outcome(**line) for line in lines):
                if outcome.seconds and outcome.has_result:
                    run["bytes"], run["seconds"] = run["bytes"] + outcome.size, outcome.seconds
                earlier = self.outcomes.get(outcome.key, outcome)
                if (outcome.turn, outcome.has_result) >= (earlier.turn, earlier.has_result):
                    self.outcomes[outcome.key] = outcome

    @property
    def sources(self) -> dict[str, tuple[str, int]]:
        return {key: listed for listing in self.listings for key, listed in listing.sources.items()}

    def result_path(self, key: str) -> Path:
        *folders, name = (part for part in key.replace("\\", "_").split("/") if part != "..")
        if len(name.encode(errors="replace")) > LONGEST_NAME_BYTES:
            name = safe_name(name)
        return self.folder.joinpath(*folders, f"{name}.jsonl")

    def outcome_of(self, key: str) -> Outcome:
        """As logged, unless its result has since been lost or altered."""
        logged = self.outcomes.get(key) or Outcome(key, "waiting")
        if logged.has_result and size_in_bytes(self.result_path(key)) != logged.result_bytes:
            return Outcome(key, "waiting", logged.turn, f"{self.result_path(key)} is missing, or is not as written")
        return logged


def is_results_folder(folder: str | Path) -> bool:
    return Path(folder, MANIFEST, SETTINGS).is_file()


def listing_file(listing: Listing) -> tuple[str, str]:
    """Its name and text. Shards that find the same sources write the same file."""
    text = json.dumps(vars(listing))
    return f"sources-{digest(text, 12)}.json", text


def _whole_lines(path: Path) -> Iterator[Json]:
    """A run that was killed may have left part of a line."""
    for line in path.read_bytes().splitlines():
        with suppress(json.JSONDecodeError, UnicodeDecodeError):
            yield json.loads(line)

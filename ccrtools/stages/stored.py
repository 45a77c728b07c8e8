"""A results folder, or a folder inside one, as input."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from ccrtools import console
from ccrtools.errors import InputError
from ccrtools.files import natural_key, size_in_bytes
from ccrtools.manifest import Listing, Manifest, Outcome, is_results_folder
from ccrtools.records import Record, read_file

SOURCES_LOOKED_FOR = 20


@dataclass(frozen=True)
class Stored:
    manifest: Manifest
    inside: str

    @classmethod
    def at(cls, argument: str) -> "Stored | None":
        if Path(argument).is_dir():
            path = Path(argument).resolve()
            for folder in filter(is_results_folder, (path, *path.parents)):
                inside = "".join(f"{part}/" for part in path.relative_to(folder).parts)
                stored = cls(Manifest.read(folder if inside else Path(argument)), inside)
                return stored if stored.outcomes or not inside else None
        return None

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        """By source, spelt so that it is found from the working directory if it is at hand; in natural order."""
        sources: dict[str, str] = {}
        for listing in self.manifest.listings:
            base = self._working_folder(listing)
            sources |= {key: os.path.normpath(base / s) if base else s for key, (s, _) in listing.sources.items()}
        outcomes: dict[str, Outcome] = {}
        for key in sorted(sources, key=lambda key: list(map(natural_key, key.split("/")))):
            if key.startswith(self.inside):  # runs from two working directories may have spelt two files alike
                outcomes[key if sources[key] in outcomes else sources[key]] = self.manifest.outcome_of(key)
        return outcomes

    @property
    def unprocessed(self) -> list[str]:
        return [source for source, outcome in self.outcomes.items() if not outcome.has_result]

    def records(self, is_lean: bool) -> Iterator[Record]:
        if lacking := [source for source, outcome in self.outcomes.items() if outcome.outcome != "done"]:
            console.fail(
                f"{self.manifest.folder}: incomplete; {len(lacking):,} of {len(self.outcomes):,} sources have no whole "
                f"result ({console.some(lacking, 3)}). See `ccrtools run --status {self.manifest.folder}`."
            )
        for source, outcome in self.outcomes.items():
            try:
                for record in read_file(self.manifest.result_path(outcome.key), is_lean) if outcome.has_result else ():
                    record["source"] = source
                    yield record
            except InputError as error:
                console.fail(error)

    def _working_folder(self, listing: Listing) -> Path | None:
        """What a listing's sources are relative to; None if that is here, or if they are not at hand."""
        probes = list(islice(listing.sources.values(), 0, None, len(listing.sources) // SOURCES_LOOKED_FOR + 1))
        for folder in (self.manifest.folder.resolve() / own for own in listing.working_folders):
            if any(size_in_bytes(folder / source) == size for source, size in probes):
                folder, here = folder.resolve(), Path.cwd().resolve()
                return None if folder == here else folder.relative_to(here) if here in folder.parents else folder
        return None

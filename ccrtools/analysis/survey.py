"""The files of a camera-trap survey: when and where each was taken, and which were never processed."""

# ruff: noqa: PTH100, PTH119, PTH120 (pathlib is several times slower, and a survey has 100,000 paths)
import os
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ccrtools import console
from ccrtools.analysis.bouts import Bout, SourceBouts
from ccrtools.errors import SetupError
from ccrtools.labels.deployments import Deployments
from ccrtools.labels.origins import Origin, Stamps, cameras_of, origins_of, starts_of
from ccrtools.labels.sources_table import SourcesTable
from ccrtools.labels.tags import UNKNOWN
from ccrtools.media.sources import sources_in
from ccrtools.records import NO_RESULTS


@dataclass(frozen=True)
class Survey:
    found: list[SourceBouts]
    origins: dict[str, Origin]
    """A file that was not processed may lack a time, but with deployments every one has a camera."""


def survey_of(
    found: Iterable[SourceBouts], table: SourcesTable | None, stamps: Stamps, deployments: Deployments | None
) -> Survey:
    """With deployments, footage that lies beside the input but is not in it is added, as not processed."""
    if not (found := list(map(_with_glimpses, found))):
        raise SetupError(NO_RESULTS)
    origins = origins_of((own.source for own in found), table, stamps)
    deployed = {trap.camera.casefold(): trap.camera for trap in deployments.traps} if deployments else {}
    needed = [own.source for own in found if (own.covered if deployments else own.bouts)]
    starts_of({source: origins[source] for source in needed}, "a capture history", timed=True)
    if not deployments:
        cameras_of({source: origins[source] for source in needed}, "a capture history")
        return Survey(found, origins)
    omitted = origins_of(_omitted(origins, table, deployed), table, silent=True)
    placed = _placed(origins | omitted, deployed, {own.source for own in found if own.covered})
    cameras = cameras_of({source: placed[source] for source in origins}, "--deployments")
    if unlisted := sorted(set(cameras.values()) - set(deployed.values())):
        raise SetupError(
            f"{deployments.path} has no row for camera {console.some(unlisted)}. Add one, or name it with --sources."
        )
    if guessed := [source for source in cameras if origins[source].camera is None]:
        console.note(
            f"{len(guessed):,} files take their camera from their folder: {guessed[0]} is {cameras[guessed[0]]}."
        )
    moved = {_likeness(source, placed[source]) for source in origins}
    missing = [source for source in omitted if (placed[source].camera or "").casefold() in deployed]
    missing = [source for source in missing if _likeness(source, placed[source]) not in moved]
    found += [SourceBouts(source, [], [], [], None) for source in missing]
    return Survey(found, {own.source: placed[own.source] for own in found})


def _with_glimpses(found: SourceBouts) -> SourceBouts:
    """A clip whose only sighting is too brief to trust its name still had a visitor."""
    if found.bouts:
        return found
    return replace(found, bouts=[Bout(UNKNOWN, *span, certainty=0, reviewed=False) for span in found.doubtful])


def _omitted(sources: Iterable[str], table: SourcesTable | None, deployed: Container[str]) -> list[str]:
    """The files that the input lacks, of those that the table lists or that lie in a camera's folders."""
    real = cache(os.path.realpath)

    def key(source: str) -> tuple[str, str]:
        return real(os.path.dirname(source) or "."), os.path.basename(source)

    given = set(map(key, sources))
    folders = set(map(Path, {folder for folder, _ in given}))
    folders |= {above for folder in folders for above in folder.parents if above.name.casefold() in deployed}
    listed = []
    if table:
        listed = [table.path_of(entry) for entry in table.entries if entry.is_file]
        folders |= {Path(real(table.path_of(entry))) for entry in table.entries if entry.camera and not entry.is_file}
    tops = [folder for folder in sorted(folders) if folder.is_dir() and folders.isdisjoint(folder.parents)]
    there = [source for folder in tops for source in sources_in(str(folder))] + listed
    return list({known: source for source in there if (known := key(source)) not in given}.values())


def _placed(origins: Mapping[str, Origin], deployed: Mapping[str, str], processed: set[str]) -> dict[str, Origin]:
    """Cameras as the deployments spell them.

    A file that names no deployed camera may be in a folder that does. One that could not be processed, and so may
    have lost its metadata, is taken to be from the same camera as the rest of its folder.
    """

    @cache
    def named_by(folder: str) -> str | None:
        parts = os.path.abspath(folder).replace("\\", "/").casefold().split("/")
        named = {deployed[part] for part in parts if part in deployed}
        return named.pop() if len(named) == 1 else None

    cameras: dict[str, str | None] = {}
    beside = defaultdict(set)
    for source, origin in origins.items():
        is_guessable = origin.camera is None or origin.is_serial
        by_folder = named_by(os.path.dirname(source)) if is_guessable else None
        cameras[source] = deployed.get((origin.camera or "").casefold()) or by_folder or origin.camera
        if cameras[source]:
            beside[os.path.abspath(os.path.dirname(source))].add(cameras[source])
    for source in origins.keys() - processed:
        if not cameras[source] and len(others := beside[os.path.abspath(os.path.dirname(source))]) == 1:
            cameras[source] = next(iter(others))
    return {source: replace(origin, camera=cameras[source]) for source, origin in origins.items()}


def _likeness(source: str, origin: Origin) -> tuple[object, ...]:
    """The same for a file and its copy, such as footage that has moved since it was processed."""
    return origin.camera, origin.start, source.replace("\\", "/").rpartition("/")[2].casefold()

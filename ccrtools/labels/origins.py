"""When each source began and which camera made it: from the `--sources` table, else from its own metadata."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.labels.dates import Period
from ccrtools.labels.sources_table import Entry, SourcesTable

MOST_LISTED = 20
Stamps = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Origin:
    start: datetime | None = None
    """Local time of the first frame. If only the day, month or year is known, the start of that."""
    camera: str | None = None
    latest: datetime | None = None
    """The latest that the first frame can be: `start`, if the time of day is known."""

    @property
    def is_timed(self) -> bool:
        return self.start is not None and self.start == self.latest


def origins_of(
    sources: Iterable[str], table: SourcesTable | None = None, stamps: Stamps | None = None
) -> dict[str, Origin]:
    """`stamps` stand in for the metadata of the files that they cover."""
    distinct = dict.fromkeys(sources)
    covering = table.covering(distinct) if table else {}
    origins, doubted, spellings = {}, [], dict[str, str]()
    for source in distinct:
        camera, recorded, offset = (_nearest(covering.get(source, ()), key) for key in Entry.__match_args__[:3])
        stamp: Mapping[str, Any] = {}
        if not (camera and recorded and recorded.is_moment):
            stamp = stamps[source] if stamps and source in stamps else _stamp_of(source)
        shift = timedelta(seconds=offset or 0)
        if "recorded" in stamp:
            own = datetime.fromisoformat(stamp["recorded"])
            if recorded is None or recorded.start <= own + shift < recorded.end:  # it adds the time to a typed day
                recorded = Period(own, own)
                doubted += [source] * (offset is None and "maybe_utc" in stamp)
        if camera := camera or stamp.get("camera"):
            camera = spellings.setdefault(camera.casefold(), camera)
        origins[source] = _origin(recorded, camera, shift)
    if table and (unlisted := [source for source in distinct if not covering[source]]):
        console.note(f"{table.path} has no row for {console.some(unlisted, 3)}, so only their metadata is used.")
    if doubted:
        console.note(
            f"{console.some(doubted, 3)}: the container's time is taken as local, but some cameras write UTC. "
            f"Check that the first began at {origins[doubted[0]].start}; if not, give a clock_offset in --sources."
        )
    return origins


def starts_of(origins: Mapping[str, Origin], purpose: str, *, timed: bool = False) -> dict[str, datetime]:
    """Every source's start; or the undated are listed, and the command stops. `timed` asks for the time of day too."""
    undated = [source for source, origin in origins.items() if not (origin.is_timed if timed else origin.start)]
    stop_for(undated, purpose, "date and time of day" if timed else "date", "recorded")
    return {source: origin.start for source, origin in origins.items() if origin.start}


def cameras_of(origins: Mapping[str, Origin], purpose: str) -> dict[str, str]:
    """Likewise, every source's camera."""
    stop_for([source for source, origin in origins.items() if not origin.camera], purpose, "camera", "camera")
    return {source: origin.camera for source, origin in origins.items() if origin.camera}


def stop_for(lacking: Sequence[str], purpose: str, what: str, column: str) -> None:
    """A long list is given by folder, since one row can cover a folder."""
    if not lacking:
        return
    if len(lacking) > MOST_LISTED:
        folders = Counter(source.replace("\\", "/").rpartition("/")[0] or "." for source in lacking)
        examples = {source.replace("\\", "/").rpartition("/")[0] or ".": source for source in reversed(lacking)}
        listed = [examples[folder] + f" and {n - 1:,} more in its folder" * (n > 1) for folder, n in folders.items()]
    else:
        listed = list(lacking)
    for line in listed:
        console.warn(f"no {what}: {line}")
    raise SetupError(
        f"{purpose} needs each source's {what}, and {len(lacking):,} {'has' if len(lacking) == 1 else 'have'} none. "
        f"List them, or their folders, in a table of `path,{column}`, and give it as --sources."
    )


def _stamp_of(source: str) -> Mapping[str, Any]:
    from ccrtools.media.metadata import stamp_of

    return stamp_of(source)


def _nearest(entries: Iterable[Entry], key: str) -> Any:
    return next((value for entry in entries if (value := getattr(entry, key)) is not None), None)


def _origin(recorded: Period | None, camera: str | None, shift: timedelta) -> Origin:
    """An offset corrects a clock, so it leaves a bare day, month or year as it is."""
    if recorded is None:
        return Origin(None, camera)
    if recorded.is_moment:
        return Origin(recorded.start + shift, camera, recorded.start + shift)
    return Origin(recorded.start, camera, recorded.end - timedelta(seconds=1))

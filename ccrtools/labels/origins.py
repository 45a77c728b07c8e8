"""When each source began and which camera made it: from the `--sources` table, else from its own metadata."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.labels.dates import DAY, SECOND, Period
from ccrtools.labels.sources_table import Entry, SourcesTable

MOST_LISTED = 20
PART_SLACK_SECONDS = 2.0
"""Clocks show whole seconds, so the next part of a recording seems to begin this near to the end of the last."""
Stamps = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Origin:
    start: datetime | None = None
    """Local time of the first frame. If only the day, month or year is known, the start of that."""
    camera: str | None = None
    latest: datetime | None = None
    """The latest that the first frame can be: `start`, if the time of day is known."""
    is_shared: bool = False
    """Whether the time of day is that of a folder with other files, and so says nothing of their order."""
    is_serial: bool = False
    """Whether `camera` is a serial number from the file, rather than a name from the table."""

    @property
    def is_timed(self) -> bool:
        return self.start is not None and self.start == self.latest

    @property
    def period(self) -> str | None:
        """As much of the date as is known: 2012, 2012-03 or 2012-03-31."""
        first, last = str(self.start), str(self.latest)
        return next((first[:length] for length in (10, 7, 4) if self.start and first[:length] == last[:length]), None)


def origins_of(
    sources: Iterable[str], table: SourcesTable | None = None, stamps: Stamps | None = None, *, silent: bool = False
) -> dict[str, Origin]:
    """Metadata fills what the table leaves open, such as the time in a typed day. `stamps` stand in for the files'."""
    distinct = dict.fromkeys(sources)
    covering = table.covering(distinct) if table else {}
    shared = dict.fromkeys(_sharing_a_time(covering))
    origins, doubted, spellings = {}, [], dict[str, str]()
    for source in distinct:
        entries = covering.get(source, ())
        camera, recorded, offset = (_nearest(entries, key) for key in ("camera", "recorded", "clock_offset"))
        stamp: Mapping[str, Any] = {}
        if not (camera and recorded and recorded.is_moment):
            stamp = stamps[source] if stamps and source in stamps else _stamp_of(source)
        shift = timedelta(seconds=offset or 0)
        if "recorded" in stamp:
            own = datetime.fromisoformat(stamp["recorded"])
            if recorded is None or any(recorded.start <= time < recorded.end for time in (own, own + shift)):
                recorded = Period(own, own)
                doubted += [source] * (offset is None and "maybe_utc" in stamp)
        start, latest = _start_and_latest(recorded, shift)
        name = spellings.setdefault(camera.casefold(), camera) if camera else stamp.get("camera")
        origins[source] = Origin(start, name, latest, source in shared, is_serial=bool(name and not camera))
    if silent:
        return origins
    if table:
        table.report(covering)
    if shared:
        console.warn(f"{console.some(shared, 3)} take one time of day from their folder's row. Give each its own.")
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
    folders = defaultdict(list)
    for source in lacking:
        folders[Path(source).parent if len(lacking) > MOST_LISTED else source].append(source)
    for first, *others in folders.values():
        console.warn(f"no {what}: {first}" + f" and {len(others):,} more in its folder" * bool(others))
    raise SetupError(
        f"{purpose} needs each source's {what}, and {len(lacking):,} {'has' if len(lacking) == 1 else 'have'} none. "
        f"List them, or their folders, in a table of `path,{column}`, and give it as --sources."
    )


def _stamp_of(source: str) -> Mapping[str, Any]:
    from ccrtools.media.metadata import stamp_of

    return stamp_of(source)


def _nearest(entries: Iterable[Entry], key: str) -> Any:
    return next((value for entry in entries if (value := getattr(entry, key)) is not None), None)


def _sharing_a_time(covering: Mapping[str, Sequence[Entry]]) -> list[str]:
    takers = defaultdict(list)
    for source, entries in covering.items():
        place, recorded = next(((entry.place, entry.recorded) for entry in entries if entry.recorded), ("", None))
        if recorded and recorded.is_moment:
            takers[place].append(source)
    return [source for sources in takers.values() if len(sources) > 1 for source in sources]


def _start_and_latest(recorded: Period | None, shift: timedelta) -> tuple[datetime | None, datetime | None]:
    """A day with no time moves by whole days. A month or a year was not read off a clock, so it stays."""
    if recorded is None:
        return None, None
    if recorded.is_moment:
        return recorded.start + shift, recorded.start + shift
    shift = DAY * round(shift / DAY) * (recorded.end - recorded.start == DAY)
    return recorded.start + shift, recorded.end + shift - SECOND

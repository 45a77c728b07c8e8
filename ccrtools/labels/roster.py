"""The roster, `individual,from,to`: who could be there when."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.labels.dates import ALWAYS, DAY, Dates, Period
from ccrtools.labels.sheet import read_rows
from ccrtools.labels.table import SYNONYMS as LABEL_SYNONYMS
from ccrtools.labels.table import names_in_cell

SYNONYMS = {
    "individual": LABEL_SYNONYMS["individual"],
    "from": ["start", "start date", "from date", "born", "birth", "birth date", "date of birth", "dob", "arrived"],
    "to": ["end", "end date", "to date", "until", "died", "death", "death date", "date of death", "dod", "left"],
}
STILL_THERE = ("present", "alive", "now", "ongoing", "current")


@dataclass(frozen=True)
class Roster:
    path: Path
    stays: dict[str, list[Period]]
    """By name in lower case. A stay's `end` is just after its last moment."""

    def stays_of(self, name: str) -> list[Period]:
        """A name that is not listed is never ruled out."""
        return self.stays.get(name.casefold(), [ALWAYS])

    def possible(self, names: Iterable[str], start: datetime, latest: datetime | None = None) -> list[str]:
        """Those of `names` who could be there at `start`, or at any time from then to `latest`."""
        last = latest or start
        return [name for name in names if any(stay.start <= last and start < stay.end for stay in self.stays_of(name))]

    def check(self, names: Iterable[str]) -> None:
        """Warn of names that are not listed, since a misspelt row would rule nobody out."""
        if unlisted := sorted(name for name in set(names) if name.casefold() not in self.stays):
            console.warn(f"{self.path} has no row for {console.some(unlisted)}, so no date rules them out.")

    def report(self, ruled_out: Mapping[str, int], unit: str) -> None:
        """Warn of names that results give at dates when the individual could not be there."""
        if counts := [f"{name} in {n:,} {unit}{'s' * (n > 1)}" for name, n in ruled_out.items() if n]:
            console.warn(f"{self.path} rules out {console.some(counts)}, so those animals count as unknown.")


def read_roster(path: Path) -> Roster:
    """Both dates are included, and an empty one is open. An individual who left and came back has several rows."""
    rows = list(read_rows(path, SYNONYMS, [("individual", "from", "to")]))
    for row in rows:
        if row.cells["to"].casefold() in STILL_THERE:
            row.cells["to"] = ""
    dates, stays = Dates(rows, ("from", "to")), dict[str, list[Period]]()
    for row in rows:
        first, last = (dates.period(row, column) or ALWAYS for column in ("from", "to"))
        is_day = last.is_moment and last.end.time() == time.min  # as programs write a day
        stay = Period(first.start, last.end + DAY * is_day)
        if stay.end <= stay.start:
            raise row.error(f"to ({row.cells['to']}) is not after from ({row.cells['from']}). Correct one of them.")
        if not (names := names_in_cell(row.cells["individual"])):
            raise row.error("names no individual. Fill in the name, or remove the row.")
        for name in names:
            stays.setdefault(name.casefold(), []).append(stay)
    if not stays:
        raise SetupError(f"{path}: lists nobody. Add a row for each individual.")
    return Roster(path, stays)

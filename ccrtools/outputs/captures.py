"""The table of captures, and the capture and trap files that R's secr reads."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path

from ccrtools import console
from ccrtools.analysis.captures import Capture
from ccrtools.analysis.effort import Effort
from ccrtools.analysis.survey import Survey
from ccrtools.labels.deployments import Trap
from ccrtools.outputs.tables import Cell, write_output, write_table

CAPTURE_FILE, TRAP_FILE, SESSION, NOBODY = "secr-captures.txt", "secr-traps.txt", "1", "NONE"
UNSAFE = re.compile(rf"""[\s\0-\x1f#'"%\\~]|^[-=+@]|^N(?=(A|{NOBODY[1:]})$)""")
"""What would be taken for a separator, a comment, a quote, a formula, a missing value or nobody."""


def write_captures(captures: Sequence[Capture], effort: Effort | None, out: Path | None = None) -> None:
    header = ["individual", "camera", "time", "reviewed", "end", "files", "source", "with"]
    traps = _trap_ids(effort.deployments.traps) if effort else []

    def row(capture: Capture) -> list[Cell]:
        cells: list[Cell] = [capture.individual, capture.camera, _clock(capture.start), str(capture.reviewed).upper()]
        cells += [_clock(capture.end), len(capture.sources), next(iter(capture.sources))]
        cells.append("; ".join(sorted(capture.companions - {capture.individual})))
        if effort:
            cells += [None if capture.trap is None else traps[capture.trap], effort.occasion_of(capture)]
        return cells

    write_table(header + ["trap", "occasion"] * bool(effort), map(row, captures), out)


def report_captures(captures: Sequence[Capture], survey: Survey, effort: Effort | None) -> None:
    named = [capture for capture in captures if capture.is_named]
    if unfinished := [found.source for found in survey.found if found.uncovered]:
        outcome = f"{effort.lost_days:,.1f} camera-days have no effort" if effort else "there may be more captures"
        console.warn(f"{console.some(unfinished, 3)}: not processed, or only in part, so {outcome}. Process them.")
    if effort and (strays := [c for c in named if effort.occasion_of(c) is None]):
        console.warn(
            f"{console.some((f'{c.individual} at {c.camera} on {_clock(c.start)}' for c in strays), 3)}: that camera "
            f"had no effort then, so secr is not given them. Check its clock and {effort.deployments.path}."
        )
    console.note(
        f"{len(named):,} captures of {len({capture.individual for capture in named}):,} individuals, "
        f"{sum(capture.reviewed for capture in named):,} reviewed; {len(captures) - len(named):,} unidentified visits."
    )


def save_secr(captures: Sequence[Capture], effort: Effort, out: Path) -> None:
    traps, count = effort.deployments.traps, effort.days.shape[1]
    ids = _trap_ids(traps)
    caught = [
        (SESSION, _token(capture.individual), occasion, ids[capture.trap])
        for capture in captures
        if capture.is_named and capture.trap is not None and (occasion := effort.occasion_of(capture))
    ]
    options = f'detector = "count", binary.usage = FALSE, noccasions = {count}'
    comments = [f'read.capthist("{CAPTURE_FILE}", "{TRAP_FILE}", {options})', "session individual occasion trap"]
    _write_fields(comments, caught or [(SESSION, NOBODY, count, ids[0])], out / CAPTURE_FILE)
    about = f"Occasion 1 begins on {effort.first_day.date()}. Positions are in {effort.deployments.grid or 'metres'}."
    rows = (
        (trap_id, *(f"{metres:.12g}" for metres in trap.position), *(f"{own:.6g}" for own in days))
        for trap_id, trap, days in zip(ids, traps, effort.days, strict=True)
    )
    _write_fields([about, "trap x y, then the days of effort in each occasion"], rows, out / TRAP_FILE)
    write_table(("trap", "camera", "x", "y", "occasion", "date", "days"), _effort_rows(effort, ids), out / "effort.csv")
    gaps = ([source, gap.camera, *map(_clock, gap.period)] for gap in effort.gaps for source in gap.sources)
    write_table(("source", "camera", "lost_from", "lost_to"), gaps, out / "unprocessed.csv")


def _effort_rows(effort: Effort, ids: Sequence[str]) -> Iterator[list[Cell]]:
    for trap_id, trap, days in zip(ids, effort.deployments.traps, effort.days.tolist(), strict=True):
        for place, own in enumerate(days):
            date = (effort.first_day + place * effort.occasion).date()
            yield [trap_id, trap.camera, *trap.position, place + 1, str(date), round(own, 6)]


def _clock(moment: datetime) -> str | None:
    return None if moment in (datetime.min, datetime.max) else moment.isoformat(" ", "seconds")


def _token(text: str) -> str:
    """One field of secr's files. R's URLdecode gives the text back."""
    return UNSAFE.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), text)


def _trap_ids(traps: Sequence[Trap]) -> list[str]:
    """A camera that was moved is a new trap at each position: C1, then C1~2."""
    ids, positions = [], Counter[str]()
    for trap in traps:
        positions[trap.camera] += 1
        ids.append(_token(trap.camera) + f"~{positions[trap.camera]}" * (positions[trap.camera] > 1))
    return ids


def _write_fields(comments: Sequence[str], rows: Iterable[Sequence[object]], path: Path) -> None:
    lines = [f"# {comment}" for comment in comments] + [" ".join(map(str, row)) for row in rows]
    write_output((f"{line}\n".encode() for line in lines), path)

"""How far a results folder has got."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ccrtools import console
from ccrtools.archive.mirror import Found, keyed, roots_for
from ccrtools.errors import SetupError
from ccrtools.files import content_hash
from ccrtools.manifest import Json, Manifest, Outcome, is_results_folder
from ccrtools.records import write_lines

OUTCOMES = ("done", "damaged", "failed", "waiting")
Standing = list[tuple[str, int, Outcome]]
"""Each source, its size and its outcome."""


def report_status(folder: Path, found: Found | None) -> None:
    """A line for each source that is not done, then the totals. With the footage, new and changed files count too."""
    if not is_results_folder(folder):
        raise SetupError(f"{folder}: not a results folder. Make one with `ccrtools run FOOTAGE --results {folder}`.")
    manifest = Manifest.read(folder)
    standing = _standing(manifest, keyed(found, roots_for(found, manifest)) if found else {})
    write_lines(f"{json.dumps(line)}\n".encode() for line in _lines(manifest, standing))
    console.note(summary_of(manifest, standing))
    console.state.failed |= any(outcome.outcome != "done" for _, _, outcome in standing)


def summary_of(manifest: Manifest, standing: Standing | None = None) -> str:
    totals = _totals(manifest, standing or _standing(manifest, {}))
    others = "".join(f", {totals[outcome]:,} {outcome}" for outcome in OUTCOMES[1:] if totals[outcome])
    left = (
        f"; about {console.clock(totals['seconds_left'])} of one run's work is left" if totals["seconds_left"] else ""
    )
    return f"{manifest.folder}: {totals['done']:,} of {totals['sources']:,} files done{others}{left}"


def is_unchanged(outcome: Outcome, source: str) -> bool:
    """By its size and time; or, as copying changes the time, by all of its content."""
    with suppress(OSError):
        status = Path(source).stat()
        is_same_time = status.st_mtime_ns == outcome.modified_ns
        return status.st_size == outcome.size and (is_same_time or content_hash(source) == outcome.sha256)
    return True


def _standing(manifest: Manifest, at_hand: dict[str, tuple[str, int]]) -> Standing:
    standing = []
    for key, (source, size) in (manifest.sources | at_hand).items():
        outcome = manifest.outcome_of(key)
        if key in at_hand and outcome.has_result and not is_unchanged(outcome, source):
            outcome = Outcome(key, "waiting", reason="the file has changed")
        standing.append((source, size, outcome))
    return standing


def _totals(manifest: Manifest, standing: Standing) -> Json:
    counts = Counter(outcome.outcome for _, _, outcome in standing)
    left = sum(size for _, size, outcome in standing if outcome.outcome == "waiting")
    done, seconds = (sum(run[key] for run in manifest.runs) for key in ("bytes", "seconds"))
    seconds_left = round(left * seconds / done) if done else None
    return {"sources": len(standing), **{name: counts[name] for name in OUTCOMES}, "seconds_left": seconds_left}  # type: ignore[index]


def _lines(manifest: Manifest, standing: Standing) -> Iterator[Json]:
    for source, _, outcome in standing:
        if outcome.outcome != "done":
            yield {"source": source, "outcome": outcome.outcome, "reason": outcome.reason}
    models = {role: {key: own[key] for key in ("id", "sha256")} for role, own in manifest.made["models"].items()}
    made = {"models": models, "settings": manifest.made["settings"]}
    for part in ("versions", "hardware"):
        made[part] = list({json.dumps(run[part]): run[part] for run in manifest.runs if run[part]}.values())
    yield _totals(manifest, standing) | made

"""`run --results`: one run's turn at filling a results folder."""

import json
import os
import platform
import secrets
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import groupby
from pathlib import Path

from ccrtools import __version__, console
from ccrtools.archive.folder import claimed, opened
from ccrtools.archive.mirror import Found
from ccrtools.archive.shards import Shard
from ccrtools.archive.status import is_unchanged, summary_of
from ccrtools.errors import cause_of
from ccrtools.files import content_hash, state_of
from ccrtools.labels.origins import Stamps
from ccrtools.manifest import MANIFEST, Json, Manifest, Outcome
from ccrtools.records import Record, line_of
from ccrtools.stages.absent import Absent
from ccrtools.stages.inputs import Footage

Work = Callable[[Footage], tuple[Json, Iterable[Record]]]
"""Gives a word on the hardware, and the records of the footage."""

LIBRARIES = ("av", "torch", "torchvision", "timm", "numpy")
MOST_UNFILED = 64


def fill(folder: Path, found: Found, made: Json, shard: Shard, absent: Absent, work: Work) -> None:
    manifest, sources = opened(folder, made, found)
    own = shard.share_of({key: size for key, (_, size) in sources.items()})
    with claimed(folder, shard) as drafts:
        log = _Log(manifest := Manifest.read(folder), shard)
        keys = {source: key for key, (source, _) in sources.items() if key in own}
        absent.look_up(keys, _stamps(manifest, keys) if absent.roster else None, silent=False)
        due = [job for source, key in keys.items() if (job := _due(log, key, source, absent.from_source(source)))]
        console.note(f"{len(due):,} of {len(own):,} files to do" + f" in shard {shard}" * (shard.count > 1))
        if due:
            # Each run begins one file further on, so that a file that kills its run cannot hold the others up.
            first = sum(run["shard"] == str(shard) for run in manifest.runs) % len(due)
            due = due[first:] + due[:first]
            hardware, records = work(Footage([job.source for job in due], [s for s, _ in sources.values()]))
            log.begin(hardware)
            _file_all(_drafted(due, records, drafts), log)
    console.note(summary_of(Manifest.read(folder)))


class _Log:
    def __init__(self, manifest: Manifest, shard: Shard) -> None:
        self.manifest, self._shard, self._began = manifest, shard, time.monotonic()
        self._path: Path | None = None

    def begin(self, hardware: Json) -> None:
        now, self._began = datetime.now(UTC), time.monotonic()
        self._path = self.manifest.folder / MANIFEST / f"run-{now:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}.log"
        versions = {"ccrtools": __version__, "python": platform.python_version()} | {n: version(n) for n in LIBRARIES}
        if earlier := {run["versions"]["ccrtools"] for run in self.manifest.runs} - {__version__}:
            console.warn(f"{self.manifest.folder}: begun by ccrtools {console.some(earlier)}; this is {__version__}.")
        header = {"began": now.isoformat(timespec="seconds"), "node": platform.node(), "shard": str(self._shard)}
        self._write(header | {"versions": versions, "hardware": hardware})

    def add(self, outcome: Outcome, is_timed: bool = False) -> None:
        if self._path is None:
            self.begin({})
        earlier = self.manifest.outcomes.get(outcome.key)
        seconds = round(time.monotonic() - self._began, 3) if is_timed else 0.0
        outcome = replace(outcome, turn=earlier.turn + 1 if earlier else 0, seconds=seconds)
        self._write(vars(outcome))
        self.manifest.outcomes[outcome.key] = outcome

    def _write(self, line: Json) -> None:
        assert self._path is not None
        with self._path.open("a", encoding="ascii") as file:
            file.write(json.dumps(line) + "\n")


@dataclass(frozen=True)
class _Job:
    key: str
    source: str
    state: tuple[int, int] | None
    """Its size and time of change, from before it was read."""
    absent: list[str]


def _stamps(manifest: Manifest, keys: dict[str, str]) -> Stamps:
    """So that files that are as they were need not be opened for their dates."""
    logged = ((source, outcome) for source, key in keys.items() if (outcome := manifest.outcomes.get(key)))
    return {source: own.stamp for source, own in logged if state_of(source) == (own.size, own.modified_ns)}


def _due(log: _Log, key: str, source: str, absent: list[str]) -> _Job | None:
    """The result of a file that has since been replaced is set aside, since its footage may be gone for good."""
    outcome, state = log.manifest.outcome_of(key), state_of(source)
    job = _Job(key, source, state, absent)
    if not outcome.has_result:
        return job
    if state is None or is_unchanged(outcome, source):
        if outcome.absent != absent:
            log.add(Outcome(key, "waiting", reason="the roster now rules others out of it"))
            return job
        if state and state[1] != outcome.modified_ns:
            log.add(replace(outcome, modified_ns=state[1]))
        if outcome.reason:
            console.fail(outcome.reason)
        return None
    result = log.manifest.result_path(key)
    result.replace(aside := result.with_name(f"{result.name}.replaced-{str(outcome.sha256)[:8]}"))
    log.add(Outcome(key, "waiting", reason="the file has changed"))
    console.warn(f"{source}: has changed, so it is done again. Its earlier result is now {aside}.")
    return job


def _drafted(due: list[_Job], records: Iterable[Record], drafts: Path) -> Iterator[tuple[_Job, Path]]:
    """Each job with its file of records, once the stages have gone on and so have said all about it."""

    def begun(job: _Job) -> tuple[_Job, Path]:
        (draft := drafts / secrets.token_hex(8)).touch()
        return job, draft

    waiting = map(begun, due)
    for source, own in groupby(records, lambda record: record["source"]):
        while (drafted := next(waiting))[0].source != source:
            yield drafted
        with drafted[1].open("wb") as file:
            file.writelines(map(line_of, own))
        yield drafted
    yield from waiting


def _file_all(drafted: Iterable[tuple[_Job, Path]], log: _Log) -> None:
    """On a thread of its own, so that the stages never wait for a hash or for the disk."""
    clerk, unfiled = ThreadPoolExecutor(1), deque[Future[None]]()
    try:
        for job, draft in drafted:
            unfiled.append(clerk.submit(_file, job, draft, log))
            while unfiled and (unfiled[0].done() or len(unfiled) > MOST_UNFILED):
                unfiled.popleft().result()
        while unfiled:
            unfiled.popleft().result()
    finally:
        clerk.shutdown(wait=False, cancel_futures=True)


def _file(job: _Job, draft: Path, log: _Log) -> None:
    from ccrtools.media.metadata import stamp_of

    reason, written = console.state.reasons.get(job.source), draft.stat().st_size
    failure, stamp, sha256 = None if written else reason, stamp_of(job.source), None
    if failure is None:
        try:
            sha256 = content_hash(job.source)
            failure = None if state_of(job.source) == job.state else "changed while it was being read"
        except OSError as error:
            failure = f"could not be read to the end ({cause_of(error)})"
        if failure:
            console.fail(failure := f"{job.source}: {failure}. Run again once it is in place.")
    if failure or job.state is None:
        draft.unlink(missing_ok=True)
        log.add(Outcome(job.key, "failed", reason=failure, stamp=stamp))
        return
    with draft.open("r+b") as file:  # a draft that has been cleared away must not come back empty
        os.fsync(file.fileno())
    result = log.manifest.result_path(job.key)
    result.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(result)
    outcome = Outcome(job.key, "damaged" if reason else "done", 0, reason, *job.state, sha256, written, stamp=stamp)
    log.add(replace(outcome, absent=job.absent), is_timed=True)

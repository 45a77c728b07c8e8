"""Bouts as a BORIS project: an observation for each video, with a `visible` state for each bout."""

from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any

import orjson

from ccrtools.analysis.bouts import SourceBouts
from ccrtools.labels.footage import known_facts
from ccrtools.labels.tags import OPEN_END_SECONDS
from ccrtools.outputs.label_table import path_in_table
from ccrtools.outputs.tables import write_output

BEHAVIOUR = "visible"
NUMERIC_MODIFIER = 2


def write_boris(videos: list[SourceBouts], out: Path | None) -> None:
    now = datetime.now().isoformat(timespec="seconds")
    paths = [path_in_table(Path(video.source), out) for video in videos]
    observations = {path: _observation(video, path, now) for video, path in zip(videos, paths, strict=True)}
    names = sorted({event[1] for observation in observations.values() for event in observation["events"]})
    behaviour = {"type": "State event", "key": "v", "code": BEHAVIOUR, "description": "In view, as ccrtools found."}
    behaviour |= {"category": "", "excluded": "", "coding map": ""}
    modifiers = {"0": {"name": "which of several", "type": NUMERIC_MODIFIER, "values": []}}
    project = {
        "time_format": "hh:mm:ss",
        "project_format_version": "7.0",
        "project_name": "ccrtools",
        "project_date": now,
        "project_description": "",
        "subjects_conf": {str(n): {"key": "", "name": name, "description": ""} for n, name in enumerate(names)},
        "behaviors_conf": {"0": behaviour | {"modifiers": modifiers}},
        "behavioral_categories": [],
        "independent_variables": {},
        "coding_map": {},
        "converters": {},
        "observations": observations,
    }
    write_output([orjson.dumps(project, option=orjson.OPT_APPEND_NEWLINE)], out)


def _observation(video: SourceBouts, path: str, now: str) -> dict[str, Any]:
    """One that was not read to its end is limited to the time that was."""
    facts, reached = known_facts(Path(video.source)), video.covered[-1][1]
    info = {
        "length": video.length or facts.seconds or reached,
        "fps": facts.rate or 0,
        "hasVideo": True,
        "hasAudio": False,
    }
    return {
        "type": "MEDIA",
        "date": now,
        "description": "",
        "file": {str(player): [path] * (player == 1) for player in range(1, 9)},
        "media_info": {key: {path: value} for key, value in info.items()} | {"offset": {"1": 0.0}},
        "time offset": 0.0,
        "observation time interval": [0, 0 if video.length else reached],
        "independent_variables": {},
        "visualize_spectrogram": False,
        "close_behaviors_between_videos": False,
        "events": _events(video, reached),
    }


def _events(video: SourceBouts, reached: float) -> list[list[Any]]:
    """BORIS pairs a subject's events by turns, so `unknown` animals that overlap are told apart by a modifier."""
    events = []
    busy_until: dict[str, list[float]] = defaultdict(list)
    for interval in video.tags.intervals:
        start, end = round(interval.start, 3), round(interval.end if interval.end < OPEN_END_SECONDS else reached, 3)
        if end > start:
            lanes = busy_until[interval.individual]
            lane = next((lane for lane, until in enumerate(lanes) if until < start), len(lanes))
            lanes[lane : lane + 1] = [end]
            events += [
                [time, interval.individual, BEHAVIOUR, str(lane + 1) if lane else "", ""] for time in (start, end)
            ]
    return sorted(events)

"""`track` beside ByteTrack on real pedestrian clips, from the same public detections, scored by trackeval.

    python benchmarks/tracking.py WORK

Prints a JSON line for each clip, tracker and share of frames that have detections, then the speed of `motion`.
The Siamese tracker learns from photos of gorillas, so has seen no person and no video. Needs the `benchmark` extra.
"""

import contextlib
import io
import json
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import supervision
import trackers
import trackeval
from harness import DATA, pipe, require_data, run_studies, trained

METHODS = ("motion", "klt", "siamese")
SPEED_FRAMES = 50_000


def detected(video: Path, every: int) -> list[dict]:
    """The clip's records, with the detections of every Nth frame."""
    found = pipe(["detect-bodies", video, "--every", 1, "--from", video.with_name(f"{video.stem}-det.txt"), "--quiet"])
    records = map(json.loads, found.splitlines())
    return [record | {"regions": []} if record["frame"] % every else record for record in records]


def byte_tracked(records: list[dict], trusts_all: bool) -> list[dict]:
    tracker, tracked = trackers.ByteTrackTracker(frame_rate=1 / records[0]["until"]), []
    for record in records:
        boxes = np.array([region["box"] for region in record["regions"]], float).reshape(-1, 4)
        scores = np.array([1 if trusts_all else region["score"] for region in record["regions"]], float)
        found = tracker.update(supervision.Detections(boxes, confidence=scores))
        pairs = zip(found.xyxy.tolist(), found.tracker_id.tolist(), strict=True)
        tracked.append(record | {"regions": [{"box": box, "track": track + 1} for box, track in pairs if track >= 0]})
    return tracked


def saved(records: list[dict], path: Path) -> Path:
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def scored(table: bytes, video: Path, frames: int, work: Path) -> dict:
    (work / "tracker").mkdir(exist_ok=True)
    (work / "tracker" / f"{video.stem}.txt").write_bytes(table)
    settings = {"GT_FOLDER": str(video.parent), "GT_LOC_FORMAT": "{gt_folder}/{seq}-gt.txt", "BENCHMARK": "MOT15"}
    settings |= {"TRACKERS_FOLDER": str(work), "TRACKERS_TO_EVAL": ["tracker"], "TRACKER_SUB_FOLDER": ""}
    settings |= {"SKIP_SPLIT_FOL": True, "SEQ_INFO": {video.stem: frames}}
    with contextlib.redirect_stdout(io.StringIO()):
        dataset = trackeval.datasets.MotChallenge2DBox(settings)
        data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("tracker", video.stem), "pedestrian")
        idf1 = trackeval.metrics.Identity().eval_sequence(data)["IDF1"]
        hota = trackeval.metrics.HOTA().eval_sequence(data)["HOTA"].mean()
    return {"idf1": round(float(idf1), 4), "hota": round(float(hota), 4)}


def motion_speed(records: list[dict], work: Path) -> dict:
    """The whole command, start-up included, on one clip's detections many times over."""
    many = [record | {"source": f"{copy}.mp4"} for copy in range(SPEED_FRAMES // len(records)) for record in records]
    path, began = saved(many, work / "many.jsonl"), time.perf_counter()
    with (work / "many-tracked.jsonl").open("wb") as sink:
        pipe(["track", path], stdout=sink)
    regions = float(np.mean([len(record["regions"]) for record in records]))
    rate = len(many) / (time.perf_counter() - began)
    return {"regions_a_frame": round(regions, 1), "motion_frames_a_second": round(rate)}


def clips(work: Path) -> Iterator[dict]:
    work = work / "tracking"
    work.mkdir(parents=True, exist_ok=True)
    trained(work, "tracker", "tracker", DATA / "gorilla-bodies/train.csv")
    export = ["export", "--format", "mot"]
    for video in sorted((DATA / "tracking").glob("*.mp4")):
        for every in (10, 1):
            records = detected(video, every)
            path = saved(records, work / "detected.jsonl")
            tables = {method: pipe(["track", path, "--method", method, "--models", work], export) for method in METHODS}
            for name, trusts_all in (("ByteTrack", False), ("ByteTrack, scores of 1", True)) if every == 1 else ():
                tables[name] = pipe([*export, saved(byte_tracked(records, trusts_all), work / "rival.jsonl")])
            for name, table in tables.items():
                figures = scored(table, video, len(records), work)
                yield {"clip": video.stem, "detected_every": every, "tracker": name} | figures
    yield motion_speed(records, work)


if __name__ == "__main__":
    require_data()
    run_studies(__doc__, {"clips": clips})

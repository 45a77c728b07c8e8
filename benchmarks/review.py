"""Speed and memory of `bouts`, and the review page with 10,000 bouts: python benchmarks/review.py FOLDER"""

import json
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import orjson
from harness import CCRTOOLS, processor
from playwright.sync_api import sync_playwright

from ccrtools.media.encoder import write_video

NAMES = [f"animal-{number}" for number in range(13)]
STEP = 0.12
MEASURE = (
    "import os, subprocess, sys; use = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0);"
    "print(use[2].ru_utime + use[2].ru_stime, use[2].ru_maxrss); sys.exit(bool(use[1]))"
)


def lines(sources: list[str], each: int, stay: int) -> Iterator[bytes]:
    """Two named animals at a time, who change every `stay` records; one is not named now and then."""
    chance = random.Random(0)
    for source in sources:
        for row in range(each):
            if row % stay == 0:
                there = chance.sample(NAMES, 2)
                scores = {
                    name: round(chance.uniform(0.5, 1) if name in there else chance.random() / 3, 6) for name in NAMES
                }
                regions = [
                    {"box": [40 + 300 * at, 60, 240 + 300 * at, 260], "kind": "animal", "score": 0.9, "name": name}
                    for at, name in enumerate(there)
                ]
            record = {
                "source": source,
                "frame": 3 * row,
                "time": round(row * STEP, 6),
                "until": round((row + 1) * STEP, 6),
            }
            record |= {"width": 640, "height": 360, "count": 2, "regions": regions, "scores": scores}
            record |= {"names": there[chance.random() < 0.05 :]} | ({"last": True} if row == each - 1 else {})
            yield orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


def cost(records: Iterator[bytes], *command: object) -> tuple[float, int]:
    """CPU seconds and peak megabytes of a command that is fed the records."""
    arguments = [sys.executable, "-c", MEASURE, *CCRTOOLS, *map(str, command), "--quiet"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.writelines(records)
        seconds, kilobytes = process.communicate()[0].split()
    if process.returncode:
        sys.exit(f"failed: {command}")
    return round(float(seconds), 1), int(kilobytes) >> 10


def bouts(folder: Path) -> Iterator[dict]:
    for count, each in ((400, 25_000), (100_000, 100)):
        sources = [f"{number}.mp4" for number in range(count)]
        seconds, megabytes = cost(lines(sources, each, 50), "bouts", "--out", folder / "bouts.csv")
        yield {
            "command": "bouts",
            "sources": count,
            "records_a_cpu_second": round(count * each / seconds),
            "megabytes": megabytes,
        }


def page(folder: Path) -> Iterator[dict]:
    """The worst case for the timeline: all the bouts in one video, of which every third frame is stored."""
    video, each = folder / "long.mp4", 30_000
    shades = [np.full((360, 640, 3), shade, np.uint8) for shade in range(200)]
    write_video(video, ((n * STEP, (n + 1) * STEP, shades[n % 200]) for n in range(each)))
    records = (orjson.loads(line) for line in lines([str(video)], each, 5))
    renumbered = (orjson.dumps(record | {"frame": record["frame"] // 3}) + b"\n" for record in records)
    shutil.rmtree(folder / "review", ignore_errors=True)
    seconds, megabytes = cost(renumbered, "review", "--max-gap", 0, "--min-length", 0.3, "--out", folder / "review")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began = time.perf_counter()
        tab.goto((folder / "review/index.html").absolute().as_uri())
        opened = time.perf_counter()
        for _ in range(100):
            tab.keyboard.press("c")
            tab.evaluate("() => new Promise(requestAnimationFrame)")
        times = {"seconds_to_open": round(opened - began, 2), "ms_a_key": round(10 * (time.perf_counter() - opened))}
        yield {
            "command": "review",
            "bouts": tab.evaluate("DATA.items.length"),
            "cpu_seconds": seconds,
            "megabytes": megabytes,
        } | times


if __name__ == "__main__":
    (work := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    for part in sys.argv[2:] or ("bouts", "page"):
        for figures in {"bouts": bouts, "page": page}[part](work):
            print(json.dumps(figures | {"processor": processor()}), flush=True)

"""The review page with 10,000 bouts, in Chromium: python benchmarks/review.py WORK"""

import shutil
import time
from pathlib import Path

import numpy as np
import orjson
from harness import measured, run_studies
from playwright.sync_api import sync_playwright
from synthetic import STEP, lines

from ccrtools.media.encoder import write_video


def page(folder: Path) -> dict:
    """The worst case for the timeline: all the bouts in one video, of which every third frame is stored."""
    video, each = folder / "long.mp4", 30_000
    shades = [np.full((360, 640, 3), shade, np.uint8) for shade in range(200)]
    write_video(video, ((n * STEP, (n + 1) * STEP, shades[n % 200]) for n in range(each)))
    records = (orjson.loads(line) for line in lines([str(video)], each, 5))
    renumbered = (orjson.dumps(record | {"frame": record["frame"] // 3}) + b"\n" for record in records)
    shutil.rmtree(folder / "review", ignore_errors=True)
    (folder / "long.jsonl").write_bytes(b"".join(renumbered))
    cost = measured(["review", folder / "long.jsonl", "--max-gap", 0, "--min-length", 0.3, "--out", folder / "review"])
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began = time.perf_counter()
        tab.goto((folder / "review/index.html").absolute().as_uri())
        opened = time.perf_counter()
        for _ in range(100):
            tab.keyboard.press("c")
            tab.evaluate("() => new Promise(requestAnimationFrame)")
        times = {"seconds_to_open": round(opened - began, 2), "ms_a_key": round(10 * (time.perf_counter() - opened))}
        return {
            "bouts": tab.evaluate("DATA.items.length"),
            "seconds_to_make": cost.seconds,
            "peak_mb": cost.peak_mb,
        } | times


if __name__ == "__main__":
    run_studies(__doc__, {"page": page})

"""An unattended archive, on drawn footage: python benchmarks/archive.py WORK [STUDY...]

memory    peak memory of `run` on 6 and on 60 minutes, and behind a reader that stalls (Linux only)
clips     frames a second on 2,000 one-second clips, beside one video of the same frames
resume    seconds to run a finished folder of 50,000 files again
training  peak memory and cache of `train ccr` on ten hours of tagged 1080p
records   speed and memory of the results commands on ten million records
"""

import csv
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from harness import CCRTOOLS, HERE, copy_packets, measured, run_studies, trained
from PIL import Image
from synthetic import NAMES, STEP, lines

sys.path.append(str(HERE.parent / "examples"))
import draw_troop

SHOT_SECONDS, SHOTS = 4, 30
TRAP_RATE = 12  # few frames to a clip, so that the cost of each file counts for more
STALL_SECONDS = 60


def footage(work: Path, size: tuple[int, int], rate: int) -> tuple[Path, list[list]]:
    """Two minutes of the drawn troop with a key frame each second; and who is in it when."""
    path, rng, tags = work / f"troop-{size[1]}p{rate}.mp4", np.random.default_rng(0), []
    shots = [list(draw_troop.shot(rng)) for _ in range(SHOTS)]
    for number, shot in enumerate(shots):
        tags += [[number * SHOT_SECONDS, (number + 1) * SHOT_SECONDS, name] for name in shot[0][1]]
    if not path.exists():
        with av.open(draft := path.with_suffix(".draft.mp4"), "w") as container:
            options = {"preset": "veryfast", "g": str(rate), "sc_threshold": "0"}
            stream = container.add_stream("libx264", rate, options, width=size[0], height=size[1])
            for shot in shots:
                frames = [
                    av.VideoFrame.from_image(image).reformat(*size, "yuv420p", dst_colorspace="ITU709")
                    for image, _ in shot
                ]
                for step in range(SHOT_SECONDS * rate):
                    (frame := frames[step * len(frames) // (SHOT_SECONDS * rate)]).pts = None
                    container.mux(stream.encode(frame))
            container.mux(stream.encode())
        draft.rename(path)
    return path, tags


def run_command(work: Path) -> list:
    """With the quickstart's model."""
    if not (work / "troop/train.csv").exists():
        draw_troop.film(work / "troop", "train", videos=6, shots=15)
    trained(work / "models", "ccr", "ccr", work / "troop/train.csv", "--count-width", 320)
    return ["run", "--models", work / "models", "--quiet"]


def memory(work: Path) -> Iterator[dict]:
    run, (video, _) = run_command(work), footage(work, (1280, 720), TRAP_RATE)
    for minutes in (6, 60):
        copy_packets(video, long := work / "long.mp4", repeats=minutes // 2)
        yield {"minutes": minutes, "peak_mb": measured([*run, long]).peak_mb}
    with subprocess.Popen([*CCRTOOLS, *map(str, run), long], stdout=subprocess.PIPE) as stalled:
        stalled.stdout.readline()
        time.sleep(STALL_SECONDS)
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{stalled.pid}/status").read_text())[0]
        stalled.terminate()
    yield {"minutes": 60, "stalled_seconds": STALL_SECONDS, "peak_mb": int(peak) >> 10}


def clips(work: Path, count: int = 2000) -> Iterator[dict]:
    run, (video, _) = run_command(work), footage(work, (1280, 720), TRAP_RATE)
    seconds = SHOTS * SHOT_SECONDS
    for folder in ("clips", "results-long", "results-clips"):
        shutil.rmtree(work / folder, ignore_errors=True)
    for number in range(count):
        (path := work / f"clips/camera{number // 100}/{number % 100}.mp4").parent.mkdir(parents=True, exist_ok=True)
        copy_packets(video, path, TRAP_RATE, first=number % seconds * TRAP_RATE)
    copy_packets(video, work / "long.mp4", count * TRAP_RATE, -(-count // seconds))
    rates = {
        name: count * TRAP_RATE / measured([*run, work / source, "--results", work / f"results-{name}"]).seconds
        for name, source in (("long", "long.mp4"), ("clips", "clips"))
    }
    yield {f"{name}_frames_a_second": round(rate) for name, rate in rates.items()} | {
        "share": round(rates["clips"] / rates["long"], 2)
    }


def resume(work: Path, count: int = 50_000) -> Iterator[dict]:
    """The first run takes boxes from a file that finds nobody, so that it is quick. The second reads no footage."""
    shutil.rmtree(folder := work / "many", ignore_errors=True)
    draw_troop.photograph(folder / "photos", ["Ash", "Birch"], each=2)
    measured(["enrol", folder / "photos", "--kind", "body", "--models", folder / "models", "--quiet"])
    Image.new("RGB", (32, 32)).save(still := folder / "still.jpg")
    paths = [f"archive/camera{number // 500}/{number % 500}.jpg" for number in range(count)]
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(still, folder / path)
    (folder / "boxes.csv").write_text("\n".join(["image,x1,y1,x2,y2", *(f"{path},,,," for path in paths)]))
    run = [
        "run",
        folder / "archive",
        "--results",
        folder / "results",
        "--path",
        "bodies",
        "--from",
        folder / "boxes.csv",
    ]
    first, again = (measured([*run, "--models", folder / "models", "--quiet"]) for _ in range(2))
    status = measured(["run", "--status", folder / "results", "--quiet"])
    yield {"files": count} | {
        f"{k}_seconds": own.seconds for k, own in {"first": first, "again": again, "status": status}.items()
    }


def training(work: Path) -> Iterator[dict]:
    """One epoch: memory does not depend on their number."""
    (video, tags), folder = footage(work, (1920, 1080), 25), work / "ten-hours"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with (folder / "tags.csv").open("w", newline="") as file:
        (table := csv.writer(file)).writerow(["video", "start", "end", "individual"])
        for hour in range(10):
            copy_packets(video, folder / f"{hour}.mp4", repeats=30)
            table.writerows([f"{hour}.mp4", 120 * n + a, 120 * n + b, name] for n in range(30) for a, b, name in tags)
    places = ["--models", folder / "models", "--cache", folder / "cache"]
    cost = measured(["train", "ccr", folder / "tags.csv", "--epochs", 1, *places])
    cache_gb = sum(path.stat().st_size for path in (folder / "cache").iterdir()) / 2**30
    shutil.rmtree(folder)
    yield {"peak_mb": cost.peak_mb, "cache_gb": round(cache_gb, 1), "minutes": round(cost.seconds / 60, 1)}


def records(work: Path, sources: int = 400, each: int = 25_000) -> Iterator[dict]:
    paths = [f"{number}.mp4" for number in range(sources)]
    with (work / "records.jsonl").open("wb") as file:
        file.writelines(lines(paths, each, 50))
    tags = (
        f"{path},{row * STEP:.2f},{(row + 250) * STEP:.2f},{NAMES[(row + lane) % 13]}"
        for path in paths
        for row in range(0, each, 250)
        for lane in (0, 1)
    )
    (work / "tags.csv").write_text("\n".join(["video,start,end,individual", *tags]))
    (work / "days.csv").write_text(
        "\n".join(["path,recorded", *(f"{p},{2000 + n // 28}-01-{n % 28 + 1:02}" for n, p in enumerate(paths))])
    )
    shutil.rmtree(work / "networks", ignore_errors=True)
    for command, *options in (
        ["bouts"],
        ["associations", "--window", 10, "--sources", "days.csv", "--by", "year", "--out", "networks"],
        ["eval-ap", "--labels", "tags.csv"],
    ):
        cost = measured([command, "records.jsonl", *options, "--quiet"], cwd=work)
        yield {"command": command, "records_a_second": round(sources * each / cost.seconds), "peak_mb": cost.peak_mb}
    (work / "records.jsonl").unlink()


if __name__ == "__main__":
    run_studies(__doc__, {study.__name__: study for study in (memory, clips, resume, training, records)})

"""Source frames a second of `run --every 3` beside the yardstick and decoding alone, on the same 1080p H.264 footage.

    python benchmarks/throughput.py WORK [--models DIR]... [--rounds N]

Without --models, a `paper` and a `best` model are trained briefly on the footage. Every contender is timed twice in
each round, as a whole process: on the footage, and on its first second. The difference leaves start-up out, as the
yardstick's own figure does. Needs the `benchmark` extra, and Linux or macOS for peak memory.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import torch
from harness import CCRTOOLS, DATA, HERE, compose, copy_packets, pipe, processor, require_data

from ccrtools.networks.model_file import read_card
from ccrtools.networks.runtime import Runtime
from ccrtools.threads import cores

FOOTAGE = ("--width", "1920", "--height", "1080", "--fps", "25", "--seed", "1")
ONE_VIDEO = ("--train-videos", "1", "--val-videos", "0", "--test-videos", "0")
SHORT_FRAMES = 25
DECODE_ALONE = """
import av, sys
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_type = "AUTO"
    for frame in container.decode(video=0): pass
"""


def timed(commands: list[list], video: Path) -> tuple[float, float]:
    """Seconds for a pipeline, and the peak memory of its largest process in GB."""
    began, stages = time.perf_counter(), []
    for number, command in enumerate(commands, 1):
        words = [*map(str, command), *([str(video)] if number == 1 else [])]
        sink = subprocess.DEVNULL if number == len(commands) else subprocess.PIPE
        source = stages[-1].stdout if stages else subprocess.DEVNULL
        stages.append(subprocess.Popen(words, stdin=source, stdout=sink, stderr=subprocess.DEVNULL))
    ends = [os.wait4(stage.pid, 0) for stage in stages]
    if any(status for _, status, _ in ends):
        sys.exit(f"failed: {commands}")
    peak = max(usage.ru_maxrss for _, _, usage in ends)
    return time.perf_counter() - began, peak / (1e9 if sys.platform == "darwin" else 1e6)


def contenders(models: list[Path]) -> dict[str, list[list]]:
    found = {
        "baseline.py": [[sys.executable, HERE / "baseline.py"]],
        "decoding alone": [[sys.executable, "-c", DECODE_ALONE]],
    }
    for folder in models:
        preset, own = read_card(folder).preset, ["--models", folder]
        run = [*CCRTOOLS, "run", "--every", "3", *own]
        found[f"run, {preset}"] = [run]
        found[f"run, {preset}, float32"] = [[*run, "--precision", "float32"]]
        if torch.cuda.is_available():
            found[f"run, {preset}, nvdec"] = [[*run, "--decoder", "nvdec"]]
        found[f"pipe, {preset}"] = [[*CCRTOOLS, "count", *own], [*CCRTOOLS, "crop"], [*CCRTOOLS, "recognise", *own]]
    return found


def start_up_seconds(*arguments: str) -> float:
    def once() -> float:
        began = time.perf_counter()
        pipe(list(arguments))
        return time.perf_counter() - began

    return round(statistics.median(once() for _ in range(7)), 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--models", type=Path, action="append")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--shots", type=int, default=20, help="of 100 frames each")
    parser.add_argument("--longer", type=int, default=10, help="times the footage, for the check on memory")
    arguments = parser.parse_args()
    require_data()
    shots = str(arguments.shots)
    footage = compose(DATA / "cows", arguments.work / f"1080p-{shots}", *FOOTAGE, *ONE_VIDEO, "--shots", shots)
    video, short, long = footage / "train/train-00.mp4", footage / "short.mp4", footage / "long.mp4"
    frames = copy_packets(video, long, repeats=arguments.longer) // arguments.longer
    copy_packets(video, short, SHORT_FRAMES)
    models = arguments.models or [footage / preset for preset in ("paper", "best")]
    for folder in models:
        if not arguments.models and not folder.exists():
            pipe(["train", "ccr", footage / "train.csv", "--preset", folder.name, "--epochs", "3", "--models", folder])

    runtime, racing = Runtime.choose(), contenders(models)
    device = torch.cuda.get_device_name() if runtime.device.type == "cuda" else str(runtime.device)
    machine = {"processor": processor(), "cores": cores(), "device": device, "precision": str(runtime.dtype)}
    starts = {"help_seconds": start_up_seconds("--help"), "crop_seconds": start_up_seconds("crop")}
    print(json.dumps(machine | {"frames": frames} | starts), flush=True)
    laps = [
        {name: (*timed(c, video), timed(c, short)[0]) for name, c in racing.items()} for _ in range(arguments.rounds)
    ]
    rates = {name: [(frames - SHORT_FRAMES) / (lap[name][0] - lap[name][2]) for lap in laps] for name in racing}
    for name, own in rates.items():
        rate = statistics.median(own)
        figures = {
            "frames_a_second": rate,
            "slowest": min(own),
            "fastest": max(own),
            "times_baseline": rate / statistics.median(rates["baseline.py"]),
            "share_of_decoding": rate / statistics.median(rates["decoding alone"]),
            "seconds_with_start_up": statistics.median(lap[name][0] for lap in laps),
            "peak_gb": max(lap[name][1] for lap in laps),
        }
        print(json.dumps({"what": name} | {key: round(value, 2) for key, value in figures.items()}), flush=True)
    name = f"run, {read_card(models[-1]).preset}"
    print(
        json.dumps(
            {"what": f"{name}, {arguments.longer} times as long", "peak_gb": round(timed(racing[name], long)[1], 2)}
        )
    )


if __name__ == "__main__":
    main()

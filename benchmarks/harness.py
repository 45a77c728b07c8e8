"""What the benchmarks share."""

import argparse
import json
import os
import platform
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av

from ccrtools.threads import cores

HERE = Path(__file__).parent
DATA = Path(os.environ.get("CCRTOOLS_DATA", HERE.parent.parent / "shared/data"))
CCRTOOLS = [sys.executable, "-m", "ccrtools"]
GO_BETWEEN = """
import os, subprocess, sys, time
began = time.perf_counter()
words = ["bash", "-o", "pipefail", "-c", sys.argv[1]]
shell = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
_, status, use = os.wait4(shell.pid, 0)
print(time.perf_counter() - began, use.ru_maxrss)
sys.exit(bool(status))
"""


def require_data() -> None:
    if not (DATA / "cows").is_dir():
        sys.exit(f"skipped: no photos in {DATA}. Point CCRTOOLS_DATA at them; docs/figures.md says what they are.")


def compose(portraits: Path, folder: Path, *options: str) -> Path:
    """Semi-synthetic footage, unless the folder has it already."""
    if not folder.exists():
        draft = folder.with_name(f"{folder.name}.unfinished")
        command = [sys.executable, HERE / "compose_footage.py", portraits, DATA / "backgrounds", draft, *options]
        subprocess.run(command, check=True)
        draft.rename(folder)
    return folder


def pipe(*commands: list, stdout: object = subprocess.PIPE) -> bytes:
    """Run ccrtools commands as a shell pipeline would, and insist that each succeeds."""
    stages: list[subprocess.Popen] = []
    for number, command in enumerate(commands, 1):
        source = stages[-1].stdout if stages else subprocess.DEVNULL
        sink = stdout if number == len(commands) else subprocess.PIPE
        stages.append(subprocess.Popen([*CCRTOOLS, *map(str, command)], stdin=source, stdout=sink))
    for stage in stages[:-1]:
        stage.stdout.close()
    output = stages[-1].communicate()[0]
    if any(stage.wait() for stage in stages):
        sys.exit(f"failed: {commands}")
    return output


class Cost(NamedTuple):
    seconds: float
    peak_mb: int


def cost_of(*commands: list, cwd: Path | None = None) -> Cost:
    """Of a pipeline, start-up included, with the peak of its largest process. A `">"` sends its output to a file.

    A small go-between starts it, or it would inherit this process's peak.
    """
    line = " | ".join(" ".join(word if word == ">" else shlex.quote(str(word)) for word in own) for own in commands)
    ended = subprocess.run([sys.executable, "-c", GO_BETWEEN, line], cwd=cwd, capture_output=True, text=True)
    if ended.returncode:
        sys.exit(f"failed: {line}\n{ended.stderr}")
    seconds, peak = ended.stdout.split()
    return Cost(round(float(seconds), 2), int(peak) >> (20 if sys.platform == "darwin" else 10))


def measured(command: list, cwd: Path | None = None) -> Cost:
    return cost_of([*CCRTOOLS, *command], cwd=cwd)


def run_studies(description: str, studies: dict[str, Callable[[Path], dict | Iterable[dict]]]) -> None:
    """The main program of a benchmark: a JSON line for each figure."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("studies", nargs="*", help=f"any of {', '.join(studies)}; by default all")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    for name in arguments.studies or studies:
        found = studies[name](arguments.work.absolute())
        for figures in [found] if isinstance(found, dict) else found:
            print(json.dumps({"study": name} | figures | {"processor": processor(), "cores": cores()}), flush=True)


def copy_packets(source: Path, target: Path, most: int | None = None, repeats: int = 1, first: int = 0) -> int:
    """Part of a video, from a key frame, or the video several times over, without encoding it again."""
    count = offset = 0
    with av.open(target, "w") as writer:
        for repeat in range(repeats):
            with av.open(source) as reader:
                stream = reader.streams.video[0]
                copy = writer.add_stream_from_template(stream) if repeat == 0 else writer.streams.video[0]
                for packet in islice(reader.demux(stream), first, None):
                    if count == most or not packet.size:
                        break
                    offset = offset if count else -packet.pts
                    packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, copy
                    writer.mux(packet)
                    count += 1
                offset += stream.duration
    return count


def last_line(output: bytes) -> dict:
    return json.loads(output.splitlines()[-1])


def trained(models: Path, role: str, *arguments: object) -> dict:
    """Run `ccrtools train`, unless the folder has that model already. Says how long it took, and on how many cores."""
    note = models / f"{role}.json"
    if not (models / f"{role}.safetensors").exists():
        began = time.perf_counter()
        pipe(["train", *arguments, "--models", models])
        note.write_text(json.dumps({"minutes": round((time.perf_counter() - began) / 60, 1), "cores": cores()}))
    return json.loads(note.read_text()) if note.exists() else {}


def precisions() -> list[str]:
    """float32, and each reduced precision that would be the default on some machine and that this one can run."""
    from ccrtools.networks.eight_bit import has_eight_bits
    from ccrtools.networks.runtime import Runtime

    fastest = Runtime.choose()
    return list(
        dict.fromkeys(["float32", fastest.precision, *["int8"] * (fastest.device.type == "cpu" and has_eight_bits())])
    )


def processor() -> str:
    listing = Path("/proc/cpuinfo")
    names = [line for line in listing.read_text().splitlines() if "model name" in line] if listing.exists() else []
    return names[0].split(":")[1].strip() if names else platform.processor()

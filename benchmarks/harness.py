"""What the benchmarks share."""

import json
import os
import platform
import subprocess
import sys
import time
from pathlib import Path

from ccrtools.threads import cores

HERE = Path(__file__).parent
DATA = Path(os.environ.get("CCRTOOLS_DATA", HERE.parent.parent / "shared/data"))
CCRTOOLS = [sys.executable, "-m", "ccrtools"]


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


def processor() -> str:
    listing = Path("/proc/cpuinfo")
    names = [line for line in listing.read_text().splitlines() if "model name" in line] if listing.exists() else []
    return names[0].split(":")[1].strip() if names else platform.processor()

"""What the benchmarks share."""

import os
import platform
import subprocess
import sys
from pathlib import Path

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


def processor() -> str:
    listing = Path("/proc/cpuinfo")
    names = [line for line in listing.read_text().splitlines() if "model name" in line] if listing.exists() else []
    return names[0].split(":")[1].strip() if names else platform.processor()

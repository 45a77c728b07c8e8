"""The recipes in examples/recipes, run as a user would."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import av
import pytest
from conftest import results_in

RECIPES = Path(__file__).parents[2] / "examples/recipes"


def recipe(name, *arguments, needs):
    if missing := [tool for tool in ("bash", *needs) if not shutil.which(tool)]:
        pytest.skip(f"needs {missing[0]}")
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(
        [RECIPES / name, *map(str, arguments)], env=variables, check=True, stdout=subprocess.PIPE
    ).stdout


def test_jq_filters_mid_pipe(ccr, archive):
    kept = [json.loads(line) for line in recipe("filter.sh", archive, "--every", 12, needs=["jq"]).splitlines()]
    wanted = [(r["source"], r["frame"]) for r in ccr("count", archive, "--every", 12).records if r["count"] >= 2]
    assert wanted and [(r["source"], r["frame"]) for r in kept] == wanted and all("names" in r for r in kept)


def test_ffmpeg_pipes_video_in(ccr, archive, video):
    piped = [json.loads(line) for line in recipe("ffmpeg.sh", video, needs=["ffmpeg", "jq"]).splitlines()]
    direct = ccr("run", video).records
    keys = ("source", "frame", "time", "until", "last")
    assert [[r.get(key) for key in keys] for r in piped] == [[r.get(key) for key in keys] for r in direct]
    assert sum(a["names"] == b["names"] for a, b in zip(piped, direct, strict=True)) > 0.7 * len(direct)


def test_ffmpeg_cuts_every_clip_of_one_individual(ccr, video):
    records = ccr("frames", shutil.copy(video, "a b'$c.mp4")).records
    named = [r | {"names": ["$Flo"] * (2 <= r["time"] < 5 or r["time"] >= 12)} for r in records]
    Path("r.jsonl").write_text("".join(json.dumps(record) + "\n" for record in named))
    recipe("clips.sh", "$Flo", "r.jsonl", "clips", needs=["ffmpeg", "jq"])
    assert [av.open(clip).streams.video[0].frames for clip in sorted(Path("clips").iterdir())] == [18, 24]


def test_gnu_parallel_runs_shards(archive):
    status = recipe("parallel.sh", 2, archive, "my results", needs=["parallel"])
    assert json.loads(status)["done"] == len(results_in("my results")) == 6

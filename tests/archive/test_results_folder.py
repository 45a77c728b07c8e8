import hashlib
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from barcodes import encode
from conftest import alike, results_in

from ccrtools.archive.shards import Shard
from ccrtools.manifest import Manifest

RUN = ("run", "archive", "--results", "results")
KEYS = [f"cam{camera}/{clip}.mp4" for camera in (1, 2) for clip in range(3)]


def written_at(folder="results"):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*.jsonl")}


def redone(before):
    return sorted(path.as_posix() for path, moment in written_at().items() if before.get(path) != moment)


def test_each_video_has_one_result_in_a_mirror_of_its_folder_and_the_manifest_says_how_it_was_made(ccr, archive):
    outcome, plain = ccr(*RUN), ccr("run", archive).records
    assert (outcome.status, outcome.out) == (0, b"") and list(results_in("results")) == [f"{k}.jsonl" for k in KEYS]
    assert alike(sum(results_in("results").values(), []), plain) and alike(ccr("frames", "results").records, plain)
    (status,) = ccr("run", "--status", "results").records
    assert (status["done"], status["settings"]["every"]) == (6, 3) and status["versions"][0]["torch"]
    assert status["models"]["ccr"]["id"] == plain[0]["models"]["ccr"]
    hashes = {key: outcome.sha256 for key, outcome in Manifest.read(Path("results")).outcomes.items()}
    assert hashes == {key: hashlib.sha256((archive / key).read_bytes()).hexdigest() for key in KEYS}


def test_run_again_it_does_only_what_is_new_lost_or_changed_and_loses_nothing(ccr, archive, clips):
    ccr(*RUN)
    before, replaced = written_at(), Path("results/cam2/0.mp4.jsonl").read_bytes()
    os.utime(archive / "cam1/2.mp4", (1, 1))
    assert ccr("run", archive.absolute(), "--results", "results").status == 0 and redone(before) == []
    shutil.copy(clips[0], archive / "new.mp4")
    Path("results/cam1/0.mp4.jsonl").unlink()
    Path("results/cam1/1.mp4.jsonl").write_bytes(b"")
    data = bytearray((archive / "cam2/0.mp4").read_bytes())
    data[data.index(b"x264")] ^= 32
    (archive / "cam2/0.mp4").write_bytes(data)
    assert [line["outcome"] for line in ccr(*RUN, "--status").records[:-1]] == ["waiting"] * 4
    outcome = ccr(*RUN)
    assert outcome.status == 0 and "cam2/0.mp4: has changed" in outcome.err
    assert redone(before) == [f"results/{key}.mp4.jsonl" for key in ("cam1/0", "cam1/1", "cam2/0", "new")]
    assert [path.read_bytes() for path in Path("results/cam2").glob("*.replaced-*")] == [replaced]


def test_other_settings_or_another_model_never_go_into_the_same_folder(ccr, archive, paper):
    ccr(*RUN, "--shard", "1/6")
    assert ccr(*RUN, "--every", 2).is_refusal("--every 3", "new folder")
    assert ccr(*RUN, "--end", 1).is_refusal("--end not given")
    assert ccr(*RUN, "--models", paper).is_refusal("ccr model")
    assert ccr("run", archive, "--results", archive).is_refusal("other things")
    assert len(written_at()) == 1 and ccr(*RUN, "--every", 3, "--batch", 2, "--shard", "1/6").status == 0


def test_a_failure_is_logged_with_its_reason_and_every_reader_is_told(ccr, archive, clips):
    (archive / "text.mp4").write_text("no video")
    cut = encode(archive / "cut.mp4", muxing={"movflags": "+faststart"})
    cut.write_bytes(cut.read_bytes()[:-1500])
    assert ccr(*RUN).status == 1
    status = ccr("run", "--status", "--results", "results")
    told = {line["source"]: (line["outcome"], line["reason"]) for line in status.records[:-1]}
    assert status.status == 1 and told["archive/cut.mp4"][0] == "damaged" and "cut off" in told["archive/cut.mp4"][1]
    assert told["archive/text.mp4"][0] == "failed" and "not a video" in told["archive/text.mp4"][1]
    bouts = ccr("bouts", "results")
    assert bouts.status == 1 and "incomplete; 2 of 8" in bouts.err
    assert [row.endswith(b"partial") for row in bouts.out.splitlines() if b"text.mp4" in row] == [True]
    before = written_at()
    shutil.copy(clips[0], archive / "text.mp4")
    assert "cut off" in ccr(*RUN).err and redone(before) == ["results/text.mp4.jsonl"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_awkward_file_names_fail_alone_or_get_a_result_of_their_own(ccr, archive, clips):
    for name in (os.fsdecode(b"\xe9t\xe9.mp4"), "x" * 250 + ".mp4", "manifest/a.mp4", "12:30.mp4", "a\nb.mp4"):
        (archive / name).parent.mkdir(exist_ok=True)
        shutil.copy(clips[0], archive / name)
    assert "10 of 11 files done, 1 failed" in ccr(*RUN).err and len(results_in("results")) == 10
    for command in (["run", "--status"], ["bouts"], ["export", "--format", "csv"], ["export", "--format", "methods"]):
        outcome = ccr(*command, "results")
        assert outcome.status == 1 and outcome.out


def test_results_are_read_after_a_move_with_or_without_their_footage(ccr, archive):
    ccr(*RUN)
    before = ccr("bouts", "results").out
    Path("laptop").mkdir()
    Path("results").rename("laptop/results")
    assert ccr("bouts", "laptop/results").out == before
    archive.rename("laptop/archive")
    assert ccr("bouts", "laptop/results").out == before.replace(b"archive/", b"laptop/archive/")
    moved = ccr("run", "laptop/archive/cam2", "--results", "laptop/results")
    assert moved.status == 0 and "0 of 3 files to do" in moved.err and len(written_at("laptop")) == 6
    shutil.rmtree("laptop/archive")
    assert {Path(r["source"]).parent.name for r in ccr("frames", "laptop/results/cam1").records} == {"cam1"}


def test_another_camera_with_the_same_file_names_is_never_taken_for_the_first(ccr, archive):
    shutil.copy(archive / "cam1/0.mp4", archive / "cam2/0.mp4")
    for camera in ("cam1", "cam2"):
        assert ccr("run", archive / camera, "--results", "results").status == 0
    assert "0 of 6 files to do" in ccr(*RUN).err
    assert [r["source"] for r in ccr("frames", "results").records if r.get("last")] == [f"archive/{k}" for k in KEYS]


def test_a_new_row_in_the_roster_redoes_only_the_sources_that_it_touches(ccr, archive):
    Path("s.csv").write_text("path,recorded\narchive/cam1,2019-05-01\narchive/cam2,2021-05-01\n")
    Path("r.csv").write_text("individual,from,to\nAsh,,\n")
    assert "has none" in ccr("run", archive / "cam1/0.mp4", "--roster", "r.csv").err
    ccr(*RUN, "--roster", "r.csv", "--sources", "s.csv")
    before, name = written_at(), next(n for r in ccr("frames", "results/cam2").records for n in r["names"])
    Path("r.csv").write_text(f"individual,from,to\n{name},,2020\n")
    ccr(*RUN, "--roster", "r.csv", "--sources", "s.csv")
    assert redone(before) == [f"results/{key}.jsonl" for key in KEYS[3:]]
    assert all(name not in r["names"] and r["scores"][name] == 0 for r in ccr("frames", "results/cam2").records)


def test_a_damaged_or_newer_manifest_is_refused_and_half_a_line_in_a_log_is_not(ccr, archive):
    ccr(*RUN, "--shard", "1/6")
    with next(Path("results/manifest").glob("*.log")).open("a") as log:
        log.write('{"key": "cam1/')
    assert ccr("run", "--status", "results").records[-1]["done"] == 1
    settings = Path("results/manifest/settings.json")
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"format": 99}))
    assert ccr("bouts", "results").is_refusal("newer")
    settings.write_text("{")
    assert ccr(*RUN).is_refusal("settings.json", "damaged")


@pytest.mark.parametrize("first", [0, 1])
def test_shards_share_the_files_out_once_and_evenly_by_size(first):
    sizes = {f"{n}.mp4": 10**6 * (1 + n * 7919 % 1000) for n in range(300)}
    shares = [Shard.of(f"{number}/7").share_of(sizes) for number in range(first, first + 7)]
    loads = [sum(map(sizes.get, share)) for share in shares]
    assert sorted(key for share in shares for key in share) == sorted(sizes) and max(loads) < 1.01 * min(loads)


def test_slurm_gives_each_task_of_each_array_job_a_shard(ccr, monkeypatch):
    def shard(**variables):
        monkeypatch.setattr(os, "environ", {f"SLURM_{name}": str(value) for name, value in variables.items()})
        return Shard.of("slurm")

    array = {"ARRAY_TASK_MIN": 4, "ARRAY_TASK_MAX": 8, "ARRAY_TASK_STEP": 2, "ARRAY_TASK_COUNT": 3}
    shards = [shard(**array, ARRAY_TASK_ID=j, STEP_NUM_TASKS=2, PROCID=t) for j in (4, 6, 8) for t in (0, 1)]
    assert shards == [Shard(number, 6) for number in range(1, 7)]
    assert shard(**array, ARRAY_TASK_ID=6, NTASKS=4, PROCID=0) == Shard(2, 3)
    assert shard(STEP_NUM_TASKS=4, PROCID=3) == Shard(4, 4)
    os.environ.update({f"SLURM_{k}": str(v) for k, v in (array | {"ARRAY_TASK_ID": 4, "ARRAY_TASK_COUNT": 2}).items()})
    assert ccr(*RUN, "--shard", "slurm").is_refusal("plain range")
    assert ccr(*RUN, "--shard", "3/2").is_refusal("--shard 3/2")

import errno
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from barcodes import encode
from conftest import alike, results_in
from processes import ended, needs_posix, start, wait_for, with_little_room

from ccrtools.archive import filling
from ccrtools.networks.runtime import Runtime
from ccrtools.stages import read

RUN = ("run", "archive", "--results", "results")


def leftovers():
    return [path for path in Path("results").rglob("*") if path.suffix in (".part", ".drafts")]


def has_begun():
    return any(Path("results/manifest").glob("*.drafts/*/*"))


@needs_posix
def test_killed_twenty_times_at_random_a_run_ends_as_an_undisturbed_one_does(ccr, archive):
    ended(start("--version"))
    began, rng, kills, rounds = time.monotonic(), random.Random(0), 0, 0
    assert ended(start("run", archive, "--results", "undisturbed")) == 0
    seconds, wanted = time.monotonic() - began, results_in("undisturbed")
    while kills < 20:
        folder, status = f"results{(rounds := rounds + 1)}", None
        while status != 0:
            done = {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*.jsonl")}
            status = ended(
                start("run", archive, "--results", folder), rng.uniform(0, 0.7 * seconds) if kills < 20 else 240
            )
            kills += status is None
            assert status in (0, None) and all(alike(own, wanted[key]) for key, own in results_in(folder).items())
            assert sum(path.stat().st_mtime_ns != moment for path, moment in done.items()) <= 1
        assert list(results_in(folder)) == list(wanted) and not list(Path(folder).rglob("*.drafts"))


@needs_posix
@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_a_signal_ends_a_run_with_no_draft_traceback_or_process_left(archive, video, stop, status):
    for copy in range(40):
        os.link(shutil.copy(video, "long.mp4") if copy == 0 else "long.mp4", archive / f"{copy}.mp4")
    process = start(*RUN, "--every", 1)
    wait_for(has_begun)
    os.kill(process.pid, stop)
    assert ended(process) == status and not leftovers() and "Traceback" not in Path("log").read_text()
    assert len(results_in("results")) < 3
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


@needs_posix
def test_a_second_run_on_the_same_files_is_refused_and_other_shards_are_not(ccr, archive):
    first = start(*RUN, "--shard", "1/2", "--every", 1)
    wait_for(has_begun)
    os.kill(first.pid, signal.SIGSTOP)
    try:
        assert ccr(*RUN, "--shard", "1/2", "--every", 1).is_refusal("another run")
        assert ccr(*RUN, "--every", 1).is_refusal("another run")
        assert ccr(*RUN, "--shard", "2/2", "--every", 1).status == 0
    finally:
        os.kill(first.pid, signal.SIGCONT)
    assert ended(first) == 0 and ccr("run", "--status", "results").records[-1]["done"] == 6


def test_a_draft_that_is_cleared_away_never_passes_for_a_video_with_no_frames(ccr, archive, monkeypatch):
    def clearing(source):  # as another run does where there are no locks, or this one on its way out
        for draft in Path("results/manifest").glob("*.drafts/*/*"):
            draft.unlink()
        return "0" * 64

    monkeypatch.setattr(filling, "content_hash", clearing)
    assert ccr(*RUN, "--shard", "1/6", "--quiet").is_refusal("results") and not results_in("results")


@needs_posix
def test_shards_that_begin_together_make_one_manifest(ccr, archive):
    assert list(map(ended, [start(*RUN, "--shard", f"{number}/3") for number in (1, 2, 3)])) == [0, 0, 0]
    assert alike(ccr("frames", "results").records, ccr("run", archive).records)


@needs_posix
def test_a_full_disk_stops_the_run_with_one_line_and_only_whole_results(ccr, archive, video):
    shutil.copy(video, archive / "cam2/long.mp4")
    assert ended(start(*RUN, "--quiet", prepare=with_little_room)) == 2 and not leftovers()
    assert Path("log").read_text().count("\n") == 1 and "results: cannot be written" in Path("log").read_text()
    assert all(own[-1]["last"] for own in results_in("results").values()) and len(results_in("results")) < 7
    assert ccr(*RUN).status == 0 and len(results_in("results")) == 7


def test_a_read_only_folder_is_one_line_and_can_still_be_read(ccr, archive, monkeypatch):
    ccr(*RUN, "--shard", "1/2")

    def refusing(original):
        def call(path, *rest, **more):
            if "results" in Path(path).parts[-3:]:  # permissions would not stop root
                raise OSError(errno.EROFS, "Read-only file system")
            return original(path, *rest, **more)

        return call

    for name in ("open", "mkdir"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    assert ccr(*RUN).is_refusal("results", "Read-only")
    assert ccr("run", archive, "--results", "new/results").is_refusal("Read-only")
    assert ccr("run", "--status", "results").records[-1]["done"] == 3


@pytest.mark.parametrize("is_open", [False, True])
def test_a_video_that_vanishes_fails_alone_and_is_done_once_it_is_back(ccr, archive, monkeypatch, is_open):
    def vanishing(path, decoding):
        video = read_video(path, decoding) if is_open else None
        if path.endswith(str(Path("cam2/1.mp4"))):
            Path(path).rename("away.mp4")
        return video or read_video(path, decoding)

    read_video = read.Video
    with monkeypatch.context() as patches:
        patches.setattr(read, "Video", vanishing)
        outcome = ccr(*RUN)
    assert outcome.status == 1 and "1.mp4" in outcome.err and len(results_in("results")) == 5
    assert "1 failed" in ccr(*RUN).err
    Path("away.mp4").rename(archive / "cam2/1.mp4")
    assert "6 of 6 files done" in ccr(*RUN).err


@needs_posix
def test_a_stage_that_dies_mid_pipe_never_passes_for_a_clean_end(ccr, best, video):
    stage = subprocess.Popen([sys.executable, "-m", "ccrtools", "frames", *[video] * 99], stdout=subprocess.PIPE)
    lines = [stage.stdout.readline() for _ in range(9)]
    stage.kill()
    stage.communicate()
    named = ccr("run", "--models", best, given=b"".join(lines)[:-20])
    assert named.status == 1 and "line 9: is cut off" in named.err
    assert len(named.records) == 8 and not any("last" in record for record in named.records)
    assert ccr("bouts", given=named).out.splitlines()[-1].endswith(b"partial")


def test_a_gpu_that_runs_out_of_memory_gets_half_the_batch_and_gives_the_same(ccr, best, video, monkeypatch):
    def upload(runtime, pixels):
        if pixels.size > room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return original(runtime, pixels)

    wanted, original, room = ccr("run", video, "--models", best).records, Runtime.upload, 420_000
    monkeypatch.setattr(Runtime, "upload", upload)
    outcome = ccr("run", video, "--models", best, "--batch", 16)
    assert outcome.status == 0 and "batches of 2" in outcome.err and alike(outcome.records, wanted)
    room = 1
    assert ccr("run", video, "--models", best, "--quiet").is_refusal("--device cpu")
    monkeypatch.setattr(Runtime, "upload", lambda *_: torch.empty(1 << 60, dtype=torch.uint8))
    assert ccr("run", video, "--models", best, "--quiet").is_refusal("ran out of memory")


@needs_posix
@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile secret.mp4\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nsecret.mp4\n#EXT-X-ENDLIST\n",
        '<?xml version="1.0"?><MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" type="static"><Period>'
        '<AdaptationSet contentType="video"><Representation><BaseURL>secret.mp4</BaseURL></Representation>'
        "</AdaptationSet></Period></MPD>",
    ],
)
def test_a_playlist_posing_as_a_video_opens_nothing_else(playlist):
    os.mkfifo("secret.mp4")  # whoever opened this would wait for ever
    names = [f"a.{ending}" for ending in ("mp4", "avi", "m3u8", "mpd")]
    for name in names:
        Path(name).write_text(playlist)
    assert ended(start("frames", ".", *names[2:]), 60) == 1
    assert Path("log").read_text().count("not a video") == 4 and "not an ordinary file" in Path("log").read_text()


def test_a_picture_past_the_limit_is_refused_from_its_header(ccr):
    Path("a.ppm").write_bytes(b"P6 20000 20000 255 ")
    Path("a.avi").write_bytes(b"YUV4MPEG2 W16000 H16000 F25:1\nFRAME\n")
    outcome = ccr("frames", "a.ppm", "a.avi", encode("a.mp4"))
    assert outcome.status == 1 and len(outcome.records) == 17 and outcome.err.count("over 250 megapixels") == 2

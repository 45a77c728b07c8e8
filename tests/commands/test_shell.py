"""What only a real process shows."""

import subprocess
import sys
from pathlib import Path

import pytest
from barcodes import encode

CCRTOOLS = [sys.executable, "-m", "ccrtools"]


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "ccrtools", *arguments]
    report = subprocess.run(command, capture_output=True, text=True, input="").stderr
    return {line.split("|")[-1].strip().split(".")[0] for line in report.splitlines()}


def test_torch_is_imported_only_to_run_a_network():
    Path("t.csv").write_text("video,start,end,individual\na.mp4,0,1,A\n")
    assert not imported_by("--help") & {"torch", "numpy", "av"}
    assert not imported_by("crop") & {"torch", "av", "scipy"}
    assert "torch" not in imported_by("frames", encode("a.mp4")) | imported_by("eval-ap", "--labels", "t.csv")


def test_a_closed_pipe_ends_a_stage_quietly():
    stage = subprocess.Popen(
        [*CCRTOOLS, "frames", *[encode("a.mp4")] * 500], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    stage.stdout.readline()
    stage.stdout.close()
    assert (stage.wait(60), stage.stderr.read()) == (0, b"")


@pytest.mark.parametrize(
    "arguments",
    [
        ["--no-such"],
        ["--every", "0"],
        ["--every", "2", "--fps", "1"],
        ["--start", "soon"],
        ["--start", "5", "--end", "2"],
    ],
)
def test_a_wrong_option_is_one_line_and_status_2(ccr, arguments):
    assert ccr("frames", encode("a.mp4"), *arguments).is_refusal(arguments[0])


def test_a_device_that_is_not_there_is_one_line(ccr, best, video):
    assert ccr("run", video, "--models", best, "--device", "cuda:99").is_refusal("--device cpu")
    assert ccr("run", video, "--models", best, "--device", "cpu", "--decoder", "nvdec").is_refusal("CUDA")

"""What only a real process shows."""

import subprocess
import sys

import pytest
from barcodes import encode

CCRTOOLS = [sys.executable, "-m", "ccrtools"]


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
        ["--fps", "nan"],
        ["--fps", "inf"],
        ["--start", "soon"],
        ["--start", "5", "--end", "2"],
    ],
)
def test_a_wrong_option_is_one_line_and_status_2(ccr, arguments):
    assert ccr("frames", encode("a.mp4"), *arguments).is_refusal(arguments[0])


def test_a_device_that_is_not_there_is_one_line(ccr, best, video):
    assert ccr("run", video, "--models", best, "--device", "cuda:99").is_refusal("--device cpu")
    assert ccr("run", video, "--models", best, "--device", "cpu", "--decoder", "nvdec").is_refusal("CUDA")

"""A command with no network starts quickly as long as it imports no large library that it does not use."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from barcodes import encode
from results import filmed

LARGE = {"av", "cv2", "jinja2", "matplotlib", "numpy", "openpyxl", "PIL", "rich", "scipy", "skimage", "torch", "yaml"}
CAM = {"kind": "group", "threshold": 0.5, "width": 1, "height": 1, "data": "eJz7DwABAAEA"}


@pytest.mark.parametrize(
    ("command", "allowed"),
    [
        ("--help", ""),
        ("track a.jsonl", ""),
        ("frames a.mp4", "numpy av cv2 PIL"),
        ("crop a.jsonl", "numpy cv2"),
        ("bouts a.jsonl", "numpy"),
        ("export --format csv a.jsonl", "numpy"),
        ("associations --window 1 --sources days.csv a.jsonl", "numpy"),
        ("captures --sources days.csv a.jsonl", "numpy"),
        ("eval-ap --labels tags.csv a.jsonl", "numpy"),
        ("labels tags.csv", "numpy"),
    ],
)
def test_a_command_imports_only_the_large_libraries_that_it_needs(command, allowed):
    encode("a.mp4", indices=range(3))
    Path("a.jsonl").write_text("".join(json.dumps(record | {"cam": CAM}) + "\n" for record in filmed("AAAAA")))
    Path("tags.csv").write_text("video,start,end,individual\na.mp4,0,1,Ash\n")
    Path("days.csv").write_text("path,camera,recorded\na.mp4,A,2020-01-01 12:00:00\n")
    words = [sys.executable, "-X", "importtime", "-m", "ccrtools", *command.split()]
    report = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    assert {line.split("|")[-1].strip() for line in report.splitlines()} & LARGE <= set(allowed.split())

import json
from pathlib import Path

import numpy as np
import pytest
from barcodes import encode, index_of, picture
from PIL import Image

from ccrtools.files import safe_name


def test_images_are_lossless_and_their_paths_relative(ccr):
    Image.fromarray(picture(9)).save("a.png")
    ccr("frames", "a.png", "--out", "out")
    record = json.loads(Path("out/records.jsonl").read_text())
    assert (np.asarray(Image.open(Path("out", record["image"]))) == picture(9)).all()


def test_cameras_that_reuse_a_file_name_keep_their_own_images(ccr):
    for camera, index in (("one", 1), ("two", 2)):
        Path("in", camera).mkdir(parents=True)
        encode(f"in/{camera}/a.mp4", indices=[index])
    ccr("frames", "in", "--out", "out")
    assert [index_of(np.asarray(Image.open(record["image"]))) for record in ccr("frames", "out").records] == [1, 2]


def test_a_folder_that_holds_anything_is_never_written_to(ccr):
    encode("a.mp4")
    assert ccr("frames", "a.mp4", "--out", ".").is_refusal("new or empty")
    assert [path.name for path in Path().iterdir()] == ["a.mp4"]


def test_a_stages_output_inside_an_archive_is_not_read_as_footage(ccr):
    ccr("frames", encode("a.mp4", indices=[0]), "--out", "out")
    assert [record["source"] for record in ccr("frames", ".").records] == ["./a.mp4"]


def test_an_unfinished_folder_is_not_read_as_photos(ccr):
    ccr("frames", encode("a.mp4"), "--out", "out")
    Path("out/records.jsonl").rename("out/.records.unfinished")
    assert ccr("frames", "out").is_refusal("not finished")


@pytest.mark.parametrize("name", ["a/b", "..", "a\\b", "CON", "nul.x", "-rf", ".hidden", "x" * 300, "a:b", "Flo ", "?"])
def test_an_awkward_name_becomes_one_harmless_and_distinct_file_name(name):
    safe = safe_name(name)
    assert Path(safe).name == safe != name and len(safe) < 70 and safe[0].isalnum() | safe.startswith("_")
    assert safe != safe_name(name + "?") and safe_name("Taï 007") == "Taï 007"

"""Files that other people's programs wrote. The expected counts are those published with them."""

import csv
import io
from collections import Counter

import pytest
from annotated import photo
from barcodes import encode


@pytest.fixture
def labels(ccr, public_data):
    return lambda name, *options: ccr("labels", public_data / "annotation-formats" / name, *options)


def tagged(outcome):
    assert outcome.status == 0, outcome.err
    return [row for row in csv.DictReader(io.StringIO(outcome.out.decode())) if row["individual"] != "partial"]


@pytest.mark.parametrize(
    ("name", "options", "rows", "names", "sources"),
    [
        ("via3-project-1.json", "", 13, 2, 4),
        ("via3-project-2.json", "", 5, 1, 1),
        ("via3-export-coordinates.csv", "", 44, 43, 1),
        ("via3-export-segments-edited.csv", "", 3, 2, 1),
        ("via2-project.json", "", 128, 10, 121),
        ("via2-export.csv", "", 128, 10, 121),
        ("boris-aggregated-v8.csv", "--tagged everyone", 324, 23, 50),
        ("boris-aggregated-v9.tsv", "--tagged some", 6, 2, 1),
        ("boris-tabular-old.csv", "--tagged some", 15, 1, 1),
        ("boris-tabular-v9.csv", "--tagged everyone", 4, 2, 1),
        ("boris-project.boris", "--tagged some", 11, 2, 2),
        ("cvat-video.xml", "", 42, 1, 1),
        ("pascal-voc.xml", "", 2, 1, 1),
        ("coco.json", "", 21, 7, 21),
        ("camtrap-dp-observations.csv", "--name-from scientificName", 5, 5, 5),
        ("camtrap-dp-media.csv", "", 5, 0, 5),
    ],
)
def test_each_file_gives_its_counts_without_its_footage(labels, name, options, rows, names, sources):
    found = tagged(labels(name, *options.split()))
    assert len(found) == rows
    assert len({row["individual"] for row in found} - {"", "unknown"}) == names
    assert len({row.get("video") or row["image"] for row in found}) == sources


def test_what_cannot_be_worked_out_is_refused_with_its_cause(labels):
    assert labels("via3-project-zero-length.json").is_refusal("40 segments", "zero length")
    assert labels("boris-aggregated-old.tsv", "--tagged", "some").is_refusal("length of video_test_25fps_180s.mp4")
    assert labels("cvat-video.xml", "--table", "tags").is_refusal("frame rate")


def test_boris_points_fall_in_the_videos_that_boris_says(labels):
    found = tagged(labels("boris-aggregated-v8.csv", "--tagged", "some"))
    assert Counter(row["video"][-12:-8] for row in found) == {"GH01": 105, "GH02": 157, "GH03": 62}


def test_the_old_aggregated_layout_agrees_with_the_new_once_it_has_a_video(labels):
    encode("video_test_25fps_180s.mp4", "mjpeg", {}, indices=[0] * 4499, size=(16, 16), pixels="yuvj420p")
    old, new = (labels(f"boris-aggregated-{age}.tsv", "--tagged", "some", "--videos", ".") for age in ("old", "v9"))
    assert tagged(old) == tagged(new)
    assert tagged(old)[0]["start"] == "86.205"


def test_camtrap_boxes_become_pixels_where_the_picture_is_found(labels):
    photo("small_cat.jpg", (200, 100))
    outcome = labels("camtrap-dp-observations.csv", "--table", "boxes", "--videos", ".")
    assert (outcome.status, outcome.out.decode().splitlines()[1:]) == (1, ["small_cat.jpg,20,20,80,60,"])

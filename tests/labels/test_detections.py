import json
import shutil
from pathlib import Path

import pytest
from PIL import Image


def photo(path, size=(200, 100), **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size).save(path, **options)


def megadetector(*images, **info):
    categories = {"1": "animal", "2": "person", "3": "vehicle"}
    Path("md.json").write_text(json.dumps({"info": info, "detection_categories": categories, "images": images}))
    return "--from", "md.json"


def seen(conf=0.9, category="1", **more):
    return {"category": category, "conf": conf, "bbox": [0.1, 0.2, 0.5, 0.4]} | more


def boxes(outcome):
    return {r["frame"]: [region["box"] for region in r["regions"]] for r in outcome.records if r["regions"]}


def test_megadetectors_animals_become_pixels_of_the_upright_photo(ccr):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo("card/site1/a.jpg", exif=exif)
    given = megadetector({"file": "site1\\a.jpg", "detections": [seen(), seen(category="2"), seen(0.1)]})
    outcome = ccr("detect-bodies", "card", *given)
    assert outcome.records[0]["regions"] == [{"box": [10, 40, 60, 120], "kind": "body", "score": 0.9}]
    assert (
        outcome.status == 0 and len(ccr("detect-bodies", "card", *given, "--threshold", 0.1).records[0]["regions"]) == 2
    )


def test_the_threshold_that_the_file_advises_is_used(ccr):
    photo("a.jpg")
    advice = {"typical_detection_threshold": 0.8}
    given = megadetector({"file": "a.jpg", "detections": [seen(0.7), seen(0.85)]}, detector_metadata=advice)
    assert [region["score"] for region in ccr("detect-bodies", "a.jpg", *given).records[0]["regions"]] == [0.85]


@pytest.mark.parametrize("root", ["", "D:\\traps\\", "/mnt/old/"])
def test_a_photo_never_takes_the_boxes_of_a_namesake_from_another_camera(ccr, root):
    photo("card/site1/a.jpg")
    photo("card/site2/a.jpg")
    given = megadetector({"file": f"{root}site1/a.jpg", "detections": [seen()]})
    both, other = ccr("detect-bodies", "card", *given), ccr("detect-bodies", "card/site2", *given)
    assert [Path(record["source"]).parent.name for record in both.records] == ["site1"]
    assert (both.status, other.status, other.out) == (1, 1, b"") and "not in md.json" in other.err


def test_a_photo_that_megadetector_failed_on_does_not_pass_for_an_empty_one(ccr):
    photo("a.jpg")
    photo("b.jpg")
    given = megadetector({"file": "a.jpg", "failure": "image access"}, {"file": "b.jpg", "detections": []})
    outcome = ccr("detect-bodies", "a.jpg", "b.jpg", *given)
    assert [(record["source"], record["regions"]) for record in outcome.records] == [("b.jpg", [])]
    assert outcome.status == 1 and "a.jpg (image access)" in outcome.err


def test_no_listed_frame_of_a_video_is_passed_over_and_unlisted_ones_are_marked(ccr, video):
    shutil.copy(video, "a.mp4")
    entry = {"file": "a.mp4", "frames_processed": list(range(0, 96, 10)), "detections": [seen(frame_number=10)]}
    outcome = ccr("detect-bodies", "a.mp4", *megadetector(entry))
    assert [(r["frame"], "looked" in r) for r in outcome.records] == [(frame, False) for frame in range(0, 96, 10)]
    assert boxes(outcome) == {10: [[64, 72, 384, 216]]}
    every_fifth = ccr("detect-bodies", "a.mp4", "--from", "md.json", "--every", 5).records
    assert [record.get("looked", True) for record in every_fifth] == [True, False] * 10


@pytest.mark.parametrize(
    "text",
    [
        "1,-1,10,20,30.4,40,0.9,-1,-1,-1\n4,-1,-5,20,30,40,0.8,-1,-1,-1\n",
        "\ufeff1 -1 10 20 30.4 40 0.9\r\n\r\n4  -1  -5  20  30  40  0.8",
        "Site 4\n;;;;;;\n1;-1;10;20;30,4;40;0,9\n4;-1;-5;20;30;40;0,8\n;;;;;;\n",
        "1,-1,10,20,30.4,40\r4,-1,-5,20,30,40\r",
        "frame,id,bb_left,bb_top,bb_width,bb_height\n4,1,-5,20,30,40\n1,1,10,20,30.4,40\n",
        "1,1,10,20,30.4,40,1,1,1\n1,2,99,99,30,40,0,7,1\n4,1,-5,20,30,40,1,1,1\n",
        "1,-1,10,20,30.4,40,-1,-1,-1,-1\n4,-1,-5,20,30,40,-1,-1,-1,-1\n",
    ],
)
def test_mot_tables_count_frames_from_1_however_they_are_saved(ccr, video, text):
    Path("det.txt").write_text(text, encoding="utf-8")
    outcome = ccr("detect-bodies", video, "--from", "det.txt")
    assert (outcome.status, len(outcome.records)) == (0, 32)
    assert boxes(outcome) == {0: [[10, 20, 40, 60]], 3: [[0, 20, 25, 60]]}


def test_mot_scores_with_no_bound_keep_their_order_and_a_quarter_are_weak(ccr, video):
    Path("det.txt").write_text("".join(f"1,-1,10,20,30,40,{score}\n" for score in (-3, 0, 1, 2, 5, 40, 70, 90)))
    scores = [region["score"] for region in ccr("detect-bodies", video, "--from", "det.txt").records[0]["regions"]]
    assert scores == sorted(set(scores)) and sum(score < 0.5 for score in scores) == 2 and scores[-1] == 1


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("d.txt", "0,-1,10,20,30,40\n", ["line 1", "from 1"]),
        ("d.txt", "1,-1,10,20,30,40\n2,-1,10", ["line 2", "cut off"]),
        ("d.txt", "1,-1,10,20,30,40\n2,-1,10,x,30,40", ["line 2", "not a number"]),
        ("d.txt", "frame,id,x1,y1,x2,y2\n1,1,10,20,30,40\n", ["line 1", "width"]),
        ("d.csv", "image,x1,y1,x2,y2\na.jpg,0.1,0.1,0.5,0.5\n", ["pixels"]),
        ("d.json", '{"images": [{"file": "a.jpg", "detec', ["cut off"]),
        ("d.json", '{"images": [{"file_name": "a.jpg"}]}', ["MegaDetector", "`file`"]),
        ("d.json", "[1, 2]", ["MegaDetector"]),
        ("d.json", json.dumps({"images": [{"file": "a.jpg", "detections": [seen(bbox=[5, 5, 90, 90])]}]}), ["a.jpg"]),
        ("d.json", json.dumps({"images": [{"file": "a.mp4", "detections": [seen()]}]}), ["frame_number"]),
    ],
)
def test_a_bad_file_is_one_line_with_the_cause(ccr, video, name, text, words):
    Path(name).write_text(text)
    assert ccr("detect-bodies", video, "--from", name).is_refusal(name, *words)


def test_a_mot_table_is_for_one_video_and_that_video(ccr, troop, video):
    Path("det.txt").write_text("500,-1,10,20,30,40\n")
    assert ccr("detect-bodies", troop / "test", "--from", "det.txt").is_refusal("one video")
    outcome = ccr("detect-bodies", video, "--from", "det.txt")
    assert outcome.status == 1 and "ends before frame 499" in outcome.err


def test_records_get_bodies_from_a_table_with_no_need_of_their_source(ccr):
    Path("b.csv").write_text("video,frame,x1,y1,x2,y2,Confidence\ngone.mp4,3,1,2,30,40,0.7\n")
    given = [{"source": "gone.mp4", "frame": 3, "width": 20, "height": 50}]
    (record,) = ccr("detect-bodies", "--from", "b.csv", given=given).records
    assert record["regions"] == [{"box": [1, 2, 20, 40], "kind": "body", "score": 0.7}]

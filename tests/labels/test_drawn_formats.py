"""VIA, CVAT, COCO, Pascal VOC, YOLO and Camtrap DP."""

import json
from pathlib import Path

import pytest
from annotated import CAMTRAP_MEDIA, as_csv, camtrap, coco, cvat, cvat_box, lines_of, photo, saved, via2, via3, voc
from barcodes import encode

WHO = {"aname": "Chimp", "type": 2, "options": {"0": "Flo", "1": "Fifi"}}
WHAT = {"aname": "Activity", "type": 1, "options": {}}
RECT = {"name": "rect", "x": 10, "y": 20, "width": 40, "height": 20}
BOX = {"bbox": [10, 20, 40, 20]}


def labels(ccr, content, *options, status=0):
    return lines_of(ccr("labels", saved("file", content), *options), status)


def test_via3_options_become_names_and_an_unnamed_segment_is_unknown(ccr):
    project = via3(("1", [1, 2], [], {"1": "0,1"}), ("1", [3, 4], [], {"1": "_DEFAULT"}), attributes={"1": WHO})
    assert labels(ccr, project) == ["a.mp4,1,2,Flo", "a.mp4,1,2,Fifi", "a.mp4,3,4,unknown"]


def test_the_attribute_that_holds_the_name_is_never_guessed(ccr):
    saved("p.json", via3(("1", [1, 2], [], {"1": "0", "2": "feed"}), attributes={"1": WHO, "2": WHAT}))
    assert ccr("labels", "p.json").is_refusal("Chimp", "Activity", "--name-from")
    assert ccr("labels", "p.json", "--name-from", "ape").is_refusal("ape", "Chimp", "Activity")
    for choice in ("chimp", "1"):
        assert lines_of(ccr("labels", "p.json", "--name-from", choice)) == ["a.mp4,1,2,Flo"]


def test_a_segment_that_has_lost_an_edge_is_refused(ccr):
    table = as_csv(["file_list", "temporal_segment_start", "temporal_segment_end", "metadata"], ["a.mp4", "", 2, "{}"])
    assert ccr("labels", saved("t.csv", table)).is_refusal("line 2", "start (empty)")


def test_the_name_may_be_an_attribute_of_the_whole_video(ccr):
    project = via3(("1", [], [], {"1": "0"}), ("1", [1, 2], [], {"2": "feed"}), attributes={"1": WHO, "2": WHAT})
    assert labels(ccr, project, "--name-from", "Chimp") == ["a.mp4,1,2,Flo"]


def test_a_video_with_no_marks_is_not_taken_for_an_empty_one_unless_told(ccr):
    project = via3(("2", [1, 2], [], {"1": "Flo"}), files=("a.mp4", "b.mp4"))
    assert labels(ccr, project) == ["b.mp4,1,2,Flo"]
    assert labels(ccr, project, "--tagged", "everyone") == ["b.mp4,1,2,Flo", "a.mp4,,,"]


def test_two_files_of_one_name_in_a_project_are_not_taken_for_one(ccr):
    segments = [(view, [1, 2], [], {"1": "Flo"}) for view in "123"]
    assert labels(ccr, via3(*segments, files=("a.mp4", "a.mp4", "b.mp4"))) == ["b.mp4,1,2,Flo"]
    images = via2(a=[(RECT, {})], b=[(RECT, {})])
    assert labels(ccr, images | {"a.jpg8": images["a.jpg9"] | {"size": 8}}) == ["b.jpg,10,20,50,40,"]


def test_via3_exports_read_as_the_project_does(ccr):
    file = json.dumps(["file:///C:/My%20films/a.mp4"])
    full = f"# ATTRIBUTE = {json.dumps({'1': WHO})}\n"
    full += "# CSV_HEADER = metadata_id,file_list,flags,temporal_coordinates,spatial_coordinates,metadata\n"
    segments = "# CSV_HEADER = metadata_id,file_list,temporal_segment_start,temporal_segment_end,metadata\n"
    assert labels(ccr, full + as_csv(["m", file, 0, "[1,2]", "[]", '{"1":"0"}'])) == ["C:/My films/a.mp4,1,2,Flo"]
    assert labels(ccr, segments + as_csv(["m", file, 1, 2, '{"Chimp":"Flo"}'])) == ["C:/My films/a.mp4,1,2,Flo"]


@pytest.mark.parametrize(
    "xy",
    [
        [2, 10, 20, 20, 20],
        [3, 20, 30, 10],
        [4, 20, 30, 10, 10],
        [7, 10, 25, 30, 20, 15, 40],
        [9, 10, 30, 20, 20, 30, 30],
    ],
)
def test_a_file_with_intervals_and_shapes_gives_either_table(ccr, xy):
    project = via3(("1", [1, 2], [], {"1": "Flo"}), ("1", [1.03], xy, {"1": "Flo"}))
    assert labels(ccr, project) == ["a.mp4,1,2,Flo"]
    assert ccr("labels", "file", "--table", "boxes").is_refusal("a.mp4", "--frame-rate")
    assert labels(ccr, project, "--table", "boxes", "--frame-rate", 25) == ["a.mp4,25,10,20,30,40,Flo"]


def test_a_shape_is_put_on_the_frame_that_a_video_of_uneven_rate_shows_then(ccr):
    encode("a.mp4", indices=range(5), times=[0, 0.04, 0.5, 0.54, 1])
    assert labels(ccr, via3(("1", [0.9], [2, 1, 2, 3, 4], {"1": "Flo"}))) == ["a.mp4,3,1,2,4,6,Flo"]


def test_via2_reads_alike_as_a_project_as_annotations_and_as_csv(ccr):
    ellipse = {"name": "ellipse", "cx": 50, "cy": 50, "rx": 20, "ry": 10, "theta": 1.5707963268}
    images = via2(a=[(RECT, {"who": {"Flo": True, "Fifi": False}}), (ellipse, {})], b=[])
    rows = [
        ["a.jpg", "{}", json.dumps(r["shape_attributes"]), json.dumps(r["region_attributes"])]
        for r in images["a.jpg9"]["regions"]
    ]
    table = as_csv(
        ["#filename", "file_attributes", "region_shape_attributes", "region_attributes"], *rows, ["b.jpg", *["{}"] * 3]
    )
    for content in (images, {"_via_img_metadata": images}, table):
        assert labels(ccr, content) == ["a.jpg,10,20,50,40,Flo", "a.jpg,40,30,60,70,"]
        assert labels(ccr, content, "--table", "tags", "--tagged", "everyone") == [
            "a.jpg,,,Flo",
            "a.jpg,,,unknown",
            "b.jpg,,,",
        ]


def test_a_picture_with_an_unboxed_animal_gives_tags_but_teaches_no_detector(ccr):
    images = via2(a=[(RECT, {"name": "Flo"}), ({"name": "point", "cx": 1, "cy": 1}, {"name": "Fifi"})], b=[(RECT, {})])
    assert labels(ccr, images) == ["b.jpg,10,20,50,40,"]
    assert labels(ccr, images, "--table", "tags") == ["a.jpg,,,Flo", "a.jpg,,,Fifi", "b.jpg,,,unknown"]


def test_cvat_tracks_end_at_outside_and_frames_without_a_box_are_empty(ccr):
    named = '<attribute name="Identity">Flo</attribute>'
    body = f'<track id="7" label="chimp">{cvat_box(12, 0, named)}{cvat_box(14, 1, named)}</track>'
    content = cvat(body, size=3, start=10, more="<source>a.mp4</source><frame_filter>step=2</frame_filter>")
    assert labels(ccr, content) == ["a.mp4,10,,,,,,", "a.mp4,12,10,20,50,40,Flo,7", "a.mp4,14,,,,,,"]
    assert labels(ccr, content, "--name-from", "label")[1] == "a.mp4,12,10,20,50,40,chimp,7"
    tags = labels(ccr, content, "--table", "tags", "--frame-rate", 10)
    assert tags == ["a.mp4,0,1,partial", "a.mp4,1.2,1.4,Flo", "a.mp4,1.6,999999,partial"]


def test_a_frame_deleted_from_a_cvat_task_is_not_empty(ccr):
    content = cvat(f'<track id="0" label="Flo">{cvat_box(0)}{cvat_box(2)}</track>', size=3)
    assert [line.split(",")[1] for line in labels(ccr, content)] == ["0", "2"]


def test_a_cvat_project_numbers_frames_on_from_one_task_to_the_next(ccr):
    tasks = "".join(
        f"<task><id>{n}</id><size>2</size><mode>interpolation</mode><source>{n}.mp4</source></task>" for n in (1, 2)
    )
    track = f'<track id="0" label="Flo" task_id="2">{cvat_box(3)}</track>'
    content = f"<annotations><meta><project><tasks>{tasks}</tasks></project></meta>{track}</annotations>"
    assert labels(ccr, content)[2:] == ["2.mp4,0,,,,,,", "2.mp4,1,10,20,50,40,Flo,0"]


def test_a_cvat_job_is_of_the_video_that_it_is_named_after(ccr):
    saved("day1.xml", cvat(f'<track id="0" label="Flo">{cvat_box(0)}</track>', size=1, more="").replace("task", "job"))
    assert ccr("labels", "day1.xml").is_refusal("does not name its video")
    saved("disk/day1.MOV", "")
    assert lines_of(ccr("labels", "day1.xml", "--videos", "disk")) == ["disk/day1.MOV,0,10,20,50,40,Flo,0"]


def test_cvat_images_give_the_box_round_each_shape(ccr):
    shapes = (
        cvat_box(0, more='label="Flo" rotation="90"')
        + '<polygon label="Fifi" points="1,2;9,3;4,8"/><tag label="night"/>'
    )
    body = f'<image name="a.jpg" width="200" height="100">{shapes}</image><image name="b.jpg"/>'
    assert labels(ccr, cvat(body, "annotation")) == ["a.jpg,20,10,40,50,Flo", "a.jpg,1,2,9,8,Fifi", "b.jpg,,,,,"]
    assert labels(ccr, cvat(body.replace("a.jpg", "frame_000012")))[0] == "a.mp4,12,20,10,40,50,Flo"


def test_coco_gives_corners_and_finds_its_images_in_the_usual_folder(ccr):
    photo("train/a.jpg")
    polygon = {"segmentation": [[1, 2, 9, 3, 4, 8]], "attributes": {"name": "Fifi"}, "image_id": 2}
    saved(
        "annotations/instances_train.json",
        coco(BOX | {"attributes": {"name": 7}}, polygon, images=("a.jpg", "b.jpg", "c.jpg")),
    )
    wanted = ["train/a.jpg,10,20,50,40,7", "train/b.jpg,1,2,9,8,Fifi", "train/c.jpg,,,,,"]
    assert lines_of(ccr("labels", "annotations")) == wanted


def test_coco_camera_traps_labels_whole_images(ccr):
    notes = [{}, {"image_id": 2, "category_id": 2}, {"image_id": 3, "sequence_level_annotation": True}]
    assert labels(ccr, coco(*notes, images=("a.jpg", "b.jpg", "c.jpg", "d.jpg"), names=("Flo", "empty"))) == [
        "a.jpg,,,Flo",
        "b.jpg,,,",
    ]


@pytest.mark.parametrize("annotations", [[BOX, BOX], [BOX | {"iscrowd": 1}]])
def test_a_crowd_or_a_name_on_two_boxes_teaches_no_count(ccr, annotations):
    assert labels(ccr, coco(*annotations), "--table", "tags") == ["a.jpg,,,Flo", "a.jpg,,,partial"]


def test_boxes_follow_a_resized_picture_but_not_a_turned_one(ccr):
    photo("a.jpg", (400, 200))
    assert labels(ccr, coco(BOX)) == ["a.jpg,20,40,100,80,Flo"]
    photo("a.jpg", orientation=6)
    assert ccr("labels", "file").is_refusal("a.jpg", "turned")


def test_pascal_voc_pairs_with_its_image_and_counts_from_1_only_in_the_challenges_own_files(ccr):
    photo("set/JPEGImages/a.png")
    saved("set/Annotations/a.xml", voc("old name.jpg"))
    saved("set/Annotations/b.xml", voc("b.jpg", "<source><database>The VOC2007 Database</database></source>"))
    wanted = ["set/JPEGImages/a.png,10,20,50.5,40,Flo", "set/Annotations/b.jpg,9,19,50.5,40,Flo"]
    assert lines_of(ccr("labels", "set")) == wanted


@pytest.mark.parametrize("given", ["set", "set/data.yaml", "set/labels/train"])
@pytest.mark.parametrize("names", ["names: [Flo, 007]", "names:\n  0: Flo\n  1: '007'"])
def test_yolo_shares_become_pixels_of_the_upright_picture(ccr, given, names):
    for stem in "abc":
        photo(f"set/images/train/{stem}.JPG", (100, 200), orientation=6)
    saved("set/data.yaml", names)
    saved("set/labels/train/a.txt", "1 0.15 0.3 0.2 0.2\r\n0 0.1 0.1 0.5 0.2 0.3 0.9\n")
    saved("set/labels/train/b.txt", "")
    wanted = ["a.JPG,10,20,50,40,007", "a.JPG,20,10,100,90,Flo", "b.JPG,,,,,", "c.JPG,,,,,"]
    wanted = [f"set/images/train/{line}" for line in wanted]
    assert lines_of(ccr("labels", given)) == wanted[:3]
    assert lines_of(ccr("labels", given, "--tagged", "everyone")) == wanted


def test_darknet_labels_need_their_pictures_wherever_those_are(ccr):
    saved("obj/a.txt", "0 0.15 0.3 0.2 0.2 0.75\n")
    saved("obj.names", "Flo\n")
    assert ccr("labels", "obj/a.txt").is_refusal("a.jpg", "--videos")
    photo("disk/a.png")
    assert lines_of(ccr("labels", "obj", "--videos", "disk")) == ["disk/a.png,10,20,50,40,Flo,0.75"]
    assert ccr("labels", saved("obj/a.txt", "0 15 30 20 20")).is_refusal("a.txt, line 1", "shares")
    assert ccr("labels", saved("obj/a.txt", "3 .1 .1 .1 .1")).is_refusal("a.txt, line 1", "class 3")


@pytest.mark.parametrize("given", [["p"], ["p/datapackage.json"], ["p/observations.csv", "p/media.csv"]])
def test_camtrap_dp_counts_an_animal_once_however_often_it_was_classified(ccr, given):
    box = {"mediaID": "m1", "individualID": "Flo", "bboxX": 0.05, "bboxY": 0.2, "bboxWidth": 0.2, "bboxHeight": 0.2}
    clip = {
        "mediaID": "m4",
        "individualID": "Flo",
        "eventStart": "2020-05-30T06:00:02Z",
        "eventEnd": "2020-05-30T06:00:05Z",
    }
    others = [{"mediaID": "m2", "observationType": "Animal", "count": 2, "classifiedBy": who} for who in "AB"]
    saved(
        "p/observations.csv",
        camtrap(box, {"mediaID": "m1"}, *others, {"mediaID": "m3", "observationType": "blank"}, clip),
    )
    saved("p/media.csv", CAMTRAP_MEDIA)
    saved(
        "p/datapackage.json",
        {"resources": [{"name": name, "path": f"{name}.csv"} for name in ("media", "observations")]},
    )
    wanted = ["1.jpg,,,Flo", "2.jpg,,,unknown", "2.jpg,,,unknown", "3.jpg,,,", "4.mp4,2,5,Flo", "4.mp4,,,partial"]
    assert lines_of(ccr("labels", *given)) == [f"p/media/{line}" for line in wanted]
    photo("p/media/1.jpg")
    assert lines_of(ccr("labels", *given, "--table", "boxes")) == [
        "p/media/1.jpg,10,20,50,40,Flo",
        "p/media/3.jpg,,,,,",
    ]


def test_a_camtrap_dp_event_is_not_taken_to_hold_for_each_of_its_pictures(ccr):
    events = [
        {
            "observationLevel": "event",
            "individualID": "Flo",
            "eventStart": f"2020-05-30T{hour}:00:00Z",
            "eventEnd": f"2020-05-30T{hour}:00:09Z",
        }
        for hour in ("04", "05")
    ]
    assert ccr("labels", saved("observations.csv", camtrap(*events))).is_refusal("media.csv")
    Path("media.csv").write_text(CAMTRAP_MEDIA)
    assert lines_of(ccr("labels", "observations.csv")) == ["media/1.jpg,,,Flo"]
    assert len(lines_of(ccr("labels", "observations.csv", "--tagged", "everyone"))) == 3

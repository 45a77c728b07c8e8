import csv
import io
import json
from pathlib import Path

import av
import numpy as np
import pytest
from annotated import lines_of, saved
from pycocotools.coco import COCO
from results import filmed, photographed

from ccrtools.commands.label_options import Labelling

AWKWARD = dict(zip("ABCDEF", ["=Flo", "<b>", "a/b", "NA", "007", "Taï"], strict=True))
RECORDS = filmed("AAAAA.....     BBBBB", ".....?????     ?????", "...?????..     .....", last=False, tracked=True)
RECORDS += filmed(".....", source="empty.mp4")


def exported(ccr, name, records, *options):
    outcome = ccr("export", "--format", name, "--out", f"out/results.{name}", *options, given=records)
    assert outcome.status == 0, outcome.err
    return Path(f"out/results.{name}")


@pytest.mark.parametrize("name", ["csv", "boris"])
def test_tags_read_back_with_uncovered_time_as_partial(ccr, name):
    video, empty = Labelling(tagged="everyone").tags(exported(ccr, name, RECORDS))
    truth = video.at(np.arange(22) * 0.2, ["Ash", "Birch"])
    assert truth.count.tolist() == [1, 1, 1, 2, 2, 2, 2, 2, 1, 1, *[-1] * 5, *[2] * 5, -1, -1]
    assert [np.flatnonzero(column).tolist() for column in truth.present.T] == [[0, 1, 2, 3, 4], [15, 16, 17, 18, 19]]
    assert (video.path, empty.path, empty.intervals) == (Path("a.mp4"), Path("empty.mp4"), [])


@pytest.mark.parametrize("name", ["csv", "coco"])
def test_boxes_read_back_with_their_frames_names_and_tracks(ccr, name):
    records = RECORDS + photographed("A?", source="day/1.jpg")
    listed = Labelling().boxes(exported(ccr, name, records))
    found = {
        (b.path.as_posix(), f): [(t.box, t.individual, t.track) for t in own]
        for b in listed
        for f, own in b.frames.items()
    }
    assert found == {
        (record["source"], record["frame"]): [
            (tuple(r["box"]), r["name"] or "unknown", str(r.get("track", "")) or None) for r in record["regions"]
        ]
        for record in records
    }


def test_the_flat_table_has_a_row_for_each_animal_and_for_each_empty_frame(ccr):
    assert lines_of(ccr("export", "--format", "csv", given=filmed("A.", "?.") + photographed("B"))) == [
        "a.mp4,0,0.0,0.2,Ash,0.9,,animal,5,20,45,70",
        "a.mp4,0,0.0,0.2,unknown,,,animal,55,20,95,70",
        "a.mp4,5,0.2,0.4,,,,,,,,",
        "a.jpg,0,,,Birch,0.9,,animal,5,20,45,70",
    ]


def test_a_face_and_a_body_are_one_animal_and_a_group_is_no_ones_box(ccr):
    (both,), (group,) = photographed("??"), photographed("AB", source="b.jpg")
    both |= {"count": 0, "regions": [r | {"kind": k} for r, k in zip(both["regions"], ("face", "body"), strict=True)]}
    group["regions"] = [{"box": [1, 2, 30, 40], "kind": "group"}]
    assert lines_of(ccr("labels", exported(ccr, "csv", [both, group]))) == [
        "a.jpg,,,unknown",
        "b.jpg,,,Ash",
        "b.jpg,,,Birch",
    ]
    assert ccr("export", "--format", "coco", given=[group]).is_refusal("b.jpg", "localise")


def test_pycocotools_reads_the_coco_export(ccr):
    dataset = COCO(exported(ccr, "coco", photographed("A?")))
    found = [(dataset.cats[one["category_id"]]["name"], one["bbox"], one["area"]) for one in dataset.imgToAnns[1]]
    assert found == [("Ash", [5, 20, 40, 50], 2000), ("unknown", [55, 20, 40, 50], 2000)]


def cues(path):
    """As FFmpeg, and so most players, read them. Styling comes out in braces."""
    with av.open(path) as container:
        packets = [packet for packet in container.demux() if packet.size]
        return [
            (p.pts / 1000, (p.pts + p.duration) / 1000, p.decode()[0].ass.decode().split(",", 8)[8]) for p in packets
        ]


@pytest.mark.parametrize("name", ["srt", "vtt"])
def test_subtitles_show_who_is_on_screen(ccr, name):
    assert cues(exported(ccr, name, RECORDS[:15])) == [
        (0, 0.6, "Ash"),
        (0.6, 1, "Ash, unknown"),
        (1, 1.6, "2 unknown"),
        (1.6, 2, "unknown"),
        (2, 3, "(no results)"),
        (3, 4, "Birch, unknown"),
    ]


def test_subtitles_of_several_videos_are_named_for_players_to_find(ccr):
    records = [r for source in ("disk/cam1/a.mp4", "disk/cam2/a.mp4") for r in filmed("AAAAA", source=source)]
    assert ccr("export", "--format", "srt", given=records).is_refusal("cam2", "--out")
    assert ccr("export", "--format", "srt", "--out", "subs", given=records).status == 0
    assert sorted(path.as_posix() for path in Path("subs").rglob("*.srt")) == ["subs/cam1/a.srt", "subs/cam2/a.srt"]


def test_awkward_names_come_through_every_format_as_text(ccr):
    records, names = filmed("".join(letter * 5 for letter in AWKWARD), names=AWKWARD), list(AWKWARD.values())
    for name in ("csv", "boris", "coco"):
        (tags,) = Labelling(tagged="everyone", frame_rate=25).tags(exported(ccr, name, records))
        assert list(dict.fromkeys(i.individual for i in tags.intervals if i.individual != "partial")) == names
    cells = [row["individual"] for row in csv.DictReader(io.StringIO(Path("out/results.csv").read_text("utf-8")))]
    assert cells[::5] == ["'=Flo", *names[1:]]
    for name in ("srt", "vtt"):
        assert [text.replace("\u2060", "") for _, _, text in cues(exported(ccr, name, records))] == names


@pytest.mark.parametrize("name", ["srt", "vtt"])
def test_a_name_is_never_a_subtitle_command(ccr, name):
    text = exported(ccr, name, filmed("AAAAA", names={"A": r"x\N -->"})).read_text("utf-8")
    assert (text.count("-->"), "\\N" in text) == (1, False)
    assert "{" not in exported(ccr, "srt", filmed("AAAAA", names={"A": "{x}"})).read_text("utf-8")


def test_corrections_apply_and_inputs_are_never_written_over(ccr):
    saved("c.csv", "video,start,end,action,predicted,individual\na.mp4,0,1,rename,Ash,Cedar\n")
    project = json.loads(exported(ccr, "boris", filmed("AAAAA"), "--corrections", "c.csv").read_bytes())
    assert [event[:3] for event in project["observations"]["../a.mp4"]["events"]] == [
        [t, "Cedar", "visible"] for t in (0, 1)
    ]
    outcome = ccr("export", "--format", "csv", "--corrections", "c.csv", "--out", "c.csv", given=RECORDS)
    assert outcome.is_refusal("one of the inputs")


@pytest.mark.parametrize("name", ["csv", "srt", "boris", "coco"])
def test_bare_records_are_refused_before_anything_is_written(ccr, name):
    assert ccr("export", "--format", name, given=[{"source": "a.mp4", "frame": 0}]).is_refusal("has no")

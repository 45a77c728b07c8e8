"""Whatever has happened to a file, the result is a sound table or one clear line."""

import csv
import io
import json
import re

import openpyxl
import pytest
from annotated import (
    BORIS_HEADER,
    CAMTRAP_MEDIA,
    as_csv,
    boris,
    camtrap,
    coco,
    cvat,
    cvat_box,
    lines_of,
    photo,
    saved,
    via2,
    via3,
    voc,
)
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

PLAYED = ["one", "player #1:a.mp4;b.mp4", 0, "2;4", "25;25", "Flo", "rest"]
OLD = ["Observation id", "Media file", "Total length", "FPS", "Subject", "Behavior", "Behavior type", "Start", "Stop"]
TRACK = f'<track id="0" label="Flo">{cvat_box(0)}{cvat_box(1, 1)}</track>'
IMAGE = '<image name="a.jpg" width="200" height="100"><polygon label="Flo" points="1,2;9,3;4,8"/></image>'
SAMPLES = {
    "table.csv": "video,start frame,end frame,individual,fps\na.mp4,1,20,Flo,25\na.jpg,,,Fifi,\n",
    "boxes.csv": "video,frame,x1,y1,x2,y2,individual,score\na.mp4,3,1,2,30,40,Flo,0.5\n",
    "via3.json": via3(("1", [1, 2], [], {"1": "Flo"}), ("1", [1], [9, 1, 3, 2, 2, 3, 3], {"1": "Flo"})),
    "via3.csv": '# ATTRIBUTE = {"1":{"aname":"who","type":3,"options":{"0":"Flo"}}}\n'
    + as_csv(
        ["file_list", "temporal_coordinates", "spatial_coordinates", "metadata"],
        ['["a.mp4"]', "[1,2]", "[2,1,2,3,4]", '{"1":"0"}'],
    ),
    "via2.json": via2(a=[({"name": "rect", "x": 1, "y": 2, "width": 30, "height": 40}, {"who": "Flo"})]),
    "project.boris": boris(
        (1, "Flo", "rest"), (3, "Flo", "rest"), (4, "Fifi", "call"), lengths={"a.mp4": 2, "b.mp4": 4}
    ),
    "tabular.csv": as_csv([*BORIS_HEADER, "Time"], [*PLAYED, "START", 1], [*PLAYED, "STOP", 3]),
    "aggregated.csv": as_csv(OLD, ["one", "a.mp4", 6, 25, "Flo", "rest", "STATE", 1, 2]),
    "video.xml": cvat(TRACK),
    "images.xml": cvat(IMAGE, "annotation"),
    "coco.json": coco({"bbox": [1, 2, 30, 40]}, {"segmentation": [[1, 2, 9, 3, 4, 8]]}),
    "voc.xml": voc(more="<size><width>200</width><height>100</height></size>"),
    "a.txt": "0 0.5 0.5 0.2 0.2\n0 0.1 0.1 0.5 0.2 0.3 0.9\n",
    "observations.csv": camtrap(
        {"mediaID": "m1", "bboxX": 0.1, "bboxY": 0.1, "bboxWidth": 0.2, "bboxHeight": 0.2},
        {"mediaID": "m4", "eventStart": "2020-05-30T06:00:02Z", "eventEnd": "2020-05-30T06:00:05Z"},
        {"observationLevel": "event", "eventStart": "2020-05-30T05:00:00Z", "eventEnd": "2020-05-30T05:00:05Z"},
    ),
}
ODD = ["", "0", "-1", "1e99", "999999999", "NaN", "null", "true", "[]", "{}", '""', '"x"', "[[]]", "²", '"\\ud800"']
ODD += ["\0", '"', ",", "\n", "/", "..", "x" * 300, "NA", "partial", '"\\u0000"']
CHANGES = st.lists(st.tuples(st.integers(0, 999), st.sampled_from(ODD)), min_size=1, max_size=2)
OPTIONS = st.sampled_from([[], ["--table", "boxes"], ["--table", "tags"], ["--check"]])
QUICK = settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])


def check_sound(outcome, options):
    if outcome.status == 2:
        assert outcome.out == b"" and outcome.err.strip().endswith(".")
    for row in csv.DictReader(io.StringIO(outcome.out.decode())) if "--check" not in options else ():
        if row.get("start"):
            assert 0 <= float(row["start"]) <= float(row["end"]) < float("inf") and row["individual"]
        if row.get("x1"):
            assert float(row["x1"]) <= float(row["x2"]) and float(row["y1"]) <= float(row["y2"])


@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_is_sound_before_it_is_changed(ccr, name):
    photo("a.jpg")
    saved("media.csv", CAMTRAP_MEDIA)
    assert lines_of(ccr("labels", saved(name, SAMPLES[name]), "--tagged", "everyone"))


@pytest.mark.parametrize("name", SAMPLES)
@QUICK
@given(changes=CHANGES, options=OPTIONS, is_cut=st.integers(0, 9))
def test_a_file_with_values_changed_or_cut_off_never_gives_a_traceback(ccr, name, changes, options, is_cut):
    photo("a.jpg")
    saved("media.csv", CAMTRAP_MEDIA)
    text = SAMPLES[name] if isinstance(SAMPLES[name], str) else json.dumps(SAMPLES[name])
    for place, odd in changes:
        values = list(re.finditer(r'\[[^][]*]|"[^"]*"(?!:)|[\d.]+' if text[0] == "{" else r"[\w.]+", text))
        value = values[place % len(values)]
        text = text[: value.start()] + odd + text[value.end() :]
    saved(name, text[: len(text) * changes[0][0] // 1000] if is_cut == 9 else text)
    check_sound(ccr("labels", name, "--tagged", "everyone", "--frame-rate", 25, *options), options)


@QUICK
@given(place=st.floats(0, 1), junk=st.binary(max_size=4))
def test_a_damaged_workbook_gives_its_table_or_a_message(ccr, place, junk):
    book = openpyxl.Workbook()
    for row in (["video", "start", "end", "individual"], ["a.mp4", 1, 2, "Flo"]):
        book.active.append(row)
    book.save(whole := io.BytesIO())
    data, at = whole.getvalue(), int(place * whole.tell())
    outcome = ccr("labels", saved("t.xlsx", data[:at] + junk + data[at + 2 :]))
    assert outcome.out.endswith(b"a.mp4,1,2,Flo\n") or outcome.is_refusal("t.xlsx")

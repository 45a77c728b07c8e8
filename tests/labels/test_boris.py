import gzip
import json

import pytest
from annotated import BORIS_HEADER, as_csv, boris, lines_of, saved
from barcodes import encode

TWO = {"a.mp4": 2, "b.mp4": 4}
STATES = [(0.5, "Flo", "rest"), (1, "Flo", "rest"), (1.5, "Fifi", "feed"), (3, "Fifi", "feed")]
WANTED = ["a.mp4,0.5,1,Flo", "a.mp4,1.5,2,Fifi", "b.mp4,0,1,Fifi"]
OLD = [
    "Observation id",
    "Media file",
    "Total length",
    "FPS",
    "Subject",
    "Behavior",
    "Behavior type",
    "Start (s)",
    "Stop (s)",
]
SOURCE = ["one", "player #1:a.mp4;b.mp4|player #2:c.mp4", 10, "2.000;4.000|6.000", "25.000;25.000|25.000"]


def read(ccr, content, *options, tagged="everyone"):
    return ccr("labels", saved("events", content), "--tagged", tagged, *options)


def test_boris_files_must_be_told_whether_everyone_was_tagged(ccr):
    assert ccr("labels", saved("p.boris", boris(*STATES))).is_refusal("p.boris", "--tagged everyone", "--tagged some")
    assert lines_of(read(ccr, boris(*STATES[:2]), tagged="some")) == ["a.mp4,,,partial", "a.mp4,0.5,1,Flo"]


@pytest.mark.parametrize(
    "content",
    [
        boris(*STATES, lengths=TWO),
        boris(*[(time + 10, *rest) for time, *rest in STATES[::-1]], lengths=TWO, **{"time offset": 10}),
        as_csv(
            [*BORIS_HEADER, "Start (s)", "Stop (s)"],
            [*SOURCE, "Flo", "rest", "STATE", 10.5, 11],
            [*SOURCE, "Fifi", "feed", "STATE", 11.5, 13],
            separator="\t",
        ),
        as_csv(
            [*BORIS_HEADER, "Time"],
            *([*SOURCE, who, what, ("START", "STOP")[n % 2], t + 10] for n, (t, who, what) in enumerate(STATES)),
        ),
    ],
)
def test_times_run_on_across_videos_and_lose_their_offset(ccr, content):
    assert lines_of(read(ccr, content)) == WANTED


def test_a_packed_project_reads_too(ccr):
    saved("p.boris.gz", gzip.compress(json.dumps(boris(*STATES, lengths=TWO)).encode()))
    assert lines_of(ccr("labels", "p.boris.gz", "--tagged", "everyone")) == WANTED


def test_the_old_tabular_layout_lists_even_a_long_playlist_above_its_header(ccr):
    above = [["Observation id", "one"], ["Player #1", "a.mp4"], ["Player #1", "b.mp4"], *[["x", "y"]] * 60]
    rows = [[t + 1, "b.mp4", 6, 25, "Flo", "rest", status] for t, status in ((3, "START"), (4, "STOP"))]
    header = ["Time", "Media file path", "Total length", "FPS", "Subject", "Behavior", "Status"]
    content = as_csv(*above, ["Time offset (s)", 1], header, *rows)
    assert read(ccr, content).is_refusal("length of a.mp4", "--videos")
    encode("a.mp4")
    assert lines_of(read(ccr, content)) == ["a.mp4,,,", "b.mp4,1,2,Flo"]


def test_the_old_aggregated_layout_takes_its_lengths_from_the_footage(ccr):
    rows = [
        ["one", "b.mp4", 6, 25, "Fifi", "feed", "STATE", 2.5, 3],
        ["one", "a.mp4", 6, 25, "Flo", "rest", "STATE", 0.5, 1],
    ]
    assert read(ccr, as_csv(OLD, *rows)).is_refusal("run on across", "length of a.mp4")
    encode("a.mp4")
    encode("b.mp4", indices=range(100))
    assert lines_of(read(ccr, as_csv(OLD, *rows))) == ["a.mp4,0.5,1,Flo", "b.mp4,0.5,1,Fifi"]
    assert read(ccr, as_csv(OLD, rows[0])).is_refusal("6 s", "b.mp4 (4 s)")


def test_a_time_offset_that_the_table_leaves_out_is_found_from_its_frames(ccr):
    header = [
        "Observation id",
        "Source",
        "Media duration (s)",
        "FPS",
        "Subject",
        "Behavior",
        "Status",
        "Time",
        "Image index",
    ]
    row = ["one", "player #1:a.mp4", 100, 25, "Flo", "call", "POINT", 64, 100]
    assert read(ccr, as_csv(header, row)).is_refusal("60.0 s", "time offset")


@pytest.mark.parametrize(
    ("events", "wanted"),
    [
        ([(5, "Flo", "call")], [",,partial", "5,5.04,Flo"]),
        ([(0.75, "Flo", "call"), *STATES[:2]], ["0.5,1,Flo", "0.75,0.79,Flo"]),
        ([(5, "Flo", "call"), *STATES[:2]], ["0.5,1,Flo", "1,999999,partial", "5,5.04,Flo"]),
        (
            [(5, "", "rest"), (6, "", "rest"), (7, "No focal subject", "call"), *STATES[:2]],
            ["0.5,1,Flo", "5,6,partial"],
        ),
        ([*STATES[:2], (5, "Flo", "rest")], ["0.5,1,Flo", "1,999999,partial", "5,5.04,Flo"]),
        ([(t, "Flo", "rest") for t in (1, 9)] + [(t, "Flo", "Out of sight") for t in (3, 5)], ["1,3,Flo", "5,9,Flo"]),
        ([(t, "Unknown", what) for t in (1, 2) for what in ("rest", "feed")], ["1,2,unknown"]),
        ([(t, "Flo", "rest", "ab"[t % 2]) for t in (1, 2, 3, 4)], ["1,3,Flo", "2,4,Flo"]),
        ([], [",,"]),
    ],
)
def test_only_states_say_who_was_absent(ccr, events, wanted):
    assert sorted(lines_of(read(ccr, boris(*events)))) == sorted(f"a.mp4,{line}" for line in wanted)


def test_time_outside_the_observed_interval_is_partial(ccr):
    project = boris(*STATES[:2], **{"observation time interval": [0.25, 60]})
    assert lines_of(read(ccr, project)) == ["a.mp4,0,0.25,partial", "a.mp4,0.5,1,Flo", "a.mp4,60,999999,partial"]


def test_names_can_come_from_the_behaviour_or_from_a_variable(ccr):
    project = boris((1, "", "rest"), (2, "", "rest"), independent_variables={"Focal": "Flo"})
    assert read(ccr, project).is_refusal("no event with a subject")
    assert lines_of(read(ccr, project, "--name-from", "focal")) == ["a.mp4,1,2,Flo"]
    assert lines_of(read(ccr, project, "--name-from", "behavior")) == ["a.mp4,1,2,rest"]


def test_an_event_on_a_picture_tags_presence_only(ccr):
    project = boris(type="IMAGES", file=[], events=[[float("nan"), "Flo", "call", "", "", 1, "day/1.jpg"]])
    assert lines_of(read(ccr, project)) == ["day/1.jpg,,,Flo", "day/1.jpg,,,partial"]

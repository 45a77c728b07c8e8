import json
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from results import NAMES, filmed, photographed, rows_of

from ccrtools.analysis.bouts import bouts_of
from ccrtools.labels.reading import Labels


def spans(outcome):
    return [row[1:] for row in rows_of(outcome)]


@pytest.mark.parametrize(
    ("lanes", "options", "expected"),
    [
        (["..AAAAA..."], [], [(0.4, 1.4, "Ash")]),
        (["AAA.....AAA"], [], [(0, 2.2, "Ash")]),
        (["AAA......AAA"], [], [(0, 0.6, "Ash"), (1.8, 2.4, "Ash")]),
        (["AAA.AAA"], ["--max-gap", 0], [(0, 0.6, "Ash"), (0.8, 1.4, "Ash")]),
        (["..A.."], [], [(0.4, 0.6, "partial")]),
        (["..A.."], ["--min-length", 0], [(0.4, 0.6, "Ash")]),
        (["AAAAA", "..?.."], [], [(0, 1, "Ash"), (0.4, 0.6, "partial")]),
        (["?????", ".???."], [], [(0, 1, "unknown"), (0.2, 0.8, "unknown")]),
        (["AAA??AAA"], [], [(0, 1.6, "Ash")]),
        (["....."], [], [("", "", "")]),
    ],
)
def test_gaps_are_joined_and_what_is_too_short_is_never_nobody(ccr, lanes, options, expected):
    assert spans(ccr("bouts", *options, given=filmed(*lanes))) == expected


@pytest.mark.parametrize(
    ("lane", "expected"),
    [
        ("AAaaaaaaaaAAa.", [(0, 2.6, "Ash")]),
        ("aaaaaa", [(0, 1.2, "unknown")]),
        ("aaaAaaa", [(0, 1.4, "unknown"), (0.6, 0.8, "partial")]),
        ("AA" + "a" * 23, [(0, 3.4, "Ash"), (3.4, 5, "unknown")]),
    ],
)
def test_a_lower_score_keeps_a_bout_going_but_starts_none(ccr, lane, expected):
    assert spans(ccr("bouts", "--max-gap", 0, given=filmed(lane))) == expected


def test_one_frame_is_no_bout_however_sparse_the_sampling(ccr):
    assert spans(ccr("bouts", given=filmed(".A..AA", step=2))) == [(2, 4, "partial"), (8, 12, "Ash")]


def test_time_that_was_not_looked_at_is_partial_and_in_no_bout(ccr):
    records = filmed("  AAA AAA....", last=False)
    records[-2]["looked"] = False
    gaps = [(0, 0.4), (1, 1.2), (2.2, 2.4), (2.6, 999999)]
    expected = sorted([(0.4, 1, "Ash"), (1.2, 1.8, "Ash"), *((*gap, "partial") for gap in gaps)])
    assert spans(ccr("bouts", given=records)) == expected


def test_a_still_always_counts(ccr):
    records = photographed("A??") + photographed(".", "b.jpg") + [photographed(".", "c.jpg")[0] | {"looked": False}]
    found = [(row[0], row[3]) for row in rows_of(ccr("bouts", "--min-length", 60, given=records))]
    assert found == [("a.jpg", "Ash"), ("a.jpg", "unknown"), ("a.jpg", "unknown"), ("b.jpg", ""), ("c.jpg", "partial")]


def test_a_face_and_its_body_are_one_animal_and_a_faint_detection_is_none(ccr):
    box = {"box": [0, 0, 9, 9], "name": None}
    regions = [box | {"kind": "face", "name": "Ash"}, box | {"kind": "body"}, box | {"kind": "body", "score": 0.1}]
    record = photographed("A")[0] | {"regions": regions}
    del record["count"]
    assert spans(ccr("bouts", given=[record])) == [("", "", "Ash")]


def test_an_unprocessed_source_is_partial_throughout():
    _, missing = bouts_of(filmed("AAA"), 0.5, 1, ["a.mp4", "b.mp4"])
    assert (missing.source, missing.covered, missing.length) == ("b.mp4", [], None)
    assert missing.tags.at(np.array([0, 5000.0]), ["Ash"]).partial.all()


def test_records_may_be_shuffled_and_split_among_files(ccr):
    records = filmed("AAAAaa..BBB", "..???....CC") + filmed("..BBBB", source="b.mp4")
    expected = sorted(rows_of(ccr("bouts", given=records)))
    random.Random(0).shuffle(records)
    Path("1.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records[:8]))
    Path("2.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records[8:]))
    assert sorted(rows_of(ccr("bouts", "1.jsonl", "2.jsonl"))) == expected
    assert ccr("bouts", "1.jsonl", "1.jsonl").is_refusal("comes twice")
    assert ccr("bouts", "1.jsonl", "--out", "1.jsonl").is_refusal("one of the inputs")


@given(st.text("AaB?. ", min_size=1, max_size=40), st.sampled_from([0, 0.5, 3]), st.sampled_from([0, 1]), st.booleans())
def test_bouts_never_teach_that_a_seen_or_unwatched_animal_was_absent(lane, min_length, max_gap, last):
    lane += "."
    (found,) = bouts_of(filmed(lane, last=last), min_length, max_gap)
    truth = found.tags.at(np.arange(len(lane) + 1) * 0.2, list(NAMES.values()))
    for place, mark in enumerate(lane + ("." if last else " ")):
        if mark == " ":
            assert not truth.taught[place].any()
        elif mark != ".":
            assert truth.count[place] != 0
        if mark in NAMES:
            column = list(NAMES).index(mark)
            assert truth.present[place, column] or not truth.taught[place, column]


def test_the_summary_gives_time_on_screen_and_effort(ccr):
    records = filmed("AAA.......AAAAA     .....") + filmed(".....", source="b.mp4")
    assert rows_of(ccr("bouts", "--summary", given=records)) == [
        ("a.mp4", "Ash", 2, 1.6, 4, 0.4),
        ("b.mp4", "", 0, 0, 1, 0),
    ]


def test_the_table_reads_back_from_another_folder(ccr):
    assert ccr("bouts", "--out", "tables/bouts.csv", given=filmed("AAA", last=False)).status == 0
    (tags,) = Labels([Path("tables/bouts.csv")]).tags()
    assert tags.path == Path("a.mp4") and tags.overrun(10) is None
    assert tags.at(np.array([0.2, 5]), ["Ash"]).count.tolist() == [1, -1]


@pytest.mark.parametrize(
    ("lane", "score", "expected"), [(".....", 0.3, "unknown"), ("AAAAA", 0.3, "Ash"), (".....", 0.1, "")]
)
def test_detections_too_weak_for_a_track_count_only_where_the_frame_would_pass_for_empty(ccr, lane, score, expected):
    weak = {"box": [90, 20, 130, 70], "kind": "body", "score": score, "track": None, "name": None}
    records = [record | {"regions": [*record["regions"], weak]} for record in filmed(lane, tracked=True)]
    assert [name for *_, name in spans(ccr("bouts", given=records))] == [expected]

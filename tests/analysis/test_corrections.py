from pathlib import Path

import numpy as np
import pytest
from barcodes import encode
from results import filmed, photographed, rows_of

from ccrtools.analysis.correcting import Corrector
from ccrtools.labels.corrected_tags import laid_over
from ccrtools.labels.corrections import is_corrections, named_boxes, read_corrections
from ccrtools.labels.reviewed import fingerprint_cell
from ccrtools.labels.tags import Interval, Tags

HEADER = "video,start,end,action,predicted,individual,boxes,round,fingerprint"


def written(*rows, header=HEADER):
    Path("fixes.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
    return Path("fixes.csv")


def corrected(ccr, records, *rows):
    return sorted(row[1:] for row in rows_of(ccr("bouts", "--corrections", written(*rows), given=records)))


@pytest.mark.parametrize(
    ("lanes", "rows", "expected"),
    [
        (["AAAAA", "BBBBB"], ["0,1,confirm,Ash,Ash"], [(0, 1, "Ash"), (0, 1, "Birch")]),
        (["AAAAA", "BBBBB"], ["0,1,rename,Ash,Cedar"], [(0, 1, "Birch"), (0, 1, "Cedar")]),
        (["AAAAA", "BBBBB"], ["0,1,reject,ash,"], [(0, 1, "Birch"), (0, 1, "unknown")]),
        (["AAAAA", "BBBBB"], ["0,1,remove,Ash,"], [(0, 1, "Birch")]),
        (["AAAAA", "BBBBB"], ["0,1,rename,Ash,Birch"], [(0, 1, "Birch"), (0, 1, "unknown")]),
        (["AAAAA", "BBBBB"], ["0,1,rename,Ash,Birch", "0,1,rename,Birch,Ash"], [(0, 1, "Ash"), (0, 1, "Birch")]),
        (["AAAAA"], ["0,1,rename,Ash,Birch,,1", "0,1,rename,Birch,Ash,,2"], [(0, 1, "Ash")]),
        (["AAAAA"], ["0,1,rename,Ash,stranger"], [(0, 1, "stranger")]),
        (["?????"], ["0,1,rename,unknown,'007"], [(0, 1, 7)]),
        (["?????"], ["0,1,reject,unknown,"], [("", "", "")]),
        (["?????"], ["0.2,0.4,add,,Ash"], [(0, 1, "unknown"), (0.2, 0.4, "Ash")]),
        (["AAAAA"], ["0,1,reject,Ash,", "0,1,add,,Ash"], [(0, 1, "Ash"), (0, 1, "unknown")]),
        (["AAAAAAAA"], ["0.6,1,remove,Ash,"], [(0, 0.6, "Ash"), (1, 1.6, "Ash")]),
        (["aaaaaaaaa"], ["0,0.4,confirm,Ash,"], [(0, 0.4, "Ash"), (0.4, 1.8, "unknown")]),
    ],
)
def test_a_correction_changes_one_animal_and_no_other(ccr, lanes, rows, expected):
    assert corrected(ccr, filmed(*lanes), *(f"a.mp4,{row}" for row in rows)) == expected


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("rename,Ash,Birch", [(0, 1.2, "Birch")]),
        ("reject,Ash,", [(0, 1.2, "unknown")]),
        ("remove,Ash,", [("", "", "")]),
    ],
)
def test_a_correction_reaches_the_frames_that_only_a_tracker_looked_at(ccr, row, expected):
    records = filmed("AAAAAA")
    for record in records[1:-1]:
        record["looked"] = False
    assert corrected(ccr, records, f"a.mp4,0,1.2,{row}") == expected


def test_a_second_file_of_corrections_is_not_dropped_in_silence(ccr):
    options = "--corrections", "monday.csv", "--corrections", written("a.mp4,0,1,reject,Ash,")
    assert ccr("bouts", *options, given=filmed("AAAAA")).is_refusal("--corrections", "one")


def test_a_still_is_corrected_without_times(ccr):
    assert corrected(ccr, photographed("AB"), "a.jpg,,,rename,Ash,Cedar") == [("", "", "Birch"), ("", "", "Cedar")]


def test_the_reviewed_animal_is_found_by_its_place_after_a_rerun_that_renumbers_and_resamples():
    fixes = written("a.mp4,0,1,rename,unknown,Cedar,0 55 20 95 70 / 20 57 22 97 72")
    records = list(Corrector(fixes).corrected(filmed("?" * 12, "?" * 12, "B" * 12, step=0.12, tracked=True)))
    assert [[r["name"] for r in record["regions"]] for record in records] == [[None, "Cedar", "Birch"]] * 9 + [
        [None, None, "Birch"]
    ] * 3
    assert (records[0]["scores"]["Cedar"], records[0]["count"], records[0]["reviewed"]) == (1, 3, {"Cedar": True})


def test_a_location_follows_its_new_name():
    (record,) = filmed("A")
    record["locations"] = {"Ash": (place := {"box": [1, 2, 3, 4], "point": [2, 3]})}
    (record,) = Corrector(written("a.mp4,0,1,rename,Ash,Birch")).corrected([record])
    assert (record["locations"], record["scores"]["Ash"]) == ({"Birch": place}, 0)


def test_corrections_follow_moved_footage_by_content_and_never_reach_a_namesake(ccr):
    for camera in ("cam1", "cam2"):
        Path(camera).mkdir()
        Path(camera, "a.mp4").write_text(camera)
    fixes = written(f"D:\\old\\disk\\a.mp4,0,1,rename,Ash,Birch,,1,{fingerprint_cell('cam2/a.mp4')}")
    records = filmed("AAAAA", source="cam1/a.mp4") + filmed("AAAAA", source="cam2/a.mp4")
    assert [row[3] for row in rows_of(ccr("bouts", "--corrections", fixes, given=records))] == ["Ash", "Birch"]


def test_without_the_footage_all_of_a_relative_path_must_fit(ccr):
    fixes = written("/old/2020/cam1/a.mp4,0,1,rename,Ash,Birch")
    records = filmed("AAAAA", source="2019/cam1/a.mp4") + filmed("AAAAA", source="2020/cam1/a.mp4")
    assert [row[3] for row in rows_of(ccr("bouts", "--corrections", fixes, given=records))] == ["Ash", "Birch"]


def test_a_bare_name_is_never_given_to_two_cameras(ccr):
    fixes = written("a.mp4,0,1,rename,Ash,Birch")
    here, cam1, cam2 = (filmed("AAAAA", source=source) for source in ("a.mp4", "cam1/a.mp4", "cam2/a.mp4"))
    assert [row[3] for row in rows_of(ccr("bouts", "--corrections", fixes, given=here + cam1))] == ["Birch", "Ash"]
    assert ccr("bouts", "--corrections", fixes, given=cam1 + cam2).is_refusal("with its folder")


def test_another_file_at_the_same_path_is_not_corrected(ccr):
    Path("a.mp4").write_text("the next memory card")
    outcome = ccr("bouts", "--corrections", written("a.mp4,0,1,remove,Ash,,,1,f0123"), given=filmed("AAAAA"))
    assert outcome.status == 1 and b"Ash" in outcome.out and "not the file that was reviewed" in outcome.err


@pytest.mark.parametrize(
    ("row", "words"), [("a.mp4,50,60,add,,Ash", "line 2: no record"), ("b.mp4,0,1,add,,Ash", "b.mp4")]
)
def test_a_row_that_changes_nothing_is_reported(ccr, row, words):
    assert words in ccr("bouts", "-q", "--corrections", written(row), given=filmed("AAAAA")).err


@pytest.mark.parametrize(
    ("row", "word"),
    [
        ("0,1,maybe,Ash,", "action"),
        ("0,1,rename,Ash,", "both"),
        ("0,1,confirm,Ash,Birch", "rename"),
        ("0,1,reject,Ash,Birch", "rename"),
        ("1,0,confirm,Ash,", "after"),
        (",,confirm,Ash,", "start"),
        ("0,1,add,,Ash;Birch", "one animal"),
        ("0,1,confirm,Ash,Ash,1 2 3", "boxes"),
    ],
)
def test_an_unclear_row_is_refused_with_its_line(ccr, row, word):
    fixes = written(f"a.mp4,{row}")
    assert is_corrections(fixes)
    assert ccr("bouts", "--corrections", fixes, given=filmed("AAA")).is_refusal("fixes.csv, line 2", word)


def test_the_file_survives_a_spreadsheet(ccr):
    text = "My review\r\n\r\nVideo;Start;End;Action;Predicted;Individual\r\na.mp4;0;0,6;Rename;Ash;Taï\r\n"
    Path("fixes.csv").write_bytes(text.encode("cp1252"))
    assert rows_of(ccr("bouts", "--corrections", "fixes.csv", given=filmed("AAA"))) == [("a.mp4", 0, 0.6, "Taï")]


def test_a_misspelt_name_is_pointed_out(ccr):
    outcome = ccr("bouts", "--corrections", written("a.mp4,0,1,reject,Ahs,,NA,NA,NA"), given=filmed("AAA"))
    assert outcome.status == 0 and "does not know: Ahs" in outcome.err


def test_a_label_table_is_not_taken_for_corrections():
    assert not is_corrections(written("a.mp4,0,1,Ash,groom", header="video,start,end,individual,action"))


def test_as_labels_they_teach_only_the_names_that_were_reviewed():
    fixes = written("a.mp4,0,1,confirm,Ash,Ash", "a.mp4,1,2,rename,Ash,Birch", "a.mp4,2,3,reject,Cedar,")
    (tags,) = laid_over([], read_corrections(fixes))
    truth = tags.at(np.array([0.5, 1.5, 2.5, 3.5]), ["Ash", "Birch", "Cedar"])
    assert truth.present.tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 0], [0, 0, 0]]
    assert truth.taught.tolist() == [[1, 0, 0], [1, 1, 0], [0, 0, 1], [0, 0, 0]]
    assert (truth.count == -1).all() and not truth.scored.any()


def test_laid_over_tags_they_leave_the_rest_as_it_was():
    tags = Tags(Path("a.mp4"), "a.mp4", [Interval("Ash", 0, 4), Interval("Birch", 0, 4), Interval("unknown", 3, 4)])
    fixes = written("a.mp4,1,2,reject,ASH,", "a.mp4,3,4,rename,unknown,Cedar", "b.mp4,0,1,add,,Ash")
    first, second = laid_over([tags], read_corrections(fixes))
    truth = first.at(np.array([0.5, 1.5, 2.5, 3.5]), ["Ash", "Birch", "Cedar"])
    assert truth.present.tolist() == [[1, 1, 0], [0, 1, 0], [1, 1, 0], [1, 1, 1]]
    assert truth.taught[1].tolist() == [1, 1, 0] and truth.count.tolist() == [2, 2, 2, 3]
    assert set(second.intervals) == {Interval("partial"), Interval("Ash", 0, 1)}


@pytest.mark.parametrize(
    ("tagged", "row", "count"),
    [
        ("Ash", "confirm,unknown,", -1),
        ("Ash", "confirm,Birch,", -1),
        ("stranger", "rename,Ash,stranger", -1),
        ("unknown", "add,,Ash", -1),
        ("Ash unknown", "rename,unknown,Ash", -1),
        ("Ash", "rename,unknown,Ash", 1),
        ("Ash", "add,,Birch", 2),
        ("", "confirm,Ash,", 1),
    ],
)
def test_over_a_persons_own_tags_no_animal_is_counted_twice(tagged, row, count):
    tags = Tags(Path("a.mp4"), "a.mp4", [Interval(name, 0, 2) for name in tagged.split()])
    (laid,) = laid_over([tags], read_corrections(written(f"a.mp4,0,1,{row}")))
    assert laid.at(np.array([0.5, 1.5]), ["Ash", "Birch"]).count.tolist() == [count, len(tagged.split())]


@pytest.mark.parametrize(
    ("lanes", "row", "changes"),
    [
        (["aaaAAAaaaa.."], "0,1,confirm,Ash,", {}),
        (["?????.......", "??.........."], "0,1,confirm,unknown,", {}),
        (["??A??A??...."], "0,1.6,confirm,unknown,", {}),
        (["AAAAAAAaaaaa", "???????....?"], "0,2.4,rename,unknown,Cedar", {"unknown": "Cedar"}),
    ],
)
def test_a_decision_on_one_bout_leaves_the_others_as_they_were(ccr, lanes, row, changes):
    before = [found[1:] for found in rows_of(ccr("bouts", given=filmed(*lanes)))]
    expected = sorted((start, end, changes.get(name, name)) for start, end, name in before)
    assert corrected(ccr, filmed(*lanes), f"a.mp4,{row}") == expected


def test_a_weak_detection_does_not_take_the_place_of_an_animal_that_was_removed(ccr):
    records = filmed("AAAAA", tracked=True)
    for record in records:
        record["regions"].append({"box": [90, 20, 130, 70], "kind": "body", "score": 0.3, "track": None})
    assert corrected(ccr, records, "a.mp4,0,1,remove,Ash,") == [("", "", "")]


def test_named_boxes_are_those_that_a_later_round_left_standing():
    fixes = written(
        "a.mp4,0,1,confirm,Ash,Ash,5 1 2 3 4,1",
        "a.mp4,0,1,rename,Ash,Birch,10 1 2 3 4,2",
        "a.mp4,2,3,reject,Ash,,55 1 2 3 4,1",
    )
    (boxes,) = named_boxes(read_corrections(fixes))
    assert {frame: [(t.box, t.individual) for t in own] for frame, own in boxes.frames.items()} == {
        10: [((1, 2, 3, 4), "Birch")]
    }


def test_corrections_and_tags_of_one_video_are_read_together_after_the_project_has_moved(ccr):
    Path("footage").mkdir()
    cell = fingerprint_cell(encode("footage/a.mp4"))
    Path("t.csv").write_text("video,start,end,individual\nfootage/a.mp4,0,2,Ash\n")
    rows = f"video,start,end,action,predicted,individual,fingerprint\n/old/footage/a.mp4,1,2,add,,Birch,{cell}\n"
    Path("c.csv").write_text(rows)
    outcome = ccr("labels", "t.csv", "c.csv", "--videos", "footage")
    assert outcome.status == 0 and b"footage/a.mp4,1,2,Birch" in outcome.out and b"/old" not in outcome.out

"""Workbooks, frames, several files at once, and the check."""

import datetime as dt
import zipfile
from pathlib import Path

import barcodes
import numpy as np
import openpyxl
import pytest
from annotated import boris, coco, lines_of, saved
from barcodes import encode
from hypothesis import given
from hypothesis import strategies as st

from ccrtools.commands.label_options import Labelling
from ccrtools.labels import document, workbook
from ccrtools.labels.spans import combined, joined
from ccrtools.labels.tags import Interval, Tags
from ccrtools.outputs.label_table import write_label_table

HEADER = "video,start,end,individual\n"
AWKWARD = ["=Flo", "<b>", "a/b", "NA", "007", "Taï", "'=x", "-", "@home", 'say "hi"']


def book(*rows, formats=None, merged=(), header=("Video", "Start", "End", "Name")):
    saved_book = openpyxl.Workbook()
    saved_book.active.append(["Read me first"])
    sheet = saved_book.create_sheet("Tags")
    for row in (["Bossou 2013"], [], header, *rows):
        sheet.append(row)
    for place, code in (formats or {}).items():
        sheet[place].number_format = code
    for cells in merged:
        sheet.merge_cells(cells)
    saved_book.save("t.xlsx")
    return "t.xlsx"


def test_a_workbook_reads_as_the_clean_table(ccr):
    rows = [
        ["a.mp4", dt.time(0, 1, 2, 500_000), dt.timedelta(hours=25), "Taï "],
        [None, 1.5, "1:02:03.5", 7],
        [None, 2, 3.0, "=Flo"],
        ["b.mp4"],
        ["c.jpg", None, None, "Flo\nFifi"],
    ]
    wanted = ["a.mp4,62.5,90000,Taï", "a.mp4,1.5,3723.5,007", "a.mp4,2,3,'=Flo", "b.mp4,,,"]
    wanted += ["c.jpg,,,Flo", "c.jpg,,,Fifi"]
    assert lines_of(ccr("labels", book(*rows, formats={"D5": "000", "B4": "mm:ss.0"}, merged=["A4:A6"]))) == wanted


def test_minutes_and_seconds_that_a_spreadsheet_took_for_hours_and_minutes_are_read_as_typed(ccr):
    path = book(["a.mp4", dt.time(1, 2), dt.timedelta(hours=25, minutes=30), "Flo"], formats={"B4": "h:mm"})
    assert lines_of(ccr("labels", path)) == ["a.mp4,62,1530,Flo"]


@pytest.mark.parametrize("cell", ["=VLOOKUP(A1,B:C,2)", "#N/A"])
def test_a_formula_with_no_result_is_not_a_name_or_an_empty_cell(ccr, cell):
    assert ccr("labels", book(["a.mp4", 1, 2, cell])).is_refusal("sheet Tags, row 4", "formula")


def test_files_past_a_limit_are_refused(ccr, monkeypatch):
    entities = '<!DOCTYPE a [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><annotations>&b;</annotations>'
    assert ccr("labels", saved("a.xml", entities)).is_refusal("entities")
    assert ccr("labels", saved("a.json", '{"a":' * 200_000)).is_refusal("nested")
    with zipfile.ZipFile(book(), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(2 << 20))
    monkeypatch.setattr(workbook, "LARGEST_UNPACKED_BYTES", 1 << 20)
    assert ccr("labels", "t.xlsx").is_refusal("unpacks to over 1 MB")
    monkeypatch.setattr(workbook, "MOST_CELLS", 100)
    assert ccr("labels", book([None] * 200 + [1])).is_refusal("100 cells")
    monkeypatch.setattr(document, "LARGEST_BYTES", 10)
    assert ccr("labels", "a.xml").is_refusal("not a label table")


@pytest.mark.parametrize(
    ("header", "row"),
    [("start_frame,end_frame", "1,3"), ("First frame,Last frame", "1,2"), ("Start (frames),Stop (frames)", "1,3")],
)
def test_frames_take_the_times_of_the_video_itself(ccr, header, row):
    saved("t.csv", f"video,{header},individual\na.mp4,{row},Flo\n")
    assert ccr("labels", "t.csv").is_refusal("a.mp4", "frame rate")
    assert lines_of(ccr("labels", "t.csv", "--frame-rate", 10)) == ["a.mp4,0.1,0.3,Flo"]
    encode("a.mp4", indices=range(5), times=[0, 0.04, 0.5, 0.54, 1])
    assert lines_of(ccr("labels", "t.csv")) == ["a.mp4,0.04,0.54,Flo"]


def test_a_table_may_give_its_own_rate_a_duration_or_another_column_of_names(ccr):
    saved("t.csv", "file;startFrame;endFrame;FPS;name;Chimp\na.mp4;25;50;12,5;Jo;Flo\n")
    assert lines_of(ccr("labels", "t.csv", "--name-from", "chimp")) == ["a.mp4,2,4,Flo"]
    assert ccr("labels", "t.csv", "--name-from", "ape").is_refusal("ape", "Chimp")
    assert lines_of(ccr("labels", saved("t.csv", "clip,start,duration,who\na.mp4,2,3,Flo"))) == ["a.mp4,2,5,Flo"]
    assert lines_of(ccr("labels", saved("t.csv", "file,chimp\na.jpg,Flo"), "--name-from", "chimp")) == ["a.jpg,,,Flo"]


def test_the_table_that_is_written_reads_back_to_the_same_tags():
    listed = [
        Tags(Path("day/a.mp4"), "", [Interval(name, 1.5, 2) for name in AWKWARD]),
        Tags(Path("=b.mp4"), "", [Interval("partial"), Interval("Flo", 0, 1)]),
        Tags(Path("c.mp4"), "", []),
        Tags(Path("d.jpg"), "", [Interval("NA"), Interval("unknown"), Interval("unknown")]),
        Tags(Path("e.jpg"), "", []),
    ]
    for out in (Path("t.csv"), Path("elsewhere/t.csv")):
        write_label_table(listed, out)
        assert [(t.path, t.intervals) for t in Labelling().tags(out)] == [(t.path, t.intervals) for t in listed]
    assert ",'=Flo\n" in Path("t.csv").read_text(encoding="utf-8")


def test_moved_footage_is_written_where_it_is_now_and_no_input_is_written_over(ccr):
    saved("disk/cam2/a.mp4", "")
    saved("disk/cam1/a.mp4", "")
    saved("t.csv", HEADER + "D:\\Field\\cam2\\a.mp4,1,2,Flo\nE:\\gone.mp4,1,2,Flo\n")
    assert ccr("labels", "t.csv", "--videos", "disk", "--out", "out/t.csv").status == 0
    assert Path("out/t.csv").read_text() == HEADER + "../disk/cam2/a.mp4,1,2,Flo\nE:/gone.mp4,1,2,Flo\n"
    for out in ("t.csv", "disk/cam2/a.mp4"):
        assert ccr("labels", "t.csv", "--videos", "disk", "--out", out).is_refusal("one of the inputs")


def test_a_bad_file_among_several_is_reported_and_the_rest_are_read(ccr):
    outcome = ccr("labels", saved("bad.json", '{"images": ['), saved("t.csv", HEADER + "a.mp4,1,2,Flo"))
    assert (lines_of(outcome, status=1), "bad.json" in outcome.err) == (["a.mp4,1,2,Flo"], True)


def test_one_files_partial_does_not_cancel_anothers_complete_tags(ccr):
    saved("t.csv", HEADER + "a.mp4,1,2,Flo\na.mp4,3,6,unknown\n")
    saved("p.boris", boris(*[(time, "Flo", "rest") for time in (1, 2, 4, 5)]))
    wanted = ["a.mp4,1,2,Flo", "a.mp4,4,5,Flo", "a.mp4,3,4,unknown", "a.mp4,5,6,unknown"]
    assert lines_of(ccr("labels", "t.csv", "p.boris", "--tagged", "some")) == wanted


def test_the_same_box_in_two_files_is_one_animal(ccr):
    saved("b.csv", "image,x1,y1,x2,y2\na.jpg,11,20,50,40\na.jpg,100,20,150,40\n")
    outcome = ccr("labels", "b.csv", saved("c.json", coco({"bbox": [10, 20, 40, 20]})))
    assert lines_of(outcome) == ["a.jpg,11,20,50,40,Flo", "a.jpg,100,20,150,40,"]


def test_a_correction_overrides_only_what_it_covers_and_alone_says_nothing_of_others(ccr):
    saved("t.csv", HEADER + "a.mp4,0,9,Flo\n")
    saved("c.csv", "video,start,end,action,predicted,individual\na.mp4,3,4,rename,Flo,Fifi\n")
    assert lines_of(ccr("labels", "c.csv", "t.csv")) == ["a.mp4,0,3,Flo", "a.mp4,3,4,Fifi", "a.mp4,4,9,Flo"]
    assert lines_of(ccr("labels", "c.csv")) == ["a.mp4,,,partial", "a.mp4,3,4,Fifi"]
    assert ccr("labels", "c.csv", "--table", "boxes").is_refusal("every animal")


WORDS = st.sampled_from(["A", "B", "unknown", "stranger", "partial"])
ACCOUNTS = st.lists(st.builds(lambda name, a, b: Interval(name, a, a + b), WORDS, *[st.integers(0, 5)] * 2), max_size=6)


def truth(intervals):
    return Tags(Path(), "", intervals).at(np.arange(11) + 0.5, ["A", "B"])


@given(ACCOUNTS, ACCOUNTS)
def test_combined_accounts_keep_every_animal_and_add_none(one, other):
    both, each = truth(combined([one, other])), [truth(one), truth(other)]
    first, second, total = (t.present.sum(1) + t.strangers + t.unknowns for t in (*each, both))
    assert (both.present == each[0].present | each[1].present).all()
    assert (both.partial == each[0].partial & each[1].partial).all()
    assert (total == np.max([first, second, both.present.sum(1) + both.strangers], axis=0)).all()
    for same in (combined([one, one]), joined(one)):
        assert (truth(same).count == each[0].count).all() and (truth(same).taught == each[0].taught).all()


def test_the_check_gives_minutes_videos_and_the_share_of_empty_frames(ccr):
    for name in ("a.mp4", "b.mp4"):
        encode(name, indices=range(60), rate=1)
    rows = "a.mp4,0,30,Flo\na.mp4,15,45,Flo\nb.mp4,30,45,Flo\nb.mp4,30,60,Ash\nb.mp4,0,20,partial\n"
    outcome = ccr("labels", "--check", saved("t.csv", HEADER + rows))
    assert [line.split() for line in lines_of(outcome)[:2]] == [["Ash", "0.50", "1", "0"], ["Flo", "1.00", "2", "0"]]
    assert lines_of(outcome)[2:] == [
        "Empty frames: 25.0% of those fully tagged. Partial: 16.7% of all.",
        "No problems found.",
    ]


@pytest.mark.parametrize(
    ("rows", "status", "words"),
    [
        ("gone.mp4,1,2,Flo", 1, ["Missing video", "gone.mp4"]),
        ("t.csv,1,2,Flo", 1, ["cannot be read"]),
        ("a.mp4,1,70,Flo", 1, ["past the end", "70 s", "60 s"]),
        ("a.mp4,1,50,Flo,30", 1, ["frame rate", "30 fps", "1 fps"]),
        ("a.mp4,1,50,Flo,,1:30", 1, ["length", "90 s", "60 s"]),
        ("a.mp4,1,9,Flo", 0, ["stop long before", "9 s of 60 s"]),
        (
            "a.mp4,1,50,Flo;flo;Jeje;Jéjé;Fana;Fanna;Pama;Pmaa",
            0,
            ["Flo and flo", "Jeje and Jéjé", "Fana and Fanna", "Pama and Pmaa"],
        ),
        ("a.mp4,1,50,Flo;Ash;Flo Ash;Jo + Rowan", 0, ["names): Flo Ash", "names): Jo + Rowan"]),
        ("a.mp4,1,9,cow1;cow2;cow12;A;B\na.mp4,9,999999,partial", 0, ["No problems"]),
    ],
)
def test_the_check_names_what_looks_wrong(ccr, rows, status, words):
    encode("a.mp4", indices=range(60), rate=1)
    outcome = ccr("labels", "--check", saved("t.csv", f"video,start,end,individual,fps,video length\n{rows}\n"))
    assert outcome.status == status
    assert [word for word in words if word not in outcome.out.decode()] == []


def test_a_joined_camcorder_file_is_not_faulted_for_the_jump_in_its_clock(ccr):
    barcodes.joined(Path("a.mts"), second_starts_at=100)
    assert ccr("labels", "--check", saved("t.csv", f"{HEADER.strip()},video length\na.mts,0,2,Flo,2\n")).status == 0

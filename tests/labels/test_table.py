from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ccrtools.commands.label_options import Labelling
from ccrtools.errors import SetupError
from ccrtools.labels.matching import match_sources

read_labels, read_boxes = Labelling().tags, Labelling().boxes
CLEAN = "video,start,end,individual\nday/a.mp4,1.5,62.5,Taï\nday/a.mp4,3,4,Zoé\nb.mp4,,,\n"
WANTED = {"day/a.mp4": [("Taï", 1.5, 62.5), ("Zoé", 3, 4)], "b.mp4": []}


def table(content):
    Path("t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return {
        t.path.as_posix(): [(i.individual, i.start, i.end) for i in t.intervals] for t in read_labels(Path("t.csv"))
    }


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".5", ",5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n\r\n,,,\r\n"),
        CLEAN.replace("\n", "\r"),
        "Bossou tags, 2013\n\n" + CLEAN,
        "sep=,\n" + CLEAN + CLEAN.splitlines()[0],
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("ï", "i\u0308"),
        CLEAN.replace("video,start,end,individual", "File,Start (s),STOP,Subject"),
        CLEAN.replace("day/", "day\\"),
        CLEAN.replace("62.5", "1:02.5"),
        CLEAN.replace("62.5", "00:01:02.500"),
        CLEAN.replace("62.5", "12:01:02.5 AM"),
        CLEAN.replace("62.5", "1m 2.5s"),
        CLEAN.replace("62.5", '"62,5"'),
        CLEAN.replace("b.mp4,,,", "b.mp4"),
        CLEAN.replace("b.mp4,,,", "b.mp4,NA,NA,NA"),
        "id,individual,end,start,video,notes\n1,Taï,62.5,1.5,day/a.mp4,x\n2,Zoé,4,3,day/a.mp4,\n3,,,,b.mp4,\n",
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(content):
    assert table(content) == WANTED


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.mp4,1:02,0:41,Flo", r"line 2: end \(0:41\) is before start \(1:02\)"),
        ("a.mp4,soon,4,Flo", r"line 2: start \(soon\) is not a time"),
        ("a.mp4,-1,4,Flo", "not a time"),
        ("a.mp4,nan,4,Flo", "not a time"),
        ("a.mp4,0:00:01:12,4,Flo", "not a time"),
        ('a.mp4,1,"1,234",Flo', "thousands or decimals"),
        ("a.mp4,1,5,4,5,Flo", "more cells"),
        ("a.mp4,,,Flo", "both a start and an end"),
        ("Total,1,2,", "not a file's name"),
        (",1,2,Flo", "names no video"),
        ('a.mp4,1,2,"Flo\na.mp4,3,4,Fifi', "quote"),
        ("", "lists no videos"),
    ],
)
def test_a_wrong_row_is_refused_with_its_line_and_cause(row, cause):
    with pytest.raises(SetupError, match=cause):
        table(f"video,start,end,individual\n{row}\n")


def test_times_in_another_unit_are_not_taken_for_seconds():
    with pytest.raises(SetupError, match="in seconds or frames"):
        table("video,start (ms),end (ms),individual\na.mp4,1000,2000,Flo\n")


def test_names_in_one_cell_are_split_and_letter_case_does_not_make_two_individuals():
    found = table("video,start,end,individual\na.mp4,0,1,Flo; Unknown\na.mp4,1,2,flo\na.mp4,2,3,Flo\n")
    assert [name for name, _, _ in found["a.mp4"]] == ["Flo", "unknown", "Flo", "Flo"]


def test_valid_utf8_is_never_taken_for_a_windows_encoding():
    assert table("video,start,end,individual,note\na.mp4,0,1,Crête,−3600\n") == {"a.mp4": [("Crête", 0, 1)]}


def test_names_joined_by_a_word_are_split_only_if_each_is_a_name_too():
    found = table("video,start,end,individual\na.mp4,0,1,A & B\na.mp4,1,2,A;B\na.mp4,2,3,Salt and Pepper\n")
    assert [name for name, _, _ in found["a.mp4"]] == ["A", "B", "A", "B", "Salt and Pepper"]


def test_one_video_spelt_two_ways_is_one_source():
    assert len(table(f"video,start,end,individual\na.mp4,0,1,A\n{Path('a.mp4').absolute()},1,2,B\n")) == 1


def test_row_numbers_are_not_taken_for_names():
    with pytest.raises(SetupError, match="numbers the rows"):
        table("ID,video,start,end,chimp\n1,a.mp4,0,1,Flo\n2,a.mp4,1,2,Flo\n")


def test_the_three_words_teach_and_score_as_documented():
    rows = ["0,5,A", "1,2,stranger", "1,2,stranger", "2,3,unknown", "3,4,partial", "4,5,Other", "0,1,A"]
    table("video,start,end,individual\n" + "".join(f"a.mp4,{row}\n" for row in rows))
    truth = read_labels(Path("t.csv"))[0].at(np.array([0, 0.9995, 2, 3, 4, 4.9995]), ["A", "B"])
    assert truth.count.tolist() == [1, 3, 2, -1, 2, 0]
    assert truth.taught.tolist() == [[1, 1], [1, 1], [1, 0], [1, 0], [1, 1], [1, 1]]
    assert truth.scored.tolist() == [[1, 1], [1, 1], [1, 0], [0, 0], [1, 1], [1, 1]]


def test_stills_come_from_a_table_or_from_a_folder_for_each_name():
    Path("photos/Flo").mkdir(parents=True)
    Path("photos/Flo/1.jpg").touch()
    assert table("image,individual\nphotos/Flo/1.jpg,Flo\n") == {"photos/Flo/1.jpg": [("Flo", 0, np.inf)]}
    assert read_labels(Path("photos"))[0].intervals == read_labels(Path("t.csv"))[0].intervals


def test_an_empty_box_lists_a_frame_with_nobody():
    Path("b.csv").write_text("Video;Frame;Individual;X1;Y1;X2;Y2\na.mp4;3;Flo;1;2;3,5;4\na.mp4;6;;;;;\n")
    frames = read_boxes(Path("b.csv"))[0].frames
    assert (frames[3][0].box, frames[3][0].individual, frames[6]) == ((1, 2, 3.5, 4), "Flo", [])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(alphabet='a1.:,;"\n -e\0\té', max_size=30) | st.binary(max_size=30))
def test_any_content_gives_sound_intervals_or_a_message(tail):
    try:
        found = table(b"video,start,end,individual\na.mp4," + (tail if isinstance(tail, bytes) else tail.encode()))
    except SetupError as error:
        assert str(error).startswith("t.csv")
    else:
        assert all(name and 0 <= start <= end for own in found.values() for name, start, end in own)


def test_videos_match_by_path_and_by_bare_name_only_where_that_is_unambiguous(capsys):
    listed = [Path("cam1/a.mp4"), Path("cam2/a.mp4"), Path("cam2/b.mp4"), Path("cam1/c.mp4"), Path("cam2/c.mp4")]
    sources = ["./cam2/a.mp4", "D:\\moved\\CAM1\\a.MP4", "/elsewhere/b.mp4", "c.mp4"]
    assert match_sources(sources, listed) == {sources[0]: 1, sources[1]: 0, sources[2]: 2}
    assert "c.mp4: the name alone fits several files" in capsys.readouterr().err


def test_another_cameras_file_of_the_same_name_is_not_taken_for_the_listed_one():
    for camera in ("cam1", "cam2"):
        Path(camera).mkdir()
        Path(camera, "a.mp4").write_text(camera)
    assert match_sources(["cam2/a.mp4"], [Path("cam1/a.mp4")]) == {}

from datetime import datetime
from pathlib import Path

import pytest

from ccrtools.errors import SetupError
from ccrtools.labels.origins import cameras_of, origins_of, starts_of
from ccrtools.labels.sources_table import read_sources_table

NOON = {"recorded": "2020-06-01T12:00:00"}


def origins(rows, stamps, header="path,camera,recorded,clock_offset"):
    Path("sources.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
    return origins_of(stamps, read_sources_table(Path("sources.csv")), stamps)


def test_each_cell_comes_from_the_nearest_row_that_fills_it_and_else_from_the_metadata():
    found = origins(
        [".,,,-1h", "a,Ridge,,", "a/2.jpg,,2021-01-01 0:30,", "a/deep,ridge,,0"],
        {"a/1.jpg": NOON | {"camera": "S1"}, "a/2.jpg": NOON, "a/deep/1.jpg": NOON, "ab/1.jpg": {"camera": "S2"}},
    )
    assert [(origin.camera, str(origin.start)) for origin in found.values()] == [
        ("Ridge", "2020-06-01 11:00:00"),
        ("Ridge", "2020-12-31 23:30:00"),
        ("Ridge", "2020-06-01 12:00:00"),
        ("S2", "None"),
    ]


def test_metadata_adds_the_time_of_day_only_if_it_agrees_with_the_typed_day():
    found = origins(["a,,2020-06-01,", "b,,2012,"], {"a/1.mp4": NOON, "b/1.mp4": NOON})
    assert [(str(origin.start), origin.is_timed) for origin in found.values()] == [
        ("2020-06-01 12:00:00", True),
        ("2012-01-01 00:00:00", False),
    ]


def test_date_and_time_may_have_a_column_each():
    found = origins(["a.mp4;31.03.2024;14:05"], {"a.mp4": {}}, "File;Date;Time")
    assert found["a.mp4"].start == datetime(2024, 3, 31, 14, 5)


def test_rows_find_footage_that_has_moved_but_never_by_a_reused_name():
    rows = [r"D:\old\cam1,One,,", "cam2/IMG1.JPG,Two,,", r"D:\old\cam3\IMG1.JPG,Three,,"]
    found = origins(rows, {f"/gone/cam{n}/IMG1.JPG": {} for n in (1, 2, 4)})
    assert [origin.camera for origin in found.values()] == ["One", "Two", None]


def test_a_folder_at_hand_does_not_cover_another_of_its_name():
    Path("cam1").mkdir()
    Path("2021/cam1").mkdir(parents=True)
    assert origins(["cam1,One,,"], {"2021/cam1/a.jpg": {}})["2021/cam1/a.jpg"].camera is None


def test_a_row_that_fits_two_sources_or_contradicts_another_is_refused():
    with pytest.raises(SetupError, match="line 2: a.mp4 fits both"):
        origins(["a.mp4,One,,"], {"x/a.mp4": {}, "y/a.mp4": {}})
    with pytest.raises(SetupError, match="line 3: ./x/ has another row"):
        origins(["x,One,,", "./x/,Two,,"], {"x/a.mp4": {}})


def test_a_misspelt_row_is_reported(capsys):
    origins(["cma1,,,1h"], {"cam1/a.jpg": NOON})
    assert "no source, file or folder fits cma1" in capsys.readouterr().err


def test_the_undated_are_listed_and_the_command_stops(capsys):
    found = origins_of(["a.mp4", "b.mp4", "c.mp4"], None, {"b.mp4": NOON})
    with pytest.raises(SetupError, match="--by year needs each source's date, and 2 have none"):
        starts_of(found, "--by year")
    assert [line.split(": ")[-1] for line in capsys.readouterr().err.splitlines()] == ["a.mp4", "c.mp4"]
    with pytest.raises(SetupError, match="60 have none"):
        cameras_of(origins_of(f"cam{n % 2}/{n}.jpg" for n in range(60)), "captures")
    assert "cam1/1.jpg and 29 more in its folder" in capsys.readouterr().err


def test_an_offset_moves_a_typed_day_by_whole_days():
    found = origins(
        ["a.mp4,,2020-01-01,-1h", "b.mp4,,2020-01-01,366d", "c.mp4,,2020,-2d"], {f"{n}.mp4": {} for n in "abc"}
    )
    assert [origin.period for origin in found.values()] == ["2020-01-01", "2021-01-01", "2020"]


@pytest.mark.parametrize("heading", ["clock_offset (h)", "offset_min", "clock ofset", "Recording date"])
def test_a_column_that_is_nearly_understood_is_never_passed_over(heading):
    with pytest.raises(SetupError, match="is not understood"):
        origins(["a.mp4,One,1"], {"a.mp4": NOON}, f"path,camera,{heading}")


def test_times_in_different_zones_are_refused():
    with pytest.raises(SetupError, match="line 3: .* different time zones"):
        origins(["a.mp4,,2020-01-01T10:00+03:00,", "b.mp4,,2020-01-01T07:10Z,"], {"a.mp4": {}})

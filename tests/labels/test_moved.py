from pathlib import Path

import pytest

from ccrtools.labels.moved import Moved


def found(listed, files):
    for file in files:
        Path("disk", file).parent.mkdir(parents=True, exist_ok=True)
        Path("disk", file).touch()
    return {path: now.relative_to("disk").as_posix() for path, now in Moved(Path("disk")).find(listed).items()}


@pytest.mark.parametrize(
    ("listed", "files", "wanted"),
    [
        ("D:\\Field\\CAM2\\a.MP4", ["cam1/a.mp4", "cam2/a.mp4"], "cam2/a.mp4"),
        ("\\\\server\\2019\\cam1\\a.mp4", ["2019/cam1/a.mp4", "2020/cam1/a.mp4"], "2019/cam1/a.mp4"),
        ("C:/Users/me/Desktop/a.mp4", ["season/a.mp4", "season/b.mp4"], "season/a.mp4"),
        ("old/cam1/a.mp4", ["cam1/DCIM/a.mp4"], "cam1/DCIM/a.mp4"),
        ("old/Tai\u0308.mp4", ["Taï.mp4"], "Taï.mp4"),
    ],
)
def test_footage_is_found_by_the_longest_ending_of_its_path(listed, files, wanted):
    assert found([listed], files) == {listed: wanted}


@pytest.mark.parametrize(
    ("listed", "files"),
    [
        (["a.mp4"], ["cam1/a.mp4", "cam2/a.mp4"]),
        (["cam1/a.mp4", "cam2/a.mp4"], ["a.mp4"]),
        (["D:/cam2/a.mp4"], ["cam1/a.mp4"]),
        (["D:/Camera B/7-10/a.mp4"], ["Camera A/7-10/a.mp4"]),
        (["D:/river/a.mp4"], ["ridge/a.mp4", "river/b.mp4"]),
    ],
)
def test_a_file_that_could_be_another_cameras_is_not_taken(listed, files, capsys):
    assert found(listed, files) == {}
    assert "another camera's" in capsys.readouterr().err


def test_a_file_goes_to_the_path_that_fits_it_best_and_to_no_other():
    assert found(["x/river/a.mp4", "x/ridge/a.mp4"], ["ridge/a.mp4"]) == {"x/ridge/a.mp4": "ridge/a.mp4"}
    assert found(["b.mp4", "disk/b.mp4"], ["b.mp4"]) == {"disk/b.mp4": "b.mp4"}
    moved = Moved(Path("disk"))
    assert (len(moved.find(["one/b.mp4"])), len(moved.find(["other/b.mp4"]))) == (1, 0)

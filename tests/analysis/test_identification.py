from pathlib import Path

import pytest
from scipy.stats import binomtest

LEFT, RIGHT = [0, 0, 10, 10], [20, 0, 30, 10]


def record(frame, *regions, source="a.mp4"):
    scores = {name: max((own.get(name, 0) for _, own in regions), default=0) for name in "AB"}
    found = [{"box": box, "kind": "face", "scores": own} for box, own in regions]
    return {"source": source, "frame": frame, "time": frame, "until": frame + 1, "regions": found, "scores": scores}


@pytest.fixture
def swapped():
    """A and B are in two frames. Both are found in the first, under swapped names; A alone in the second."""
    Path("l.csv").write_text("video,start,end,individual\na.mp4,0,2,A\na.mp4,0,2,B\n")
    rows = [f"a.mp4,{frame},{who},{str(box)[1:-1]}" for frame in (0, 1) for who, box in (("A", LEFT), ("B", RIGHT))]
    Path("b.csv").write_text("\n".join(["video,frame,individual,x1,y1,x2,y2", *rows]))
    return [record(0, (LEFT, {"B": 0.9}), (RIGHT, {"A": 0.9})), record(1, (LEFT, {"A": 0.8})) | {"last": True}]


def test_true_boxes_catch_a_swap_of_names(ccr, swapped):
    summary = ccr("eval-ap", "--labels", "l.csv", "--boxes", "b.csv", given=swapped).records[-1]
    assert (summary["detector_recall"], summary["identification_accuracy"]) == (0.75, pytest.approx(1 / 3))
    assert summary["system_map"] == (0.5 * 0.5 + 0) / 2 and summary["system_miap"] == pytest.approx(1 / 3 / 4)


def test_tags_alone_give_the_figures_that_they_can(ccr, swapped):
    summary = ccr("eval-ap", "--labels", "l.csv", given=swapped).records[-1]
    assert (summary["detector_recall"], summary["identification_accuracy"], summary["system_map"]) == (0.75, 1, 0.75)


def test_filtering_out_a_frame_does_not_flatter(ccr, swapped):
    for truth in (["--labels", "l.csv"], ["--boxes", "b.csv", "--all"]):
        assert ccr("eval-ap", *truth, given=swapped[:1]).records[-1]["detector_recall"] == 0.5


def test_top1_counts_ties_and_photos_with_nothing_found_as_wrong(ccr):
    Path("l.csv").write_text("image,individual\n" + "".join(f"{n}.jpg,A\n" for n in range(5)) + "5.jpg,stranger\n")
    cases = [[(LEFT, {"A": 0.02, "B": 0.01})], [(LEFT, {"A": 0.5, "B": 0.5})], [(LEFT, {"B": 0.9})], []]
    given = [record(0, *own, source=f"{n}.jpg") | {"until": 0} for n, own in enumerate(cases)]
    given.append(record(0, (LEFT, {"A": 0.9}), source="5.jpg") | {"until": 0, "names": ["A"]})
    summary = ccr("eval-ap", "--labels", "l.csv", given=given).records[-1]
    assert (summary["top1"], summary["false_names_per_1000"]) == (0.25, 200)
    assert summary["top1_interval"] == pytest.approx(binomtest(1, 4).proportion_ci(method="wilson"), abs=1e-3)
    assert ccr("eval-ap", "--labels", "l.csv", "--all", given=given).records[-1]["top1"] == 0.2

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.metrics import average_precision_score

from ccrtools.analysis.precision import Ranking, Resampler

cases = st.lists(st.tuples(st.integers(0, 5), st.booleans(), st.integers(0, 2)), min_size=1).filter(
    lambda rows: any(row[1] for row in rows)
)


@given(cases)
def test_average_precision_agrees_with_sklearn_on_ties(rows):
    scores, truth, _ = map(np.array, zip(*rows, strict=True))
    assert Ranking.of(scores / 5, truth).average_precision == pytest.approx(average_precision_score(truth, scores))


@given(cases)
def test_a_resample_is_sklearns_figure_with_its_units_repeated(rows):
    scores, truth, units = map(np.array, zip(*rows, strict=True))
    draw = np.array([3.0, 1.0, 2.0])
    (resampler := Resampler(Ranking.of(scores / 5, truth), 3)).add(scores / 5, truth, units)
    found = resampler.precisions(np.zeros(3), draw[None])[0]
    assert found == pytest.approx(average_precision_score(truth, scores, sample_weight=draw[units]))


def test_calibration_error_is_the_gap_between_score_and_hit_rate():
    assert Ranking.of(np.repeat([0.05, 0.9], 200), np.tile([True, False], 200)).calibration_error == pytest.approx(0.4)


def records(scores, source="a.mp4", names="AB"):
    """One a second; an individual is named from 0.5."""
    made = [
        {"source": source, "frame": n, "time": n, "until": n + 1, "scores": dict(zip(names, row, strict=True))}
        for n, row in enumerate(np.array(scores, float).tolist())
    ]
    made[-1]["last"] = True
    return [record | {"names": [name for name, s in record["scores"].items() if s >= 0.5]} for record in made]


def labels(*rows):
    Path("t.csv").write_text("\n".join(["video,start,end,individual", *rows]))
    return "--labels", "t.csv"


def aps(outcome):
    return {line["individual"]: pytest.approx(line["ap"]) for line in outcome.records[:-1]}


PERFECT = [[1, 0]] * 4 + [[0, 1]] * 4
TAGS = ("a.mp4,0,4,A", "a.mp4,4,8,B")


def test_map_and_miap_equal_sklearns_in_any_record_order(ccr):
    rng = np.random.default_rng(0)
    truth = rng.random((200, 2)) < (0.3, 0.1)
    scores = (truth * 0.3 + rng.random(truth.shape) * 0.7).round(1)
    tags = labels(*(f"a.mp4,{n},{n + 1},{'AB'[k]}" for n, k in np.argwhere(truth)))
    first, _, summary = ccr("eval-ap", *tags, given=records(scores)[::-1]).records
    assert summary["map"] == pytest.approx(average_precision_score(truth, scores))
    assert summary["miap"] == pytest.approx(average_precision_score(truth, scores, average="micro"))
    assert summary["map_interval"][0] < summary["map"] < summary["map_interval"][1]
    named = scores[:, 0] >= 0.5
    assert (first["precision"], first["recall"]) == pytest.approx((truth[named, 0].mean(), named[truth[:, 0]].mean()))


def test_tagged_time_without_records_counts_as_never_retrieved(ccr):
    outcome = ccr("eval-ap", *labels(*TAGS), given=[r for r in records(PERFECT) if r["frame"] not in (1, 6, 7)])
    assert aps(outcome) == {"A": 0.75, "B": 0.5} and outcome.records[-1]["miap"] == pytest.approx(5 / 8)
    assert "not read to the end" in outcome.err


def test_listed_videos_that_are_absent_are_named_and_count_only_with_all(ccr):
    tags = labels(*TAGS, "b.mp4,0,4,A")
    outcome = ccr("eval-ap", *tags, given=records(PERFECT) + records(PERFECT, "unlisted.mp4"))
    assert aps(outcome) == {"A": 1, "B": 1} and "b.mp4" in outcome.err and "unlisted.mp4" in outcome.err
    assert aps(ccr("eval-ap", *tags, "--all", given=records(PERFECT))) == {"A": 0.5, "B": 1}


def test_an_individual_whom_the_model_lacks_scores_0_and_only_an_untagged_one_is_left_out(ccr):
    outcome = ccr("eval-ap", *labels("a.mp4,0,4,A", "a.mp4,4,8,C"), given=records(PERFECT))
    assert aps(outcome) == {"A": 1, "C": 0} and outcome.records[-1]["map"] == 0.5


def test_unknown_and_partial_stretches_do_not_count_against_a_name_but_a_stranger_does(ccr):
    given = records([[0.6, 0]] * 2 + [[0.9, 0]] * 2)
    for word, wanted in (("unknown", 1), ("partial", 1), ("stranger", 0.5)):
        assert aps(ccr("eval-ap", *labels("a.mp4,0,2,A", f"a.mp4,2,4,{word}"), given=given)) == {"A": wanted}


def test_frames_given_twice_are_refused(ccr):
    assert ccr("eval-ap", *labels(*TAGS), given=records(PERFECT) * 2).is_refusal("twice")


def test_input_that_the_labels_do_not_list_is_refused(ccr):
    assert ccr("eval-ap", *labels(*TAGS), given=records(PERFECT, "z.mp4")).is_refusal("z.mp4")
    assert ccr("eval-ap", *labels(*TAGS)).is_refusal("no source")


def test_rival_files_are_scored_side_by_side_and_parts_are_pooled(ccr):
    files = {
        "good": records(PERFECT),
        "$bad_{$": records(PERFECT[::-1]),
        "start": records(PERFECT)[:3],
        "rest": records(PERFECT)[3:],
    }
    for name, own in files.items():
        Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, own)))
    outcome = ccr("eval-ap", "good.jsonl", "$bad_{$.jsonl", *labels(*TAGS), "--plot", "ap.png")
    assert {line["results"]: line["map"] for line in outcome.records if "map" in line} == {
        "good.jsonl": 1,
        "$bad_{$.jsonl": 0.5,
    }
    assert np.asarray(Image.open("ap.png")).std() > 10
    assert [
        line["map"] for line in ccr("eval-ap", "start.jsonl", "rest.jsonl", *labels(*TAGS)).records if "map" in line
    ] == [1]


def test_a_point_is_right_only_inside_its_own_individuals_box(ccr):
    Path("b.csv").write_text("video,frame,individual,x1,y1,x2,y2\na.mp4,0,A,0,0,10,10\na.mp4,0,B,10,0,20,10\n")
    here = {"box": [0, 0, 9, 9], "point": [5, 5]}
    given = [records([[1, 1, 1]], names="ABC")[0] | {"locations": dict.fromkeys("ABC", here)}]
    (summary,) = ccr("eval-ap", "--boxes", "b.csv", given=given).records
    assert (summary["location_accuracy"], summary["locations"], "box_ap" in summary) == (0.5, 2, False)


def test_training_footage_is_called_out_after_a_rename(ccr, troop, paper):
    found = {}
    for source in sorted((troop / "train").iterdir()) + [troop / "test/day1.mp4"]:
        Path("a.mp4").write_bytes(source.read_bytes())
        outcome = ccr("eval-ap", *labels("a.mp4,0,1,Ash"), given=ccr("run", "a.mp4", "--models", paper, "--every", 90))
        found[source] = "trained on" in outcome.err, "by validation" in outcome.err
    assert list(found.values())[-1] == (False, False)
    assert sorted(list(found.values())[:-1]) == [(False, True)] + [(True, False)] * 4


def test_by_year_and_camera_show_where_the_model_is_weak_and_where_it_is_untested(ccr):
    Path("s.csv").write_text(
        "path,camera,recorded\na.mp4,North,2019-05-01\nb.mp4,North,2020-05-01\nc.mp4,South,2021-05-01\n"
        "never-run,East,2022-01-01\n"
    )
    given = records(PERFECT) + records(PERFECT[::-1], "b.mp4") + records(PERFECT, "c.mp4")
    arguments = ("eval-ap", *labels(*TAGS, "b.mp4,0,4,A"), "--sources", "s.csv", "--by")
    outcome = ccr(*arguments, "year", given=given)
    years = {line["year"]: (line["sources"], line.get("ap"), line.get("untagged")) for line in outcome.records[2:-1]}
    untested = {2021: (1, None, None), 2022: (0, None, None)}
    assert years == {2019: (1, {"A": 1, "B": 1}, []), 2020: (1, {"A": 0.5}, ["B"]), **untested}
    assert "no labels test year 2021, 2022" in outcome.err
    north = ccr(*arguments, "camera", given=given).records[3]
    assert (north["camera"], north["map"]) == ("North", outcome.records[-1]["map"])
    undated = ccr(*arguments, "year", given=given + records(PERFECT, "d.mp4"))
    assert (undated.status, undated.out) == (2, b"") and "no date: d.mp4" in undated.err


def test_many_distinct_scores_in_one_long_video_still_give_sklearns_figures(ccr, monkeypatch):
    monkeypatch.setattr("ccrtools.analysis.cases.ROWS_AT_ONCE", 1000)
    monkeypatch.setattr("ccrtools.analysis.precision.CASES_AT_ONCE", 7000)
    rng, names = np.random.default_rng(0), "ABCDEFGHI"
    truth = rng.random((30, 9)).repeat(400, 0) < 0.5
    scores = (0.3 * truth + 0.7 * rng.random(truth.shape)).round(6)
    rows = [f"a.mp4,{400 * at},{400 * at + 400},{names[column]}" for at, column in np.argwhere(truth[::400])]
    outcome = ccr("eval-ap", *labels(*rows), "--out", "ap.jsonl", given=records(scores, names=names))
    *each, summary = map(json.loads, Path("ap.jsonl").read_text().splitlines())
    assert [line["ap"] for line in each] == pytest.approx(average_precision_score(truth, scores, average=None))
    assert summary["miap"] == pytest.approx(average_precision_score(truth, scores, average="micro"))
    assert outcome.out == b"" and summary["miap_interval"][0] < summary["miap"] < summary["miap_interval"][1]

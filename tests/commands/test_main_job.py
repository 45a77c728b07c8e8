import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ccrtools.media.stills import read_still
from ccrtools.networks.model_file import read_card, read_weights, write_model
from ccrtools.stages.read import Reading, read_footage

EXACT = ("--precision", "float32", "--device", "cpu")


def piped(ccr, models, *inputs, exact=EXACT):
    return ccr(
        "recognise",
        "--models",
        models,
        *exact,
        given=ccr("crop", given=ccr("count", *inputs, "--models", models, *exact)),
    )


def scores_of(outcome):
    return np.array([list(record["scores"].values()) for record in outcome.records])


def without_scores(outcome):
    return [{key: value for key, value in record.items() if key != "scores"} for record in outcome.records]


@pytest.fixture(scope="module")
def named(ccr, best, troop):
    return ccr("run", troop / "test", "--models", best)


def test_run_gives_what_the_pipe_gives_whatever_the_batch(ccr, staged, troop):
    fused, apart = (
        ccr("run", troop / "test", "--models", staged, *EXACT, "--batch", 7),
        piped(ccr, staged, troop / "test"),
    )
    assert (fused.status, apart.status, len(fused.records)) == (0, 0, 64)
    assert without_scores(fused) == without_scores(apart)
    assert np.abs(scores_of(fused) - scores_of(apart)).max() <= 1e-4


def test_the_default_preset_counts_names_and_places_unseen_animals(ccr, best, troop, named):
    located = ccr("localise", "--models", best, given=named)
    summary = ccr(
        "eval-ap", "--labels", troop / "test.csv", "--boxes", troop / "test-boxes.csv", given=located
    ).records[-1]
    assert summary["map"] > 0.9 and summary["count_accuracy"] > 0.85 and summary["location_accuracy"] > 0.9


def test_a_second_look_dismisses_scenery_that_a_low_threshold_lets_in(ccr, best, troop, named):
    card, counts = replace(read_card(best), map_threshold=0.04), []
    for folder, sure_peak in (("trusting", 0), ("doubting", 0.5)):
        write_model(Path(folder), replace(card, sure_peak=sure_peak), read_weights(best))
        records = ccr("crop", given=ccr("count", troop / "test", "--models", folder)).records
        assert all(record["count"] == len(record["regions"]) for record in records)
        counts.append(np.array([record["count"] for record in records]))
    true = np.array([record["count"] for record in named.records])
    assert np.mean(counts[0] > true) > 0.2 and np.mean(counts[1] == true) > 0.9


def test_each_animal_has_one_region_and_no_name_goes_to_two(named):
    for record in named.records:
        assert record["count"] == len(record["regions"]) and list(record["scores"]) == [
            "Ash",
            "Birch",
            "Cedar",
            "Hazel",
            "Rowan",
        ]
        assert sorted(region["name"] for region in record["regions"] if region["name"]) == record["names"]


def test_regions_follow_the_animals_sizes(named, troop):
    boxes = {(Path(r["source"]).name, r["frame"], x["name"]): x["box"] for r in named.records for x in r["regions"]}
    widths = [
        (int(row["x2"]) - int(row["x1"]), box[2] - box[0])
        for row in csv.DictReader((troop / "test-boxes.csv").read_text().splitlines())
        if (box := boxes.get((Path(row["video"]).name, int(row["frame"]), row["individual"])))
    ]
    assert np.corrcoef(np.transpose(widths))[0, 1] > 0.7


def test_the_same_animal_boxed_twice_is_named_once(ccr, best, named):
    record = next(r for r in named.records if len(r["names"]) == len(r["regions"]) == 1)
    (result,) = ccr("recognise", "--models", best, given=[record | {"regions": record["regions"] * 2}]).records
    assert [region["name"] for region in result["regions"]].count(record["names"][0]) <= 1


def test_an_empty_frame_needs_no_pixels_and_scores_nobody(ccr, best):
    outcome = ccr("recognise", "--models", best, given=[{"source": "gone.mp4", "frame": 0, "regions": []}])
    assert outcome.status == 0 and outcome.records[0]["names"] == [] and not scores_of(outcome).any()


def test_the_paper_preset_crops_every_frame_and_counts_to_3(ccr, paper, video):
    for record in ccr("run", video, "--models", paper, "--every", 12).records:
        assert [region["kind"] for region in record["regions"]] == ["group"] and 0 <= record["count"] <= 3


def test_only_a_whole_frame_model_takes_bare_footage(ccr, baseline, paper, video):
    direct = ccr("recognise", video, "--models", baseline, "--every", 24)
    assert direct.records == ccr("run", video, "--models", baseline, "--every", 24).records != []
    assert ccr("recognise", video, "--models", paper).is_refusal("ccrtools count | ccrtools crop")
    assert ccr("count", video, "--models", baseline).is_refusal("no counter")


@pytest.mark.parametrize("preset", ["best", "paper", "baseline"])
def test_every_preset_locates_each_name_and_can_be_explained(ccr, request, video, preset):
    models = request.getfixturevalue(preset)
    named = ccr("run", video, "--models", models, "--every", 24)
    located = ccr("localise", "--models", models, "--out", "drawn", given=named).records
    explained = ccr("ebp", "--models", models, "--out", "why", given=named).records
    assert any(record["names"] for record in located)
    for record, why in zip(located, explained, strict=True):
        assert list(record["locations"]) == record["names"] == sorted(entry["name"] for entry in why["ebp"])
        for place in record["locations"].values():
            assert place["point"] == [(place["box"][i] + place["box"][i + 2]) // 2 for i in (0, 1)]
        assert Image.open(record["annotated"]["image"]).size == (640, 360)
        assert all(
            Path(entry["image"]).parent.name == entry["name"] and Path(entry["image"]).exists() for entry in why["ebp"]
        )


def test_ebp_takes_a_name_and_a_layer_and_refuses_unknown_ones(ccr, best, named):
    given = [next(record for record in named.records if record["regions"])]
    outcome = ccr(
        "ebp", "--models", best, "--out", "a", "--name", "Ash", "--layer", "layer2", "--contrastive", given=given
    )
    assert {(e["name"], e["method"]) for e in outcome.records[0]["ebp"]} == {("Ash", "contrastive excitation backprop")}
    assert ccr("ebp", "--models", best, "--out", "b", "--name", "Oak", given=given).is_refusal("Oak", "Ash")
    assert ccr("ebp", "--models", best, "--out", "b", "--layer", "top", given=given).is_refusal("top", "layer2")


def test_a_stage_fed_the_wrong_records_names_the_missing_stage(ccr, best, paper, video, troop, named):
    bare = ccr("frames", video)
    assert ccr("crop", given=bare).is_refusal("ccrtools count")
    assert ccr("crop", video).is_refusal("ccrtools count")
    assert ccr("recognise", "--models", best, given=bare).is_refusal("ccrtools crop")
    assert ccr("localise", "--models", best, given=bare).is_refusal("ccrtools recognise")
    assert ccr("eval-ap", "--labels", troop / "test.csv", given=bare).is_refusal("ccrtools recognise")
    assert ccr("count", "--models", best, "--every", 5, given=bare).is_refusal("first stage")
    peopled = [record for record in named.records if record["regions"]]
    assert ccr("recognise", "--models", paper, given=peopled).is_refusal("same --models")
    assert ccr("localise", "--models", paper, given=peopled).is_refusal("another model")


def test_stages_chain_through_folders_after_the_video_has_gone(ccr, staged, video):
    shutil.copy(video, "a.mp4")
    sampled = ccr("frames", "a.mp4", "--every", 6, "--out", "frames")
    Path("a.mp4").unlink()
    direct = piped(ccr, staged, "frames")
    counted = ccr("count", "frames", "--models", staged, *EXACT, "--out", "counts")
    assert all(Path(record["image"]).parent == Path("counts", str(record["count"])) for record in counted.records)
    ccr("crop", "counts", "--out", "crops")
    for folder in ("frames", "counts"):
        shutil.rmtree(folder)
    Path("crops").rename("moved")
    outcome = ccr("recognise", "moved", "--models", staged, *EXACT, "--out", "names")
    assert outcome.status == 0
    assert [(r["source"], r["time"]) for r in outcome.records] == [(r["source"], r["time"]) for r in sampled.records]
    assert np.abs(scores_of(outcome) - scores_of(direct)).max() <= 1e-4
    assert {name for record in outcome.records for name in record["names"]} <= {
        path.name for path in Path("names").iterdir()
    }
    for record in map(json.loads, Path("names/records.jsonl").read_text().splitlines()):
        for region in record["regions"]:
            x1, y1, x2, y2 = region["box"]
            assert Image.open(Path("names", region["image"])).size == (x2 - x1, y2 - y1)


@pytest.mark.parametrize("box", [None, (100, 50, 400, 300), (101, 51, 180, 120)])
def test_a_saved_frame_gives_a_network_the_pixels_that_its_video_gives(ccr, video, box):
    saved = ccr("frames", video, "--every", 48, "--out", "frames").records[0]["image"]
    decoded = next(read_footage([str(video)], Reading())).whole
    difference = read_still(saved).resized((224, 224), box).astype(int) - decoded.resized((224, 224), box)
    assert np.abs(difference).mean() < 1


def test_cam_adds_only_the_map_and_needs_no_model_where_there_is_one(ccr, paper, video):
    mapped = ccr("cam", video, "--every", 48, "--models", paper)
    assert [("cam" in record, "count" in record) for record in mapped.records] == [(True, False)] * 2
    grey, overlaid = ccr("cam", "--out", "a", given=mapped), ccr("cam", "--out", "b", "--overlay", given=mapped)
    assert [Image.open(o.records[0]["cam"]["image"]).size for o in (grey, overlaid)] == [(7, 7), (640, 360)]
    assert "image" not in overlaid.records[0]

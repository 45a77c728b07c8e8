import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ccrtools.stages.detect import Finder

EXACT = ("--precision", "float32", "--device", "cpu")


def figures(ccr, troop, given):
    outcome = ccr("eval-ap", "--boxes", troop / "test-boxes.csv", given=given)
    assert outcome.status == 0, outcome.err
    return outcome.records[-1]


def strong(record):
    return sorted(region["box"] for region in record["regions"] if region["score"] > 0.5)


def test_a_trained_detector_finds_unseen_animals(ccr, boxed, troop):
    outcome = ccr("detect-bodies", troop / "test", "--models", boxed)
    summary = figures(ccr, troop, outcome)
    assert summary["box_ap"] > 0.8 and summary["used_for_training"] == []
    assert {region["kind"] for record in outcome.records for region in record["regions"]} == {"body"}


def test_footage_that_the_detector_learnt_from_is_called_out(ccr, boxed, troop):
    found = ccr("detect-bodies", troop / "train", "--every", 48, "--models", boxed)
    assert "flatter" in ccr("eval-ap", "--boxes", troop / "train-boxes.csv", given=found).err


def test_photos_of_any_size_and_shape_share_a_batch_and_get_boxes_in_their_own_pixels(ccr, boxed, video):
    ccr("frames", video, "--every", 12, "--out", "frames")
    found = ccr("detect-bodies", "frames", "--models", boxed, *EXACT)
    record = max(found.records, key=lambda record: len(strong(record)))
    Path("photos").mkdir()
    picture = Image.open(record["image"])
    picture.resize((1920, 1080), Image.Resampling.NEAREST).save("photos/a.png")
    picture.crop((0, 0, 100, 360)).save("photos/b.png")
    picture.resize((1, 1)).save("photos/c.png")
    picture.save("photos/d.png")
    large, _, _, same = ccr("detect-bodies", "photos", "--models", boxed, *EXACT).records
    assert strong(same) == strong(record) != []
    assert np.abs(np.divide(large["regions"][0]["box"], 3) - strong(record)).max(1).min() < 12


def test_other_kinds_of_region_and_other_keys_are_kept(ccr, boxed, video):
    face, old = {"box": [1, 1, 9, 9], "kind": "face"}, {"box": [2, 2, 8, 8], "kind": "body"}
    given = [{"source": str(video), "frame": 0, "regions": [old, face], "note": 1}]
    (record,) = ccr("detect-bodies", "--models", boxed, given=given).records
    assert record["note"] == 1 and face in record["regions"] and old not in record["regions"]


def test_local_looks_in_full_each_second_and_after_a_cut_and_loses_little(ccr, boxed, troop, monkeypatch):
    full_looks, found_in = set(), Finder.found_in

    def watched(finder, looks):
        full_looks.update((f.record["source"], f.record["frame"]) for f, window, _ in looks if window is None)
        return found_in(finder, looks)

    arguments = ("detect-bodies", troop / "test", "--every", 2, "--models", boxed)
    full = ccr(*arguments)
    monkeypatch.setattr(Finder, "found_in", watched)
    local = ccr(*arguments, "--local")
    frames = [(record["source"], record["frame"]) for record in local.records]
    assert frames == [(record["source"], record["frame"]) for record in full.records]
    assert {key for key in frames if key[1] % 6 == 0} <= full_looks != set(frames)
    assert figures(ccr, troop, local)["box_ap"] > figures(ccr, troop, full)["box_ap"] - 0.1
    full_looks.clear()
    records = ccr("frames", troop / "test/day1.mp4", "--every", 1).records[:4]
    monkeypatch.setattr("ccrtools.stages.local.FOLLOWED_SCORE", 2)  # so that no window is as dear as a full look
    ccr("detect-bodies", "--local", "--models", boxed, given=[*records[:3], records[3] | {"cut": True}])
    assert {frame for _, frame in full_looks} == {0, 3}


def test_each_kind_needs_its_own_model(ccr, boxed, video):
    assert ccr("detect-faces", video, "--models", boxed).is_refusal("train detector BOXES --kind face")
    shutil.copy(boxed / "detector-body.safetensors", "detector-face.safetensors")
    assert ccr("detect-faces", video, "--models", ".").is_refusal("was trained as detector-body")


@pytest.mark.parametrize("option", [[], ["--local"]])
def test_an_unreadable_photo_does_not_stop_the_others(ccr, boxed, option):
    Path("a.jpg").write_bytes(b"not a photo")
    Image.new("RGB", (64, 48)).save("b.jpg")
    outcome = ccr("detect-bodies", "a.jpg", "b.jpg", "--models", boxed, *option)
    assert (outcome.status, [record["source"] for record in outcome.records]) == (1, ["b.jpg"])

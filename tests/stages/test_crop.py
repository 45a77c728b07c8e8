from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import ndimage

from ccrtools.stages.cam import Cam


def record(cam, **more):
    return {"source": "a.mp4", "frame": 0, "width": 1920, "height": 1080, "cam": cam.as_json()} | more


@pytest.mark.parametrize("seed", range(8))
def test_the_papers_box_is_that_of_equations_2_and_3_at_full_resolution(ccr, seed):
    activation = ndimage.gaussian_filter(np.random.default_rng(seed).normal(5, 1, (7, 7)), 0.8).astype(np.float32)
    scaled = torch.tensor((activation - activation.min()) / np.ptp(activation))
    areas, _ = ndimage.label(
        torch.nn.functional.interpolate(scaled[None, None], (1080, 1920), mode="bilinear")[0, 0] > 0.5
    )
    rows, columns = ndimage.find_objects(areas)[np.bincount(areas.ravel())[1:].argmax()]
    (region,) = ccr("crop", given=[record(Cam.of_activation(activation, 0.5))]).records[0]["regions"]
    assert region == {
        "box": pytest.approx([columns.start, rows.start, columns.stop, rows.stop], abs=8),
        "kind": "group",
    }


def test_a_flat_map_gives_the_whole_frame(ccr):
    outcome = ccr("crop", given=[record(Cam.of_activation(np.ones((7, 7), np.float32), 0.5))])
    assert outcome.records[0]["regions"][0]["box"] == [0, 0, 1920, 1080]


def test_each_peak_gives_a_region_of_its_own_size(ccr):
    heat, shares = np.zeros((36, 64), np.float32), np.full((2, 36, 64), 1 / 16, np.float32)
    heat[10, 10], heat[20, 40:42], heat[30, 5], shares[:, 20] = 0.9, 0.8, 0.2, 1 / 4
    given = [record(Cam.of_peaks(heat, shares, 0.5))]
    assert [r["box"] for r in ccr("crop", given=given).records[0]["regions"]] == [
        [255, 281, 375, 349],
        [990, 480, 1470, 750],
    ]
    assert len(ccr("crop", "--threshold", 0.1, given=given).records[0]["regions"]) == 3


def test_a_dismissed_peak_gives_no_region_at_any_threshold(ccr):
    heat = np.zeros((36, 64), np.float32)
    heat[10, 10], heat[20, 40], heat[30, 5] = 0.9, 0.6, 0.2
    given = [record(replace(Cam.of_peaks(heat, np.full((2, 36, 64), 0.1, np.float32), 0.5), dismissed=[1]))]
    for threshold, scores in ((0.5, [0.9]), (0.1, [0.9, 0.2])):
        regions = ccr("crop", "--threshold", threshold, given=given).records[0]["regions"]
        assert [region["score"] for region in regions] == pytest.approx(scores, abs=0.01)


def test_other_keys_and_other_kinds_of_region_pass_through(ccr):
    face, old = {"box": [1, 2, 3, 4], "kind": "face"}, {"box": [1, 2, 3, 4], "kind": "group"}
    given = [record(Cam.of_activation(np.eye(7, dtype=np.float32), 0.5), note={"by": "Zoé"}, regions=[old, face])]
    (result,) = ccr("crop", given=given).records
    assert result["note"] == {"by": "Zoé"} and "cam" not in result
    assert result["regions"][0] == face and len(result["regions"]) == 2 and old not in result["regions"]
    assert ccr("crop", "--keep-cam", given=given).records[0]["cam"] == given[0]["cam"]


@pytest.mark.parametrize(
    "damage", [{"data": "x"}, {"dismissed": 3}, {"width": 8}, {"kind": "other"}, {"threshold": "high"}]
)
def test_a_damaged_map_is_reported_and_the_rest_is_done(ccr, damage):
    good = record(Cam.of_activation(np.eye(7, dtype=np.float32), 0.5))
    outcome = ccr("crop", given=[good | {"cam": good["cam"] | damage}, good])
    assert (outcome.status, len(outcome.records)) == (1, 1) and "`cam` is damaged" in outcome.err

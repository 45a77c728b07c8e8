import numpy as np

from ccrtools.labels.tags import Truth
from ccrtools.stages.pooling import Seen
from ccrtools.stages.second_look import is_upheld
from ccrtools.training.trust import chosen_sure_peak
from ccrtools.training.whose import first_targets, targets_from


def still(number, heights):
    regions = [{"box": [100 * i, 0, 100 * i + 50, 50], "score": height} for i, height in enumerate(heights)]
    return {"source": f"{number}.jpg", "frame": 0, "regions": regions}


def truth_of(present, strangers=0):
    nobody = np.zeros(len(present), int)
    return Truth(np.array(present, bool), nobody + strangers, nobody, nobody > 0)


def test_who_is_in_each_frame_settles_which_region_is_whom_though_scenery_peaks_as_high():
    rng = np.random.default_rng(0)
    looks, present = rng.normal(size=(6, 64)), rng.random((150, 5)) < 0.4
    casts = [rng.permutation([*np.flatnonzero(row), 5]) for row in present]
    features = looks[np.concatenate(casts)] + rng.normal(size=(sum(map(len, casts)), 64))
    targets = first_targets(features, [still(n, [0.6] * len(cast)) for n, cast in enumerate(casts)], truth_of(present))
    assert np.mean(targets.argmax(1) == np.concatenate(casts)) > 0.97


def test_a_tagged_stranger_is_taught_neither_as_anyone_nor_as_scenery():
    logits = np.array([[9.0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]])
    known, stranger, decoy = targets_from(logits, [still(0, [0.9, 0.8, 0.1])], truth_of([[1, 0, 0]], strangers=1))
    assert known[0] > 0.99 and decoy[-1] > 0.99 and np.allclose(stranger, 0.25, atol=0.01)


def test_weak_peaks_are_doubted_only_as_far_as_validation_shows_that_no_animal_is_lost():
    heights = np.linspace(0.5, 0.9, 200)
    records, truth = [still(n, [height]) for n, height in enumerate(heights)], truth_of([[1]] * 200)
    recognised, unrecognised = np.tile([0.7, -0.1], (200, 1)), np.zeros((200, 2))
    sure_peak = chosen_sure_peak(records, recognised, truth)
    assert sure_peak == 0.6 and chosen_sure_peak(records, unrecognised, truth) <= 0.5
    like_scenery = Seen(None, still(0, [0.7, 0.55])["regions"], np.tile([0.0, 0.6], (2, 1)))
    assert is_upheld(like_scenery, sure_peak).tolist() == [True, False]

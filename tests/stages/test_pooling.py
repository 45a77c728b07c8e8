import numpy as np
import pytest

from ccrtools.stages.frame import Frame
from ccrtools.stages.pooling import Seen, pooled


def seen(second, values, lefts=(0,), **more):
    regions = [{"box": [left, 0, left + 50, 50]} for left in lefts]
    record = {"source": "a.mp4", "frame": second, "time": second, "until": second + 1} | more
    return Seen(Frame(record), regions, np.array(values, float).reshape(-1, 1))


def means(stream, seconds=1):
    return [item.outputs[:, 0].tolist() for item in pooled(stream, seconds)]


def test_evidence_is_averaged_within_reach_on_both_sides():
    assert means([seen(n, [value]) for n, value in enumerate([0, 3, 6, 0])]) == [[1.5], [3], [3], [3]]


def test_one_good_view_lifts_the_tracks_best_views_more_than_its_mean():
    (_, middle, _) = pooled([seen(n, [value]) for n, value in enumerate([0.2, 0.2, 0.8])], 1)
    assert (middle.outputs[0, 0], middle.best_views[0, 0]) == pytest.approx((0.4, 0.8 - np.log(3) / 16), abs=1e-3)


def test_smoothing_of_0_changes_nothing():
    assert means([seen(0, [0]), seen(1, [4])], 0) == [[0], [4]]


@pytest.mark.parametrize("second", [seen(1, [4], cut=True), seen(1, [4], source="b.mp4"), seen(2, [4]), seen(0, [4])])
def test_nothing_is_pooled_across_a_cut_two_sources_a_gap_or_a_step_back(second):
    assert means([seen(0, [0]), second], 5) == [[0], [4]]


def test_each_animal_keeps_its_own_evidence():
    assert means([seen(0, [0, 10], (0, 400)), seen(1, [12, 2], (410, 5))]) == [[1, 11], [11, 1]]


def test_look_ahead_is_bounded():
    taken = []
    stream = pooled((taken.append(n) or seen(n, [0]) for n in range(1000)), 2)
    next(stream)
    assert taken == [0, 1, 2, 3]

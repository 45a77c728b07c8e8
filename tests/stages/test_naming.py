import numpy as np

from ccrtools.networks.cards import Card, Network
from ccrtools.stages.frame import Frame
from ccrtools.stages.naming import name_frame
from ccrtools.stages.pooling import Seen

CARD = Card("best", ["A", "B"], None, Network("resnet18", "cosine", 128, 128, 3), least_likeness={"A": 0.6, "B": 0.6})


def named(*likenesses, absent=(False, False)):
    """Each region's likeness to A, to B and to nobody."""
    seen = Seen(Frame({}), [{} for _ in likenesses], np.array(likenesses))
    name_frame(seen, CARD, np.array(absent))
    return [region["name"] for region in seen.regions], seen.frame.record


def test_a_name_that_is_taken_leaves_a_rival_region_its_second_choice():
    assert named([0.9, 0.0, 0.0], [0.75, 0.7, 0.0])[0] == ["A", "B"]


def test_an_animal_unlike_everyone_keeps_its_scores_but_gets_no_name():
    names, record = named([0.5, 0.0, 0.0])
    assert (names, record["names"]) == ([None], []) and record["scores"]["A"] > 0.9


def test_a_name_that_is_ruled_out_scores_nothing_and_leaves_the_region_to_a_likely_rival():
    names, record = named([0.9, 0.7, 0.0], absent=(True, False))
    assert names == ["B"] and record["scores"]["A"] == 0
    assert named([0.9, 0.3, 0.0], absent=(True, False))[0] == [None]


def test_scenery_gets_no_name():
    assert named([0.62, 0.1, 0.9])[0] == [None]

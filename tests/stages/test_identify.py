"""The rules of naming, on made-up embeddings: individual N lies along axis N."""

from pathlib import Path

import numpy as np
import pytest

from ccrtools.labels.roster import read_roster
from ccrtools.labels.sources_table import read_sources_table
from ccrtools.networks.cards import IdentityCard, Photo, Trust
from ccrtools.networks.gallery import Gallery
from ccrtools.networks.matcher import Matcher
from ccrtools.stages.absent import Absent
from ccrtools.stages.describe import DESCRIPTION, Description
from ccrtools.stages.identify import Judge, identified
from ccrtools.stages.pieces import pieces_of
from ccrtools.training.trials import KNOWN, PRIOR, STRANGER, WHO, cross_tried, rates_of, tried, trust_from

NAMES = ["Ash", "Birch", "Cedar"]


def look(who, rng, noise=0.15):
    return (np.eye(64)[who * 8 : who * 8 + 8].sum(0) + rng.normal(0, noise, 64)).astype(np.float16)


@pytest.fixture
def judge():
    rng = np.random.default_rng(0)
    photos = [Photo(name, f"{name}/{n}.jpg", "") for name in NAMES for n in range(5)]
    embeddings = np.stack([[look(NAMES.index(photo.name), rng)] * 2 for photo in photos])
    trust = dict.fromkeys(["colour", "grey"], Trust(PRIOR, 0.9, -5))
    return Judge(Gallery(IdentityCard("face", True, "", "", 0, photos=photos, trust=trust), {}, embeddings, []))


def face(who, track=None, **more):
    description = Description(look(who, np.random.default_rng(who)), "colour")
    return {"box": [0, 0, 9, 9], "kind": "face", DESCRIPTION: description} | ({"track": track} if track else {}) | more


def filmed(frames, rate=10, source="a.mp4"):
    return [{"source": source, "frame": n, "time": n / rate, "regions": own} for n, own in enumerate(frames)]


def names(judge, records):
    return [[region["name"] for region in record["regions"]] for record in identified(records, judge)]


def test_a_track_has_one_name_and_its_carried_regions_share_it(judge):
    carried = {"box": [0, 0, 9, 9], "kind": "face", "track": 1, "carried": True}
    frames = [[face(0, 1)] for _ in range(8)] + [[face(1, 1)], [carried], [face(0, 1)]]
    assert names(judge, filmed(frames)) == [["Ash"]] * 11


def test_the_dead_give_their_names_to_nobody(judge):
    Path("s.csv").write_text("path,recorded\n2019.mp4,2019-03-01\n2021.mp4,2021-03-01\n")
    Path("r.csv").write_text("individual,from,to\nash,,2020-06-30\n")
    judge.absent = Absent(read_roster(Path("r.csv")), read_sources_table(Path("s.csv")))
    found = [names(judge, filmed([[face(0), face(1)]], source=f"{year}.mp4")) for year in (2019, 2021)]
    assert found == [[["Ash", "Birch"]], [[None, "Birch"]]]


def test_poor_faces_weigh_less_than_good_ones(judge):
    def best(flaws):
        frames = [[face(0, 1)]] + [[face(1, 1, flaws=flaws)] for _ in range(3)]
        scores = next(identified(filmed(frames), judge))["scores"]
        return max(scores, key=scores.get)

    assert (best([]), best(["small", "blur"])) == ("Birch", "Ash")


def test_no_name_goes_to_two_tracks_that_share_a_frame_but_may_go_to_a_later_one(judge):
    frames = [[face(0, 1), face(0, 2)], [face(0, 1)], [face(0, 1)], [face(0, 3)]]
    assert names(judge, filmed(frames)) == [["Ash", None], ["Ash"], ["Ash"], ["Ash"]]


def test_one_track_number_twice_in_a_frame_is_still_two_animals(judge):
    assert names(judge, filmed([[face(0, 1), face(0, 1)]])) == [["Ash", None]]


def test_the_same_number_in_another_source_is_another_animal(judge):
    records = filmed([[face(0, 1)], [face(0, 1)]]) + filmed([[face(2, 1)]], source="b.mp4")
    assert names(judge, records) == [["Ash"], ["Ash"], ["Cedar"]]


def test_a_stranger_and_an_empty_frame_have_every_score_and_no_name(judge):
    stranger, empty = identified(filmed([[face(5)], []]), judge)
    assert stranger["names"] == empty["names"] == [] and empty["scores"] == dict.fromkeys(NAMES, 0)
    assert stranger["regions"][0]["match"] and DESCRIPTION not in stranger["regions"][0]


def test_naming_faces_keeps_those_who_were_named_by_their_bodies(judge):
    body = {"box": [0, 0, 9, 9], "kind": "body", "name": "Cedar", "match": "c.jpg", "scores": {"Cedar": 0.95}}
    (record,) = identified(filmed([[body, face(0)]]), judge)
    assert (record["names"], record["scores"]["Cedar"]) == (["Ash", "Cedar"], 0.95)


def test_the_match_is_the_most_similar_photo(judge):
    region = face(1) | {DESCRIPTION: Description(judge.gallery.embeddings[8, 0], "colour")}
    assert next(identified(filmed([[region]]), judge))["regions"][0]["match"] == "Birch/3.jpg"


def test_records_are_held_only_until_tracks_end_and_never_over_a_minute():
    frames = [[]] * 2 + [[face(0, 1)]] * 130 + [[]] * 4
    assert [len(piece) for piece in pieces_of(filmed(frames, rate=1), "face")] == [1, 1, 60, 60, 12, 1, 1]


@pytest.mark.parametrize("individuals", [1, 2, 3, 5])
def test_a_small_gallery_names_some_of_its_own_and_few_strangers(individuals):
    rng = np.random.default_rng(0)
    looks = rng.normal(size=(60, 200))
    owners, later = np.arange(10 * individuals) % individuals, np.arange(1500) % 60
    enrolled, seen = (looks[own] + rng.normal(0, 1, (len(own), 200)) for own in (owners, later))
    trials = cross_tried(enrolled, [Photo(str(own), "", "", burst=n) for n, own in enumerate(owners)])[0]
    afterwards = tried(Matcher(enrolled, list(map(str, owners))), seen, list(map(str, later)))[0]
    rates = rates_of(afterwards, trust_from(trials, individuals))
    assert rates["strangers_named"] < 0.08 and rates["named_rightly"] > 0.1


def test_a_burst_is_never_matched_with_itself():
    """Photos are alike only within a burst, so there is nothing to learn."""
    rng = np.random.default_rng(0)
    embeddings = np.repeat(rng.normal(size=(24, 64)), 4, 0) + rng.normal(0, 0.1, (96, 64))

    def top1(burst_of):
        trials = cross_tried(embeddings, [Photo(str(n // 16), "", "", burst=burst_of(n)) for n in range(96)])[0]
        return rates_of(trials, trust_from(trials, 8))["top1"]

    assert top1(lambda n: n // 4) < 0.45 and top1(lambda n: n) > 0.95


def test_the_threshold_comes_from_individuals_who_were_held_out_whole():
    rng = np.random.default_rng(0)
    embeddings = np.stack([look(n // 20, rng, noise=0.8) for n in range(160)])
    trials = cross_tried(embeddings, [Photo(str(n // 20), "", "", burst=n) for n in range(160)])[0]
    assert (trials[:, WHO] == STRANGER).sum() == 160 and (trials[:, WHO] == KNOWN).sum() > 120
    assert rates_of(trials, trust_from(trials, 8))["strangers_named"] <= 0.07

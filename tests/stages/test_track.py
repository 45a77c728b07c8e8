from pathlib import Path

import av
import cv2
import draw_troop
import numpy as np
import pytest


def body(left, score=0.9, kind="body"):
    return {"box": [round(left), 100, round(left) + 50, 160], "kind": kind, "score": score}


def filmed(regions_at, frames, rate=10, source="a.mp4", **more):
    size = {"width": 640, "height": 360}
    return [
        {"source": source, "frame": n, "time": n / rate, "until": (n + 1) / rate, "regions": regions_at(n)}
        | size
        | more
        for n in frames
    ]


def ids(outcome):
    assert outcome.status == 0, outcome.err
    return [[region["track"] for region in record["regions"]] for record in outcome.records]


@pytest.mark.parametrize("rate", [4, 25])
def test_animals_that_cross_keep_their_numbers_at_any_sampling(ccr, rate):
    given = filmed(lambda n: [body(40 * n / rate), body(243 - 40 * n / rate)], range(6 * rate), rate)
    assert ids(ccr("track", given=given)) == [[1, 2]] * 6 * rate


def test_a_short_gap_is_filled_on_the_animals_path_and_marked(ccr):
    outcome = ccr("track", given=filmed(lambda n: [] if 10 <= n < 14 else [body(4 * n)], range(20), note="kept"))
    assert ids(outcome) == [[1]] * 20 and all(record["note"] == "kept" for record in outcome.records)
    assert outcome.records[12]["regions"] == [{"box": body(48)["box"], "kind": "body", "carried": True, "track": 1}]
    assert ccr("track", given=outcome).out == outcome.out


def test_no_more_is_filled_in_than_was_seen_and_a_long_gap_ends_the_track(ccr):
    found = ids(ccr("track", given=filmed(lambda n: [body(0)] if n in (0, 5, 20) else [], range(22))))
    assert {n: own for n, own in enumerate(found) if own} == {0: [1], 5: [1], 20: [2]}


def test_a_weak_detection_continues_a_track_but_starts_none_unless_it_was_counted(ccr):
    given = filmed(lambda n: [body(0, 0.2 if n else 0.9), body(300, 0.2), body(500, 0.2, "animal")], range(3))
    assert ids(ccr("track", given=given)) == [[1, None, 2]] * 3


def test_nothing_in_a_still_is_weak(ccr):
    assert ids(ccr("track", given=filmed(lambda n: [body(0, 0.25)], [0], until=0))) == [[1]]


def test_a_face_never_continues_a_body(ccr):
    assert ids(ccr("track", given=filmed(lambda n: [body(0, kind=("body", "face")[n])], range(2)))) == [[1], [2]]


def test_tracks_end_at_cuts_gaps_and_sources_and_no_number_comes_twice_in_a_source(ccr):
    def still(frames, **more):
        return filmed(lambda n: [body(0)], frames, **more)

    given = still([0, 1]) + still([2], cut=True) + still([3, 5]) + still([6], source="b.mp4") + still([6])
    assert ids(ccr("track", given=given)) == [[1], [1], [2], [2], [3], [1], [4]]


def test_min_length_drops_strays_whole_and_keeps_a_track_of_just_that_length(ccr):
    given = filmed(lambda n: [body(0)] * (n < 29) + [body(300)] * (10 <= n < 40), range(60))
    assert ids(ccr("track", "--min-length", 3, given=given)) == [[]] * 10 + [[1]] * 30 + [[]] * 20


def test_records_with_no_regions_name_the_missing_stage(ccr):
    assert ccr("track", given=[{"source": "a.mp4", "frame": 0}]).is_refusal("ccrtools crop")


@pytest.fixture
def panned(ccr):
    """The records of a video in which the camera swings to and fro past a walking animal, and its true left edges."""
    rng = np.random.default_rng(0)
    ground, coat = (
        cv2.resize(rng.integers(0, 256, (h // 6, w // 6, 3), np.uint8), (w, h), interpolation=cv2.INTER_CUBIC)
        for h, w in ((360, 1000), (60, 50))
    )
    pans = (150 + 120 * np.sin(np.arange(31) / 4)).astype(int)
    lefts = 400 + 2 * np.arange(31) - pans
    with av.open("pan.mp4", "w") as container:
        stream = container.add_stream("libx264", 25, {"crf": "12", "preset": "ultrafast"}, width=640, height=360)
        for pan, left in zip(pans, lefts, strict=True):
            pixels = ground[:, pan : pan + 640].copy() // 3
            pixels[100:160, left : left + 50] = coat
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
    return ccr("frames", "pan.mp4", "--every", 1).records, lefts


def test_klt_carries_a_box_through_a_pan_between_rare_detections(ccr, panned):
    records, lefts = panned
    given = [r | {"regions": [body(lefts[r["frame"]])] if r["frame"] in (0, 10, 20) else []} for r in records]
    outcome = ccr("track", "--method", "klt", given=given)
    assert ids(outcome) == [[1]] * 31
    assert np.abs([record["regions"][0]["box"][0] for record in outcome.records] - lefts).max() <= 3


def test_siamese_carries_boxes_between_rare_detections_of_unseen_animals(ccr, boxed, troop, video):
    true = ccr("detect-bodies", video, "--from", troop / "test-boxes.csv", "--every", 1).records
    rare = [record | {"regions": []} if record["frame"] % 6 else record for record in true]
    outcome = ccr("track", "--method", "siamese", "--models", boxed, given=rare)
    misses = [
        min((np.abs(np.subtract(found["box"], own["box"])).max() for found in tracked["regions"]), default=99)
        for record, tracked in zip(true, outcome.records, strict=True)
        for own in record["regions"]
    ]
    assert np.mean(np.array(misses) < 20) > 0.8 and "tracker" in outcome.records[0]["models"]


def test_siamese_follows_what_moves_far_and_lets_go_of_what_has_gone(ccr, boxed):
    rng, records = np.random.default_rng(1), []
    ground, animal = draw_troop.scenery(rng), draw_troop.animal("Ash", 120, rng)
    for record in filmed(lambda n: [] if n else [{"box": [100, 100, 220, 180]}], range(9)):
        picture = ground.copy()
        if record["frame"] < 6:
            picture.paste(animal, (100 + 30 * record["frame"], 100), animal)
        picture.save(name := f"{record['frame']}.png")
        records.append(record | {"image": name})
    found = [r["regions"] for r in ccr("track", "--method", "siamese", "--models", boxed, given=records).records]
    assert [len(regions) for regions in found] == [1] * 6 + [0] * 3
    assert abs(found[5][0]["box"][0] - 250) < 25


def test_siamese_with_no_tracker_says_how_to_make_one(ccr):
    assert ccr("track", "--method", "siamese", given=filmed(lambda n: [], [0])).is_refusal("train tracker")


def test_out_has_a_folder_of_crops_for_each_track(ccr, panned):
    given = [record | {"regions": [body(0), body(300, 0.1)]} for record in panned[0][:4]]
    assert ccr("track", "--out", "tracks", given=given).status == 0
    folders = sorted(path for path in Path("tracks").iterdir() if path.is_dir())
    assert [(f.name.split("-")[-1], len(list(f.glob("*.png")))) for f in folders] == [("1", 4), ("untracked", 4)]


def test_mot_has_frames_from_1_and_sizes_and_only_tracked_regions(ccr):
    tracked = ccr("track", given=filmed(lambda n: [body(10 + n), body(300, 0.1)], [1_234_567, 1_234_568]))
    assert ccr("export", "--format", "mot", given=tracked).out.decode().splitlines() == [
        f"{n + 1},1,{10 + n},100,50,60,0.9,-1,-1,-1" for n in (1_234_567, 1_234_568)
    ]


def test_mot_never_mixes_sources_in_one_table(ccr):
    given = [r for source in ("x/a.mp4", "y/a.mp4") for r in filmed(lambda n: [body(0)], range(2), source=source)]
    assert ccr("export", "--format", "mot", given=given).is_refusal("ccrtools track")
    tracked = ccr("track", given=given)
    mixed = ccr("export", "--format", "mot", given=tracked)
    assert mixed.status == 2 and "--out" in mixed.err
    assert ccr("export", "--format", "mot", "--out", "mot", given=tracked).status == 0
    assert [len(path.read_text().splitlines()) for path in Path("mot").iterdir()] == [2, 2]

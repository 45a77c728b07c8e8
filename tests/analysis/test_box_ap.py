from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

BOX = [10, 10, 30, 30]


def table(true):
    rows = [f"{n}.jpg,{','.join(map(str, box))}" for n, own in enumerate(true) for box in own or [[""] * 4]]
    Path("b.csv").write_text("\n".join(["image,x1,y1,x2,y2", *rows]))
    return "--boxes", "b.csv"


def records(found, kind="face"):
    return [
        {"source": f"{n}.jpg", "frame": 0, "time": 0, "until": 0}
        | {"regions": [{"box": row[:4], "score": row[4], "kind": kind} for row in own]}
        for n, own in enumerate(found)
    ]


def by_pycocotools(true, found):
    def entries(rows):
        return [
            {"image_id": n, "category_id": 1, "bbox": [x1, y1, x2 - x1, y2 - y1], "iscrowd": 0, "area": 1}
            | ({"score": score[0]} if score else {})
            for n, own in enumerate(rows)
            for x1, y1, x2, y2, *score in own
        ]

    truth = COCO()
    truth.dataset = {"images": [{"id": n} for n in range(len(true))], "categories": [{"id": 1}], "info": {}}
    truth.dataset["annotations"] = [entry | {"id": n} for n, entry in enumerate(entries(true), 1)]
    truth.createIndex()
    scoring = COCOeval(truth, truth.loadRes(entries(found)), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    return scoring.eval["precision"][0, :, 0, 0, -1]


@pytest.mark.parametrize("seed", range(12))
def test_box_ap_and_its_curve_equal_pycocotools_with_ties_crowds_and_empty_frames(ccr, seed):
    rng = np.random.default_rng(seed)

    def boxes(count):
        first = rng.integers(0, 4, (count, 2)) * 4
        return np.hstack([first, first + rng.integers(2, 5, (count, 2)) * 4]).tolist()

    true = [boxes(rng.integers(0, 5)) for _ in range(15)]
    found = [[[*box, int(rng.integers(1, 11)) / 10] for box in boxes(rng.choice([0, 2, 6, 120]))] for _ in true]
    (summary,) = ccr("eval-ap", *table(true), given=records(found)[::-1]).records
    expected = by_pycocotools(true, found)
    assert summary["box_ap"] == pytest.approx(expected.mean(), abs=1e-9)
    assert summary["box_precision"] == pytest.approx(expected, abs=1e-4)


def test_finding_nothing_scores_0(ccr):
    assert ccr("eval-ap", *table([[BOX]]), given=records([[]])).records[0]["box_ap"] == 0


def test_frames_with_no_record_are_called_out_and_all_counts_them_as_missed(ccr):
    arguments, given = ("eval-ap", *table([[BOX], [BOX]])), records([[[*BOX, 0.9]]])
    outcome = ccr(*arguments, given=given)
    assert outcome.records[0]["box_ap"] == 1 and "1 frames in --boxes have no record" in outcome.err
    assert ccr(*arguments, "--all", given=given).records[0]["box_recall"] == 0.5


def test_faces_and_bodies_are_never_scored_together(ccr):
    (given,) = records([[[*BOX, 0.9]]])
    given["regions"].append({"box": [0, 0, 90, 90], "kind": "body", "score": 1})
    arguments = ("eval-ap", *table([[BOX]]))
    assert ccr(*arguments, given=[given]).is_refusal("--kind")
    assert [ccr(*arguments, "--kind", kind, given=[given]).records[0]["box_ap"] for kind in ("face", "body")] == [1, 0]


def test_frames_given_twice_or_not_listed_are_refused(ccr):
    given = records([[[*BOX, 0.9]]])
    assert ccr("eval-ap", *table([[BOX]]), given=given * 2).is_refusal("twice")
    assert ccr("eval-ap", *table([[BOX]]), given=[given[0] | {"source": "z.jpg"}]).is_refusal("z.jpg")


def test_the_curve_is_drawn_but_never_over_a_photo(ccr):
    arguments, given = ("eval-ap", *table([[BOX]]), "--plot"), records([[[*BOX, 0.9]]])
    assert ccr(*arguments, "pr.png", given=given).status == 0 and np.asarray(Image.open("pr.png")).std() > 10
    assert ccr(*arguments, "pr.png", given=[*given, given[0] | {"source": "pr.png"}]).is_refusal("one of the inputs")

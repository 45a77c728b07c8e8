import shutil
import socket
from pathlib import Path

import draw_troop
import numpy as np
import pytest
from PIL import Image, ImageOps

EXACT = ("--precision", "float32", "--device", "cpu")
KNOWN = ["Ash", "Birch", "Hazel", "Rowan"]
BODY = ("--kind", "body")


@pytest.fixture
def own(enrolled):
    """A copy of the gallery, where commands look by default."""
    return shutil.copytree(enrolled, Path("ccr-models")) / "gallery-body.safetensors"


def listed(ccr):
    return {line["individual"]: line["photos"] for line in ccr("enrol", "--list", *BODY).records}


def test_the_path_names_unseen_video_and_run_gives_the_same(ccr, own, boxed, troop, video, monkeypatch):
    shutil.copy(boxed / "detector-body.safetensors", own.parent)
    monkeypatch.setattr(socket, "socket", None)
    piped = ccr("tri-id", *EXACT, given=ccr("track", given=ccr("detect-bodies", video, "--every", 6, *EXACT)))
    fused = ccr("run", video, "--path", "bodies", "--every", 6, *EXACT)
    assert (piped.status, fused.status) == (0, 0)
    for one, other in zip(piped.records, fused.records, strict=True):
        assert one["scores"] == pytest.approx(other["scores"], abs=0.01) and list(one["scores"]) == KNOWN
        assert [(r["box"], r["track"]) for r in one["regions"]] == [(r["box"], r["track"]) for r in other["regions"]]
    *individuals, summary = ccr(
        "eval-ap", "--labels", troop / "test.csv", "--boxes", troop / "test-boxes.csv", given=piped
    ).records
    assert np.mean([line["ap"] for line in individuals if line["individual"] in KNOWN]) > 0.75
    assert summary["detector_recall"] > 0.8 and summary["system_miap"] > 0.5


def test_cropped_photos_are_named_by_day_and_by_night_and_scenery_is_not(ccr, own):
    draw_troop.photograph(Path("day"), KNOWN, each=3, seed=1)
    for path in Path("day").glob("*/*"):
        (night := Path("night", *path.parts[1:])).parent.mkdir(parents=True, exist_ok=True)
        ImageOps.colorize(Image.open(path).convert("L"), "black", (245, 240, 255)).save(night)
    for folder in ("day", "night"):
        summary = ccr("eval-ap", "--labels", folder, given=ccr("tri-id", folder, "--whole-frame")).records[-1]
        assert summary["top1"] > 0.8 and summary["photos"] == 12 and summary["used_for_training"] == []
    Path("bushes").mkdir()
    for seed in range(6):
        draw_troop.scenery(np.random.default_rng(seed)).crop((0, 0, 150, 100)).save(f"bushes/{seed}.jpg")
    assert [record["names"] for record in ccr("tri-id", "bushes", "--whole-frame").records] == [[]] * 6


def test_bare_footage_and_the_wrong_regions_are_refused(ccr, own, video):
    def given(kind):
        return [{"source": str(video), "frame": 0, "regions": [{"box": [0, 0, 9, 9], "kind": kind}]}]

    assert ccr("tri-id", video).is_refusal("detect-faces", "--whole-frame")
    assert ccr("tri-id", given=ccr("frames", video)).is_refusal("detect-faces")
    assert ccr("tri-id", given=given("face")).is_refusal("gallery-face", "enrol")
    assert ccr("tri-id", given=given("animal")).is_refusal("recognise")
    assert ccr("tri-id", *BODY, given=given("animal")).status == 1
    assert ccr("run", video, "--local").is_refusal("--path")


def test_out_has_each_crop_beside_its_match_and_ebp_explains_it(ccr, own, troop):
    photo = troop / "photos/Ash/3.jpg"
    named = ccr("tri-id", photo, "--whole-frame", "--out", "named")
    (region,) = named.records[0]["regions"]
    assert (region["name"], region["match"], named.records[0]["used_for"]) == ("Ash", str(photo), "training")
    assert Image.open(region["image"]).size == Image.open(photo).size and Path(region["image"]).parent.name == "Ash"
    left, right = np.split(np.asarray(Image.open(region["beside"]["image"]), float)[:256], 2, 1)
    assert np.abs(left - right).mean() < 6 < left.std()
    (why,) = ccr("ebp", "named", "--out", "why").records[0]["ebp"]
    assert why["name"] == "Ash" and Path(why["image"]).is_file()


def test_a_newcomer_is_enrolled_once_and_known_when_it_comes_back(ccr, own, troop):
    def shots(split, day):
        records = ccr("detect-bodies", troop / split / day, "--from", f"cedar-{split}.csv", "--every", 4).records
        return ccr("track", given=[record for record in records if record["regions"]][:6])

    for split in ("train", "test"):
        rows = (troop / f"{split}-boxes.csv").read_text().splitlines()
        Path(f"cedar-{split}.csv").write_text("\n".join([rows[0], *(f"{troop}/{r}" for r in rows if "Cedar" in r)]))
    before, first = own.read_bytes(), shots("train", "day1.mp4")
    assert not any(record["names"] for record in ccr("tri-id", given=first).records)
    enrolling = ccr("tri-id", "--enrol-new", "new", given=first)
    assert enrolling.records[0]["names"] == ["new-001"] and len(list(Path("new/new-001").iterdir())) >= 3
    Path("new/new-001").rename("new/Cedar")
    back = ccr("tri-id", "--enrol-new", "new", given=shots("test", "day1.mp4"))
    assert ["Cedar"] in [record["names"] for record in back.records] and own.read_bytes() == before
    shutil.rmtree("new/Cedar")
    assert ccr("tri-id", "--enrol-new", "new", given=first).records[0]["names"] not in (["new-001"], [])
    assert ccr("tri-id", "--enrol-new", troop / "photos", given=first).is_refusal("other files")


def test_enrolling_again_adds_and_reports_copies_and_misfiled_photos(ccr, own, troop):
    draw_troop.photograph(Path("more"), ["Cedar", "Birch"], each=3, seed=2)
    Path("more/Birch").rename("more/ash")
    for name in ("1.jpg", "2.jpg"):
        Path("more/ash", name).unlink()
    shutil.copy(troop / "photos/Hazel/1.jpg", "more/Cedar/copy.jpg")
    Image.open("more/Cedar/1.jpg").save("more/Cedar/again.jpg", quality=70)
    outcome = ccr("enrol", "more", *BODY)
    assert {(Path(line["photo"]).name, line["problem"], line.get("like")) for line in outcome.records} >= {
        ("copy.jpg", "duplicate", None),
        ("again.jpg", "duplicate", None),
        ("3.jpg", "looks like someone else", "Birch"),
    }
    assert listed(ccr) == {"Ash": 11, "Birch": 10, "Cedar": 4, "Hazel": 10, "Rowan": 10}
    ccr("enrol", "more", *BODY)
    assert sum(listed(ccr).values()) == 45
    draw_troop.photograph(Path("more"), ["Cedar"], each=1, seed=9)
    ccr("enrol", "more")
    (record,) = ccr("tri-id", "more/Cedar/1.jpg", "--whole-frame").records
    assert record["regions"][0]["match"] == f"{Path('more/Cedar/1.jpg')} (2)"


def test_individuals_are_renamed_merged_and_removed_and_a_refusal_changes_nothing(ccr, own):
    before = own.read_bytes()
    assert ccr("enrol", *BODY, "--rename", "Ash", "birch").is_refusal("--merge")
    assert ccr("enrol", *BODY, "--rename", "Ash", "unknown").is_refusal("cannot be a name")
    assert ccr("enrol", *BODY, "--remove", "Ash", "--remove", "Oak").is_refusal("no Oak")
    assert ccr("enrol", *BODY, *(word for name in KNOWN for word in ("--remove", name))).is_refusal("nobody")
    assert own.read_bytes() == before
    assert ccr("enrol", *BODY, "--rename", "ash", "Élan", "--merge", "Hazel", "Rowan", "--remove", "Birch").status == 0
    assert listed(ccr) == {"Rowan": 20, "Élan": 10}


def test_uncropped_photos_are_cropped_by_the_detector_or_by_boxes_and_groups_are_left_out(ccr, boxed, monkeypatch):
    monkeypatch.setattr("ccrtools.stages.cropped.are_cropped", lambda photos, finder: False)
    rng, rows = np.random.default_rng(0), ["image,x1,y1,x2,y2,individual"]
    for name, lefts in (("Ash", [100]), ("Birch", [300]), ("Rowan", [80, 400])):
        picture = draw_troop.scenery(rng)
        for left in lefts:
            picture.paste(sprite := draw_troop.animal(name, 120, rng), (left, 100), sprite)
            rows.append(f"wide/{name}/a.jpg,{left},100,{left + 120},180,{name}")
        Path("wide", name).mkdir(parents=True)
        picture.save(f"wide/{name}/a.jpg")
    Path("b.csv").write_text("\n".join(rows))
    shutil.copytree(boxed, "ccr-models")
    for options in ([], ["--from", "b.csv"]):
        Path("ccr-models/gallery-body.safetensors").unlink(missing_ok=True)
        outcome = ccr("enrol", "wide", *BODY, "--backbone", "resnet18.tv_in1k", *options)
        assert outcome.status == 1 and "several animals" in outcome.err and listed(ccr) == {"Ash": 1, "Birch": 1}
    assert ccr("enrol", "b.csv", *BODY).status == 0 and listed(ccr) == {"Ash": 1, "Birch": 1, "Rowan": 2}


def test_photos_that_are_already_cropped_are_not_cropped_again(ccr, boxed, monkeypatch):
    monkeypatch.setattr("ccrtools.stages.cropped.are_cropped", lambda photos, finder: len(photos) == 8)
    draw_troop.photograph(Path("tight"), ["Ash", "Rowan"], each=4)
    shutil.copytree(boxed, "ccr-models")
    outcome = ccr("enrol", "tight", "--backbone", "resnet18.tv_in1k")
    assert "already cropped" in outcome.err and listed(ccr) == {"Ash": 4, "Rowan": 4}


def test_others_are_never_a_name_and_keep_their_like_from_getting_one(ccr, own):
    draw_troop.photograph(Path("others"), ["Cedar"], each=6, seed=3)
    draw_troop.photograph(Path("later"), ["Cedar"], each=5, seed=4)
    assert "of others get a name" in ccr("enrol", *BODY, "--others", "others").err and listed(ccr)["stranger"] == 6
    assert [record["names"] for record in ccr("tri-id", "later", "--whole-frame").records] == [[]] * 5
    Path("others/Cedar/1.jpg").unlink()
    ccr("enrol", "others")
    assert (listed(ccr)["stranger"], listed(ccr)["Cedar"]) == (1, 5)
    ccr("enrol", "--remove", "stranger")
    assert "stranger" not in listed(ccr)


@pytest.mark.parametrize("each", [1, 4])
def test_a_gallery_of_one_warns_and_names_no_scenery(ccr, each):
    draw_troop.photograph(Path("one"), ["Ash"], each)
    draw_troop.scenery(np.random.default_rng(0)).save("bush.jpg")
    assert "too few" in ccr("enrol", "one").err
    assert ccr("tri-id", "bush.jpg", "--whole-frame").records[0]["names"] == []

import shutil
from pathlib import Path

import numpy as np
import pytest
import timm
import torch

from ccrtools.labels.tags import Truth
from ccrtools.media import video as video_module
from ccrtools.networks.model_file import read_card, read_weights
from ccrtools.training import augment
from ccrtools.training.animal_recogniser import ruled_out_loss
from ccrtools.training.summary import warn_of_companions

QUICK = ("--every", 24, "--epochs", 1)


def relabelled(troop, change):
    rows = (troop / "train.csv").read_text().splitlines()
    Path("t.csv").write_text("\n".join([rows[0], *(f"{troop}/{change(row)}" for row in rows[1:])]))
    return "t.csv"


def test_the_summary_says_how_validation_was_split_and_how_each_individual_does(best):
    log, card = (best / "log").read_text(encoding="utf-8"), read_card(best)
    assert "1 of 5 videos" in log and "validation mAP" in log
    assert all(name in log and 0 < card.thresholds[name] < 1 for name in card.names)


def test_the_paper_preset_has_the_papers_networks(paper):
    card = read_card(paper)
    assert (card.counter.size, card.counter.outputs, card.recogniser.size, card.map_threshold) == (
        (224, 224),
        4,
        (224, 224),
        0.5,
    )
    assert card.counter.backbone == card.recogniser.backbone == "resnet18.tv_in1k"


def test_a_seed_repeats_a_model_and_each_video_is_opened_twice_unless_cached(ccr, troop, tiny_backbone, monkeypatch):
    opened, original = [], video_module.Video.__init__
    monkeypatch.setattr(
        video_module.Video, "__init__", lambda self, path, *rest: opened.append(path) or original(self, path, *rest)
    )
    command = ("train", "ccr", troop / "train.csv", "--preset", "paper", "--backbone", tiny_backbone, *QUICK)
    for folder in "ab":
        assert ccr(*command, "--models", folder, "--cache", f"{folder}-cache").status == 0
    assert read_card(Path("a")).id == read_card(Path("b")).id
    assert len(opened) == 2 * 2 * 5
    assert ccr(*command, "--models", "c", "--cache", "a-cache").status == 0 and len(opened) == 2 * 2 * 5


def test_a_model_is_replaced_only_with_force(ccr, troop, baseline):
    shutil.copytree(baseline, "m")
    assert ccr("train", "ccr", troop / "train.csv", "--models", "m").is_refusal("--force")
    assert read_card(Path("m")).id == read_card(baseline).id


def test_bad_labels_and_options_are_refused_before_any_training(ccr, troop):
    labels = troop / "train.csv"
    assert ccr("train", "ccr", relabelled(troop, lambda row: row.replace("day2", "day9"))).is_refusal(
        "day9.mp4", "cannot be found"
    )
    assert ccr("train", "ccr", labels, "--val", labels).is_refusal("training uses too")
    assert ccr("train", "ccr", labels, "--backbone", "resnet1").is_refusal("resnet1")
    assert ccr("train", "ccr", labels, "--backbone", "no.pth").is_refusal("no.pth")
    assert ccr("train", "ccr", labels, "--cache", labels, "--quiet").is_refusal("--cache")
    assert not Path("ccr-models").exists()


def test_a_new_season_adds_an_individual_and_keeps_one_that_it_has_no_tags_for(ccr, troop, best, monkeypatch):
    """Rowan's tags become a new individual's; the earlier Ash has no tags at all. Nothing may be mirrored."""
    mirrored, original = [], augment.mirroring
    for user in ("peak_batches", "animal_recogniser"):
        monkeypatch.setattr(
            f"ccrtools.training.{user}.mirroring", lambda rng, may: mirrored.append(may) or original(rng, may)
        )
    monkeypatch.setattr("ccrtools.training.peak_counter.MOST_STEPS", 60)  # the earlier counter needs no more
    labels = relabelled(troop, lambda row: row.replace("Ash", "unknown").replace("Rowan", "Willow"))
    outcome = ccr("train", "ccr", labels, "--from", best, "--models", "next", "--every", 6, "--epochs", 1)
    assert outcome.status == 0 and "no tags for Ash, Rowan" in outcome.err and mirrored and not any(mirrored)
    assert read_card(Path("next")).names == ["Ash", "Birch", "Cedar", "Hazel", "Rowan", "Willow"]
    before, after = read_weights(best), read_weights(Path("next"))
    assert all(torch.equal(before[key], after[key]) for key in before if key.startswith("recogniser.backbone"))
    Path("test.csv").write_text((troop / "test.csv").read_text().replace("Rowan", "Willow"))
    lines = ccr("eval-ap", "--labels", "test.csv", given=ccr("run", troop / "test", "--models", "next")).records
    found = {line["individual"]: line["ap"] for line in lines[:-1]}
    assert found["Ash"] > 0.8 and found["Willow"] > 0.8


def test_a_rejected_name_is_taught_as_wrong_and_says_nothing_of_the_others():
    logits = torch.zeros(2, 4, requires_grad=True)
    ruled_out_loss(logits, torch.tensor([[True, False, False, False], [False] * 4])).backward()
    assert logits.grad[0, 0] > 0 > logits.grad[0, 1] == logits.grad[0, 3] and not logits.grad[1].any()


def test_tags_for_another_cut_of_a_video_are_refused(ccr, troop, tiny_backbone):
    Path("b.csv").write_text("video,start,end,individual,video length\nday1.mp4,0,2,Ash,99\n")
    options = ("--videos", troop / "train", "--backbone", tiny_backbone)
    outcome = ccr("train", "ccr", "b.csv", *options)
    assert (
        outcome.status == 2 and "99 s in the labels, 24 s in the video" in outcome.err and "other copies" in outcome.err
    )


def test_another_backbone_is_tried_with_the_counter_as_it_was(ccr, troop, best):
    torch.save(timm.create_model("test_vit").state_dict(), "test_vit.pth")
    outcome = ccr("train", "ccr", troop / "train.csv", "--from", best, "--backbone", "test_vit.pth", *QUICK)
    before, after = read_weights(best), read_weights(Path("ccr-models"))
    assert (outcome.status, read_card(Path("ccr-models")).recogniser.backbone) == (0, "test_vit")
    assert all(torch.equal(before[key], after[key]) for key in before if key.startswith("counter."))


def test_a_transformer_can_be_the_recogniser_and_is_explained_by_another_method(ccr, troop, video):
    torch.save(timm.create_model("test_vit").state_dict(), "test_vit.pth")
    trained = ccr("train", "ccr", troop / "train.csv", "--preset", "baseline", "--backbone", "test_vit.pth", *QUICK)
    outcome = ccr("ebp", video, "--every", 96, "--out", "why")
    assert (trained.status, outcome.records[0]["ebp"][0]["method"]) == (0, "class activation map")
    assert "transformer" in outcome.err


@pytest.mark.parametrize(("alone", "is_listed"), [(2, True), (40, False)])
def test_pairs_too_rarely_seen_apart_are_listed(capsys, alone, is_listed):
    present = np.array([[1, 1]] * 60 + [[1, 0]] * alone + [[0, 1]] * 100, bool)
    nobody = np.zeros(len(present), int)
    warn_of_companions(Truth(present, nobody, nobody, nobody > 0), ["Infant", "Mother"])
    assert ("Infant and Mother are too rarely seen apart" in capsys.readouterr().err) == is_listed

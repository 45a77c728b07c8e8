from pathlib import Path

import draw_troop
import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from ccrtools.networks.areas import candidate_areas
from ccrtools.networks.cards import CHANNELS, Photo
from ccrtools.networks.model_file import read_identity_card
from ccrtools.networks.tri_attention import TriAttention
from ccrtools.training.bursts import with_bursts

NAMES = ["Ash", "Cedar", "Rowan"]


@pytest.fixture
def photos():
    draw_troop.photograph(Path("photos"), NAMES, each=8)
    draw_troop.photograph(Path("unseen"), NAMES, each=4, seed=1)
    return "photos"


def test_a_trained_model_names_unseen_photos_and_enrol_goes_on_from_it(ccr, photos):
    assert ccr("train", "identity", photos, "--arch", "resnet18", "--size", 96, "--epochs", 25).status == 0
    named = ccr("tri-id", "unseen", "--whole-frame")
    assert ccr("eval-ap", "--labels", "unseen", given=named).records[-1]["top1"] > 0.7
    assert read_identity_card(Path("ccr-models"), "face").training["held_out"]["colour"]["strangers_named"] is not None
    before = Path("ccr-models/identity-face.safetensors").read_bytes()
    draw_troop.photograph(Path("more"), ["Birch"], each=4)
    assert ccr("enrol", "more").status == 0 and Path("ccr-models/identity-face.safetensors").read_bytes() == before
    (record,) = ccr("tri-id", "unseen/Ash/1.jpg", "--whole-frame").records
    assert list(record["scores"]) == ["Ash", "Birch", "Cedar", "Rowan"] and list(record["models"]) == ["gallery-face"]


@pytest.mark.parametrize(
    "options", [["--size", 70], ["--arch", "tri-attention", "--size", 64], ["--arch", "resnet18", "--size", 64]]
)
def test_each_architecture_trains_names_and_is_explained(ccr, photos, options):
    outcome = ccr("train", "identity", photos, "--epochs", 1, *options)
    assert outcome.status == 0, outcome.err
    (record,) = ccr("ebp", "unseen/Ash/1.jpg", "--whole-frame", "--out", "why").records
    assert record["ebp"][0]["name"] in NAMES and np.asarray(Image.open(record["ebp"][0]["image"]))[:, 256:].std() > 5


def test_tri_attention_has_the_papers_layers_and_channels_can_be_left_out():
    network = TriAttention("vgg16", 7, CHANNELS)

    def count(kind, *modules):
        return sum(isinstance(layer, kind) for module in modules for layer in module.modules())

    assert [
        count(kind, network.vgg[:10], network.object_layers, network.object) for kind in (nn.Conv2d, nn.MaxPool2d)
    ] == [12, 4]
    assert [layer.out_features for layer in network.significant if isinstance(layer, nn.Linear)] == [1024, 512, 128]
    assert (count(nn.Conv2d, network.vgg), count(nn.Conv2d, network.selector)) == (13, 5)
    pixels = torch.rand(2, 3, 64, 64) * 255
    assert network.eval()(pixels).shape == (2, 7 + 256 + 128)
    assert TriAttention("vgg16", 7, ["partial"]).eval()(pixels).shape == (2, 256)


def test_like_colours_are_merged_first_into_a_candidate_area():
    pixels = np.full((96, 96, 3), (20, 90, 20), np.uint8)
    pixels[24:72, 12:36], pixels[24:72, 36:60], pixels[24:72, 60:84] = (220, 40, 40), (220, 90, 40), (30, 30, 230)
    assert np.abs(candidate_areas(pixels) * 96 - (12, 24, 60, 72)).max(1).min() <= 3


def test_bursts_go_by_the_clock_and_by_looks_within_one_individual():
    photos = [Photo(name, "", "", taken=time) for name, time in zip("AAAAAB", (0, 8, 15, 500, None, 1), strict=True)]
    bursts = [photo.burst for photo in with_bursts(photos, np.eye(6, dtype=np.float32)[[0, 1, 2, 3, 3, 5]])]
    assert bursts[:5] == [0, 0, 0, 1, 1]


def test_what_cannot_train_is_one_line(ccr, photos, troop):
    assert ccr("train", "identity", photos, "--channels", "object").is_refusal("tri-attention")
    assert ccr("train", "identity", photos, "--arch", "nonesuch").is_refusal("nonesuch")
    assert ccr("train", "identity", troop / "train.csv").is_refusal("named boxes")
    assert ccr("train", "identity", photos, "--val", photos, "--arch", "resnet18", "-q").is_refusal("--val")

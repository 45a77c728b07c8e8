from pathlib import Path

import numpy as np
import pytest
from barcodes import encode, picture

from ccrtools.errors import SetupError
from ccrtools.networks.backbones import Backbone
from ccrtools.networks.mask import mask_in
from ccrtools.networks.model_file import read_card


@pytest.mark.parametrize(
    "text", ["bottom:10%", "Bottom 108", "bottom=0.1", "0,972,1920,1080", "0, 0.9, 1, 1", "0,90%,100%,100%"]
)
def test_a_banner_may_be_given_in_any_usual_way(text):
    assert mask_in([text], {(1920, 1080)}) == [[0, 0.9, 1, 1]]


@pytest.mark.parametrize(
    ("text", "sizes", "cause"),
    [
        ("bottom", 1, "not a part"),
        ("0,1040,1920,40", 1, "not a part"),
        ("0,0,1920,1040", 1, "over half"),
        ("top:40", 2, "several sizes"),
    ],
)
def test_an_unclear_banner_is_refused(text, sizes, cause):
    with pytest.raises(SetupError, match=cause):
        mask_in([text], set([(1920, 1080), (640, 480)][:sizes]))


def test_no_network_ever_sees_the_banner_in_training_or_later_in_any_stage(ccr, tiny_backbone, monkeypatch):
    def draw(index, size):
        pixels = np.repeat(picture(index, size)[..., :1], 3, 2)
        pixels[-12:] = 255, 0, 255
        return pixels

    def watched(backbone, pixels):
        if pixels.shape[0] > 1:  # else the example on which a network is folded
            purples.append(float((pixels[:, 0] - pixels[:, 1]).max()))
        return original(backbone, pixels)

    lossless = {"codec": "ffv1", "options": {}, "pixels": "yuv444p"}
    rows = [f"{encode(f'{n}.mkv', **lossless, draw=draw)},0,1,{'AB'[n % 2]}" for n in range(4)]
    Path("t.csv").write_text("\n".join(["video,start,end,individual", *rows]))
    purples, original = [], Backbone.normalised
    monkeypatch.setattr(Backbone, "normalised", watched)
    options = ("--preset", "paper", "--backbone", tiny_backbone, "--epochs", 1, "--every", 10)
    assert ccr("train", "ccr", "t.csv", *options, "--mask", "bottom:12").status == 0
    assert read_card(Path("ccr-models")).mask == [[0, 0.875, 1, 1]]
    whole = [r | {"regions": [{"box": [20, 30, 150, 96], "kind": "group"}]} for r in ccr("frames", "0.mkv").records]
    assert ccr("run", "0.mkv").status == ccr("track", "--out", "crops", given=whole).status == 0
    assert ccr("ebp", "--name", "A", "--out", "maps", given=ccr("recognise", "crops")).status == 0
    assert len(purples) > 10 and max(purples) < 40

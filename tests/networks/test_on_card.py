"""The card's route to a network's input is plain torch, so most of it is checked on the processor too."""

import shutil
from fractions import Fraction

import numpy as np
import pytest
import torch
from barcodes import HEVC, INTERLACED, encode
from PIL import Image

from ccrtools.media.picture import Picture
from ccrtools.media.stills import read_still
from ccrtools.networks.on_card import resized_on
from ccrtools.stages.read import Reading, read_footage

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


def smooth(index, size):
    coarse = np.random.default_rng(0).integers(40, 220, (5, 8, 3), dtype=np.uint8)
    return np.asarray(Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize("box", [None, (100, 40, 421, 301)])
@pytest.mark.parametrize(
    "how",
    [
        None,
        {},
        {"matrix": "ITU709", "tagged": True, "full_range": True},
        {"turns": 1},
        {"options": INTERLACED, "aspect": Fraction(4, 3)},
        {"codec": "libx265", "options": HEVC, "pixels": "yuv420p10le"},
    ],
)
def test_resizing_in_torch_matches_the_decoders_own_converter(device, box, how):
    if how is None:
        picture = Picture.of(smooth(0, (640, 360)))
    else:
        encode("a.mp4", size=(640, 360), indices=range(1), draw=smooth, **how)
        picture = next(read_footage(["a.mp4"], Reading())).whole
    found = resized_on(torch.device(device), [(picture, box)], (96, 64))[0].permute(1, 2, 0).cpu().numpy()
    assert np.abs(found - picture.resized((96, 64), box)).mean() < 1.5


def test_a_small_box_of_a_large_photo_reaches_the_card_at_full_resolution():
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 2400), dtype=np.uint8)).save("a.jpg")
    found = resized_on(torch.device("cpu"), [(read_still("a.jpg"), (100, 0, 164, 64))], (64, 64))
    assert (found[0, 0].numpy() == np.asarray(Image.open("a.jpg"))[:, 100:164]).all()


@needs_cuda
@pytest.mark.parametrize("decoder", ["pyav", "nvdec"])
def test_a_card_gives_the_processors_names(ccr, best, troop, decoder):
    on_card = ccr("run", troop / "test", "--models", best, "--device", "cuda", "--decoder", decoder).records
    on_cpu = ccr("run", troop / "test", "--models", best, "--device", "cpu", "--precision", "float32").records
    assert np.mean([a["names"] == b["names"] for a, b in zip(on_card, on_cpu, strict=True)]) >= 0.98


@needs_cuda
def test_the_second_path_on_a_card_names_as_a_processor_does(ccr, boxed, enrolled, video):
    for folder in (boxed, enrolled):
        shutil.copytree(folder, "ccr-models", dirs_exist_ok=True)

    def names(device):
        tracked = ccr(
            "track", "--method", "siamese", "--device", device, given=ccr("detect-bodies", video, "--device", device)
        )
        return [record["names"] for record in ccr("tri-id", "--device", device, given=tracked).records]

    assert np.mean([a == b for a, b in zip(names("cuda"), names("cpu"), strict=True)]) >= 0.9

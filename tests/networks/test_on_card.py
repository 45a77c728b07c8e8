"""What only a CUDA card can show. Where there is one, all the other tests use it too."""

import shutil

import numpy as np
import pytest
import torch

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


@pytest.mark.parametrize("decoder", ["pyav", "nvdec"])
def test_a_card_gives_the_processors_names(ccr, best, troop, decoder):
    on_card = ccr("run", troop / "test", "--models", best, "--device", "cuda", "--decoder", decoder).records
    on_cpu = ccr("run", troop / "test", "--models", best, "--device", "cpu", "--precision", "float32").records
    assert np.mean([a["names"] == b["names"] for a, b in zip(on_card, on_cpu, strict=True)]) >= 0.98


def test_the_second_path_on_a_card_names_as_a_processor_does(ccr, boxed, enrolled, video):
    for folder in (boxed, enrolled):
        shutil.copytree(folder, "ccr-models", dirs_exist_ok=True)

    def names(device):
        tracked = ccr(
            "track", "--method", "siamese", "--device", device, given=ccr("detect-bodies", video, "--device", device)
        )
        return [record["names"] for record in ccr("tri-id", "--device", device, given=tracked).records]

    assert np.mean([a == b for a, b in zip(names("cuda"), names("cpu"), strict=True)]) >= 0.9

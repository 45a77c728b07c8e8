import os
import subprocess
import sys
from pathlib import Path

import draw_troop
import numpy as np
import pytest
import torch
from barcodes import encode

from ccrtools.manifest import Manifest
from ccrtools.networks.backbones import RESNET18, pretrained
from ccrtools.networks.eight_bit import has_eight_bits
from ccrtools.networks.embedder import Embedder
from ccrtools.networks.runtime import Runtime

needs_avx2 = pytest.mark.skipif(not has_eight_bits(), reason="not an x86 processor with AVX2")
IN_EIGHT_BITS = ["--device", "cpu", "--precision", "int8"]


def embedded(network, precision, pixels):
    return Runtime.choose("cpu", precision).ready(network, (112, 112))(pixels)


@pytest.fixture(scope="module")
def scenes():
    pictures = [draw_troop.scenery(np.random.default_rng(seed)).resize((112, 112)) for seed in range(3)]
    return Runtime.choose("cpu").upload(np.stack([*pictures, np.zeros((112, 112, 3), np.uint8)]))


@needs_avx2
def test_eight_bits_stay_near_float32_whatever_shares_the_batch(scenes):
    network = Embedder(RESNET18)
    network.backbone.load(pretrained(RESNET18))
    exact, rounded = (embedded(network, precision, scenes) for precision in ("float32", "int8"))
    assert not torch.equal(exact, rounded) and torch.cosine_similarity(exact, rounded).min() > 0.98
    assert torch.cosine_similarity(embedded(network, "int8", scenes[:1]), rounded[:1]) > 0.9999


@needs_avx2
def test_a_backbone_that_was_not_measured_in_eight_bits_stays_in_float32(scenes):
    network = Embedder("test_resnet")
    assert torch.equal(embedded(network, "int8", scenes), embedded(network, "float32", scenes))


@needs_avx2
def test_only_the_default_preset_runs_in_eight_bits_unasked(ccr, best, paper, video, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", bool)
    for models, precision in ((best, "int8"), (paper, "float32")):
        command = ["run", video, "--models", models, "--device", "cpu", "--end", 3]
        assert ccr(*command).records == ccr(*command, "--precision", precision).records
        ccr(*command, "--results", precision)
        assert Manifest.read(Path(precision)).runs[0]["hardware"]["precision"] == precision


def test_eight_bits_are_refused_on_a_processor_that_lacks_the_instructions(best, video):
    command = [sys.executable, "-m", "ccrtools", "count", video, "--models", best, *IN_EIGHT_BITS]
    ended = subprocess.run(command, env=os.environ | {"ATEN_CPU_CAPABILITY": "default"}, capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (2, "") and "AVX2" in ended.stderr


@pytest.mark.parametrize("options", [[], pytest.param(IN_EIGHT_BITS, marks=needs_avx2)])
def test_a_short_visit_of_a_small_still_grey_animal_is_counted_in_its_own_frames(ccr, best, options):
    rng = np.random.default_rng(0)
    empty, sprite = draw_troop.scenery(rng), draw_troop.animal("Ash", 70, rng)
    (visited := empty.copy()).paste(sprite, (300, 150), sprite)

    def night(index, size):
        return np.asarray((visited if 12 <= index < 18 else empty).convert("L").convert("RGB"))

    encode("a.mp4", size=draw_troop.SIZE, indices=range(30), draw=night)
    records = ccr("run", "a.mp4", "--models", best, *options).records
    there = [
        r["frame"]
        for r in records
        for x1, y1, x2, y2 in (a["box"] for a in r["regions"])
        if x1 < 335 < x2 and y1 < 173 < y2
    ]
    assert there == [12, 15]

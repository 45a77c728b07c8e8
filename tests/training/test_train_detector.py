from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage

from ccrtools.labels.reading import Labels
from ccrtools.networks.cards import DetectorCard
from ccrtools.networks.detector import Detector
from ccrtools.networks.model_file import read_card_of
from ccrtools.stages.read import Reading
from ccrtools.training.boxed import read_boxed
from ccrtools.training.cache import CacheFolder
from ccrtools.training.detector_batches import detector_sample
from ccrtools.training.detector_plan import PRESETS, planned_detector
from ccrtools.training.recipe import BasicRecipe
from ccrtools.training.tracker_pairs import pair_lesson

QUICK = ("--size", 96, "--epochs", 1)


@pytest.fixture
def table():
    """Black photos, wide and tall, most with a white patch."""
    rng, rows = np.random.default_rng(0), ["image,x1,y1,x2,y2"]
    for number in range(12):
        pixels = np.zeros((240, 160, 3) if number % 2 else (160, 320, 3), np.uint8)
        x, y = rng.integers(10, 80, 2)
        pixels[y : y + 40, x : x + 60] = 255 * (number % 4 > 0)
        pixels[-1, number] = 60
        Image.fromarray(pixels).save(f"{number}.png")
        rows.append(f"{number}.png,{x},{y},{x + 60},{y + 40}" if number % 4 else f"{number}.png,,,,")
    Path("b.csv").write_text("\n".join(rows))
    return Path("b.csv")


@pytest.fixture
def frames(table):
    frames = read_boxed(
        Labels([table]).boxes(), Reading(), BasicRecipe(cache=CacheFolder(Path(), 1 << 24)), (200, 200), 99
    )
    yield frames
    frames.cache.close()


def white_box(mask):
    rows, columns = np.nonzero(mask)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


def test_boxes_stay_on_their_animals_through_every_random_change(frames, monkeypatch):
    monkeypatch.setattr("ccrtools.training.detector_batches.recoloured", lambda pixels, rng: pixels)
    card = planned_detector("face", PRESETS["best", "faster-rcnn"], "resnet18", 192, None)
    rng = np.random.default_rng(0)
    pictures, boxes = zip(*(detector_sample(frames, card, (128, 128), n % 12, rng) for n in range(120)), strict=True)
    misses = [
        min(np.abs(white_box(labels == label) - box).max() for label in range(1, labels.max() + 1))
        for labels, own in zip((ndimage.label(pixels.min(2) > 150)[0] for pixels in pictures), boxes, strict=True)
        for box in own
    ]
    assert len(misses) > 60 and max(misses) < 2


def test_a_search_picture_has_its_animal_where_the_truth_says(frames, monkeypatch):
    for name, value in {
        "ANY_PATCH_SHARE": 0,
        "GONE_SHARE": 0,
        "recoloured": lambda p, *_: p,
        "degraded": lambda p, _: p,
    }.items():
        monkeypatch.setattr(f"ccrtools.training.tracker_pairs.{name}", value)
    lesson, rng = pair_lesson(frames, np.arange(12), 1), np.random.default_rng(0)
    for search, template, truth in (lesson.sample(row, rng) for row in np.tile(lesson.rows, 4)):
        if (box := white_box(search.min(2) > 150)).min() > 0 and box.max() < 128:
            assert np.abs((box[:2] + box[2:]) / 2 - 64 - truth[:2]).max() < 1.5
        assert np.abs(white_box(template.min(2) > 150).reshape(2, 2).mean(0) - 32).max() < 3.5


@pytest.mark.parametrize("arch", ["faster-rcnn", "ssd300"])
def test_each_architecture_trains_repeatably_and_runs(ccr, table, arch):
    for folder in "ab":
        assert ccr("train", "detector", table, "--arch", arch, *QUICK, "--models", folder).status == 0
    first, second = (read_card_of(Path(folder), "detector-face", DetectorCard) for folder in "ab")
    assert (first.id, first.arch) == (second.id, arch)
    found = ccr("detect-faces", "1.png", "2.png", "--models", "a", "--threshold", 0, "--out", "crops")
    assert found.status == 0 and all(Path(r["image"]).is_file() for record in found.records for r in record["regions"])
    assert ccr("train", "detector", table, "--models", "a").is_refusal("detector-face.safetensors", "--force")


@pytest.mark.parametrize("arch", ["faster-rcnn", "ssd300"])
def test_empty_pictures_teach_too(arch):
    network = Detector(planned_detector("face", PRESETS["best", arch], "resnet18", 96, None))
    assert network(torch.rand(2, 3, 96, 96) * 255, torch.zeros(2, 0, 4)) > 0.1


@pytest.mark.parametrize(("arch", "millions"), [("faster-rcnn", 137), ("ssd300", 22)])
def test_the_papers_sizes_are_vgg16s_and_give_a_loss(arch, millions):
    preset = PRESETS["paper", arch]
    network = Detector(planned_detector("face", preset, preset.card.backbone, None, None))
    assert sum(weights.numel() for weights in network.parameters()) / 1e6 == pytest.approx(millions, rel=0.15)
    with torch.no_grad():
        assert network(torch.rand(2, 3, 96, 96) * 255, torch.tensor([[[8.0, 8, 80, 80]], [[0, 0, 0, 0]]])).isfinite()


@pytest.mark.parametrize("command", ["detector", "tracker"])
@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("1.png,,,,", ["no boxes"]),
        ("gone.png,1,1,9,9", ["gone.png", "cannot be found"]),
        ("1.png,900,900,990,990", ["1.png", "outside"]),
        ("1.png,1,1,90,90", ["too little"]),
    ],
)
def test_a_table_that_cannot_teach_is_one_line_and_leaves_no_model(ccr, table, command, rows, words):
    table.write_text(f"image,x1,y1,x2,y2\n{rows}")
    assert ccr("train", command, table, "--quiet").is_refusal(*words) and not Path("ccr-models").exists()

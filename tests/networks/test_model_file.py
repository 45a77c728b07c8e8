import hashlib
import json
import shutil
from pathlib import Path

import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file


def test_no_model_is_one_line_with_the_way_out(ccr, video):
    assert ccr("count", video).is_refusal("no ccr.safetensors in ccr-models", "train ccr")


@pytest.mark.parametrize("damage", [lambda data: data[:1000], lambda data: data[:-9] + b"x" * 9, lambda data: b""])
def test_a_damaged_model_is_refused(ccr, paper, video, damage):
    Path("ccr.safetensors").write_bytes(damage((paper / "ccr.safetensors").read_bytes()))
    assert ccr("count", video, "--models", ".").is_refusal("damaged")


def test_a_model_from_a_later_version_is_refused(ccr, paper, video):
    with safe_open(paper / "ccr.safetensors", "pt") as file:
        card = json.loads(file.metadata()["ccrtools"])
    save_file(load_file(paper / "ccr.safetensors"), "ccr.safetensors", {"ccrtools": json.dumps(card | {"format": 99})})
    assert ccr("count", video, "--models", ".").is_refusal("newer")


FORMAT_1 = {
    "ccr": "preset names counter recogniser map_threshold sure_peak thresholds calibration least_likeness",
    "detector-body": "kind arch backbone side strides anchors channels hidden proposals usual_box calibration",
    "gallery-body": "kind is_gallery arch backbone side taught channels photos trust",
    "tracker": "backbone",
}


def test_models_of_format_1_open_whole(ccr, best, boxed, enrolled, video):
    """Each is written again as 0.1.0 wrote it: with these keys, and this checksum."""
    Path("new").mkdir()
    for path in (path for folder in (best, boxed, enrolled) for path in folder.glob("*.safetensors")):
        with safe_open(shutil.copy(path, "new"), "pt") as file:
            card, weights = json.loads(file.metadata()["ccrtools"]), load_file(path)
        text = json.dumps({"format": 1} | {k: card[k] for k in f"used_for training id {FORMAT_1[path.stem]}".split()})
        data = b"".join([text.encode(), *(weights[key].numpy().tobytes() for key in sorted(weights))])
        save_file(weights, path.name, {"ccrtools": text, "sha256": hashlib.sha256(data).hexdigest()})
    assert ccr("doctor", "--models", ".").out.count(b"ok    model") == 4
    for path in ("ccr", "bodies"):
        old, new = (ccr("run", video, "--every", 48, "--path", path, "--models", folder) for folder in (".", "new"))
        assert old.status == 0 and old.out == new.out


def test_a_model_is_found_through_the_environment(ccr, best, video, monkeypatch):
    monkeypatch.setenv("CCRTOOLS_MODELS", str(best))
    assert len(ccr("run", video, "--every", 48).records) == 2

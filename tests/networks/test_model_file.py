import json
import socket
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


def test_a_model_is_found_through_the_environment_and_needs_no_network(ccr, best, video, monkeypatch):
    monkeypatch.setenv("CCRTOOLS_MODELS", str(best))
    monkeypatch.setattr(socket, "socket", None)
    assert len(ccr("run", video, "--every", 48).records) == 2

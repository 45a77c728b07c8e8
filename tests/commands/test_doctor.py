import shutil
import socket
import sys
from pathlib import Path

import pytest

from ccrtools import threads
from ccrtools.media.decoder import Decoding
from ccrtools.media.probe import try_decoder


@pytest.fixture
def attempts(monkeypatch):
    """No network, and a list of the tries at it."""

    def refuse(*arguments, **_):
        tries.append(arguments)
        raise OSError("Network is unreachable")

    tries = []
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    return tries


def test_inference_and_cached_weights_never_try_the_network(ccr, best, boxed, enrolled, troop, video, attempts):
    assert ccr("run", video, "--models", best, "--every", 48).status == 0
    for model in (*boxed.glob("*.safetensors"), *enrolled.glob("*.safetensors")):
        shutil.copy(model, ".")
    assert ccr("run", video, "--path", "bodies", "--models", ".", "--every", 48, "--results", "r").status == 0
    assert ccr("run", "--status", "r").records[-1]["models"].keys() == {"detector-body", "gallery-body"}
    assert ccr("doctor", "--fetch", "--backbone", "resnet18.tv_in1k").status == 0 and attempts == []


def test_with_no_network_training_says_what_to_fetch_before_it_reads_any_footage(ccr, troop, attempts, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", "empty")
    outcome = ccr("train", "ccr", troop / "train.csv", "--backbone", "resnet34", "--cache", "cache", "--quiet")
    assert outcome.is_refusal("doctor --fetch --backbone resnet34") and len(attempts) < 4
    report = ccr("doctor", "--fetch")
    assert report.status == 1 and report.out.count(b"lacks weights") == 3 and not Path("cache").exists()


def test_doctor_gives_a_remedy_for_each_lack_and_finds_a_damaged_model(ccr, paper):
    report = ccr("doctor", "--cache", Path(sys.executable, "cache"))
    lacks = {line.split()[1]: line for line in report.out.decode().splitlines() if line.startswith("lacks")}
    assert report.status == 0 and "train ccr" in lacks["model"] and "--cache" in lacks["cache"]
    assert b"knows 5 individuals" in ccr("doctor", "--models", paper).out
    Path("ccr.safetensors").write_bytes((paper / "ccr.safetensors").read_bytes()[:-1] + b"x")
    report = ccr("doctor", "--models", ".")
    assert report.status == 1 and b"damaged" in report.out
    try_decoder(Decoding())


@pytest.mark.parametrize(
    ("variables", "quota", "wanted"),
    [
        ({}, "max 100000", 64),
        ({}, "250000 100000", 3),
        ({"SLURM_CPUS_ON_NODE": "16"}, "", 16),
        ({"SLURM_CPUS_ON_NODE": "16", "SLURM_CPUS_PER_TASK": "4"}, "", 4),
        ({"SLURM_CPUS_ON_NODE": "16", "SLURM_STEP_TASKS_PER_NODE": "2(x3)"}, "", 8),
        ({"SLURM_CPUS_ON_NODE": "16", "LOCAL_WORLD_SIZE": "4"}, "", 4),
    ],
)
def test_threads_follow_the_jobs_allocation_and_not_the_nodes(monkeypatch, variables, quota, wanted):
    Path("cpu.max").write_text(quota)
    monkeypatch.setattr(threads, "CPU_QUOTA", Path("cpu.max"))
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr("os.environ", variables)
    assert threads.cores.__wrapped__() == wanted

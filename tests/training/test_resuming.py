import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import draw_troop
import pytest
import torch
from processes import ended, needs_posix, start
from safetensors.torch import load_file

from ccrtools.locks import locked
from ccrtools.networks.runtime import Runtime
from ccrtools.stages.read import read_footage
from ccrtools.training.course import Course

OFTEN = {"ccrtools.training.loop.CHECKPOINT_SECONDS": 0, "ccrtools.training.loop.MOST_CHECKPOINT_SHARE": 1e9}
BRIEF = {
    "ccrtools.training.peak_counter.FEWEST_STEPS": 120,
    "ccrtools.training.peak_counter._threshold": lambda *_: 0.001,
    "ccrtools.training.animal_crops.FAINT_PEAK": 0.001,
    "ccrtools.training.animal_recogniser.FEWEST_STEPS_AN_EPOCH": 2,
}


@pytest.fixture(scope="module")
def small(tmp_path_factory, tiny_backbone):
    """Little footage, and the tiny backbones."""
    folder = tmp_path_factory.mktemp("small")
    draw_troop.film(folder, "train", videos=4, shots=4)
    draw_troop.photograph(folder / "photos", ["Ash", "Birch", "Hazel"], each=6)
    header, *rows = (folder / "train-boxes.csv").read_text().splitlines()
    (folder / "few.csv").write_text("\n".join([header, *(row for row in rows if int(row.split(",")[1]) % 8 == 0)]))
    shutil.copytree(tiny_backbone.parent, folder, dirs_exist_ok=True)
    return folder


def command_for(kind, small, backbone="test_resnet"):
    own = {
        "best": ["ccr", small / "train.csv", "--every", 12, "--count-width", 192],
        "paper": ["ccr", small / "train.csv", "--every", 12, "--preset", "paper", "--epochs", 4],
        "detector": ["detector", small / "few.csv", "--size", 64, "--epochs", 2],
        "tracker": ["tracker", small / "few.csv", "--epochs", 2],
        "identity": ["identity", small / "photos", "--size", 64, "--epochs", 12],
    }[kind]
    return ["train", *own, "--backbone", small / f"{backbone}.safetensors"]


def weights_in(folder):
    (path,) = Path(folder).iterdir()
    return load_file(path)


def are_equal(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[key], second[key]) for key in first)


@needs_posix
def test_killed_twenty_times_at_random_training_gives_the_model_of_an_undisturbed_run(small):
    command, rng, kills, rounds = command_for("paper", small), random.Random(0), 0, 0
    ended(start("--version"))
    began = time.monotonic()
    assert ended(start(*command, "--models", "undisturbed", "--cache", "cache", patches=OFTEN)) == 0
    seconds = time.monotonic() - began
    while kills < 20:
        folder = Path(f"models{(rounds := rounds + 1)}")
        while not (folder / "ccr.safetensors").exists():
            process = start(*command, "--models", folder, "--cache", f"cache{rounds}", patches=OFTEN)
            status = ended(process, rng.uniform(0, 0.6 * seconds) if kills < 20 else 240)
            assert status in (0, None), Path("log").read_text()
            kills += status is None
        assert are_equal(load_file(folder / "ccr.safetensors"), weights_in("undisturbed"))
    assert "going on from the checkpoints" in Path("log").read_text()


@pytest.mark.parametrize("kind", ["best", "detector", "tracker", "identity"])
def test_every_kind_of_training_goes_on_from_its_last_checkpoint(ccr, small, monkeypatch, kind):
    def save(course, task, state):
        original(course, task, state)
        if (saves := saves_left.pop() if saves_left else 0) == 1:
            raise KeyboardInterrupt(saves)

    for name, value in (OFTEN | BRIEF).items():
        monkeypatch.setattr(name, value)
    command, original, saves_left = command_for(kind, small), Course.save, []
    assert ccr(*command, "--models", "undisturbed").status == 0
    monkeypatch.setattr(Course, "save", save)
    logs = []
    while not logs or logs[-1].status == 130:
        saves_left[:] = range(1, 4 + 9 * len(logs))
        logs.append(ccr(*command))
    assert logs[-1].status == 0 and any("going on from step" in log.err for log in logs)
    assert "are already in" in logs[1].err and are_equal(weights_in("ccr-models"), weights_in("undisturbed"))


def test_checkpoints_of_other_options_or_of_a_running_training_are_left_alone(ccr, small, monkeypatch):
    command = command_for("identity", small)
    with monkeypatch.context() as patches:
        patches.setattr("ccrtools.training.identity._tried", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        assert ccr(*command).status == 130
        assert "starts afresh" in ccr(*command, "--seed", 1).err
    with locked(Path("ccr-models/identity-face.unfinished/lock")):
        assert ccr(*command, "--quiet").is_refusal("another training")
    for checkpoint in Path("ccr-models").glob("*/*/*"):
        checkpoint.write_bytes(checkpoint.read_bytes()[:99])
    outcome = ccr(*command)
    assert outcome.status == 0 and "checkpoint is damaged" in outcome.err and weights_in("ccr-models")


def test_checkpoints_are_never_paired_with_samples_that_were_read_differently(ccr, small, monkeypatch):
    command = command_for("paper", small)
    with monkeypatch.context() as patches:
        patches.setattr("ccrtools.training.ccr._train", lambda *_, **__: (_ for _ in ()).throw(KeyboardInterrupt))
        patches.setattr("ccrtools.training.samples.read_footage", lambda sources, how: read_footage(sources[1:], how))
        assert ccr(*command, "--cache", "one-node").status == 130
    outcome = ccr(*command, "--cache", "another-node")
    assert outcome.status == 2 and "begun on other frames" in outcome.err


def distance(first, second, start):
    """Between two trainings, as a share of how far the first moved the backbone."""
    keys = {key: f"recogniser.backbone.body.{key}" for key in start if not key.startswith("head")}
    apart = sum((first[own] - second[own]).square().sum() for own in keys.values())
    return (apart / sum((first[own] - start[key]).square().sum() for key, own in keys.items())).sqrt()


def test_two_processes_under_torchrun_or_a_batch_in_parts_learn_what_one_process_does(ccr, small, monkeypatch):
    def upload(runtime, pixels):
        if len(pixels) > 8:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return original(runtime, pixels)

    command = [*command_for("paper", small, "test_convnext"), "--precision", "float32", "--epochs", 2, "--every", 6]
    command = [*map(str, command), "--preset", "baseline", "--device", "cpu"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--rdzv-backend", "c10d"]
    torchrun += ["--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1", "-m", "ccrtools"]
    two = subprocess.run([*torchrun, *command, "--models", "two"], capture_output=True, text=True, timeout=300)
    assert two.returncode == 0 and "with 2 processes" in two.stderr and two.stderr.count("saved ccr") == 1, two.stderr
    assert ccr(*command, "--models", "one").status == 0
    original = Runtime.upload
    monkeypatch.setattr(Runtime, "upload", upload)
    assert "each batch in 4 parts" in ccr(*command, "--models", "parts").err
    start = load_file(small / "test_convnext.safetensors")
    assert all(distance(weights_in("one"), weights_in(other), start) < 0.02 for other in ("two", "parts"))

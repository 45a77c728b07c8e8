import io
import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import draw_troop
import pytest
from filelock import FileLock
from hypothesis import settings

from ccrtools import console
from ccrtools.cli import status_of

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

WORKER = os.environ.get("PYTEST_XDIST_WORKER")
if WORKER and hasattr(os, "sched_setaffinity"):  # torch is very slow when its threads share cores with another's
    CORES, WORKERS = sorted(os.sched_getaffinity(0)), int(os.environ["PYTEST_XDIST_WORKER_COUNT"])
    os.sched_setaffinity(0, CORES[int(WORKER[2:]) :: WORKERS] or CORES)


def pytest_collection_modifyitems(items):
    """The second worker begins halfway, and trains `best` while the first gets on with what does not need it."""
    needy = [item for item in items if {"best", "staged"} & set(item.fixturenames)]
    others = [item for item in items if item not in needy]
    items[:] = [*others[: len(items) // 2], *needy, *others[len(items) // 2 :]]


@dataclass
class Outcome:
    status: int
    out: bytes
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def is_refusal(self, *words):
        """Status 2, no data, and one line that has all the words."""
        assert (self.status, self.out, len(self.err.splitlines())) == (2, b"", 1), self
        assert all(str(word) in self.err for word in words), self.err
        return True


def run_command(*arguments, given=b""):
    """A command run in this process. `given` is its standard input: bytes, records or an earlier outcome."""
    if isinstance(given, list):
        given = "".join(json.dumps(record) + "\n" for record in given).encode()
    stdin = io.TextIOWrapper(io.BufferedReader(io.BytesIO(given.out if isinstance(given, Outcome) else given)))
    stdout, stderr = io.TextIOWrapper(io.BytesIO()), io.StringIO()
    with patch.multiple(sys, stdin=stdin, stdout=stdout, stderr=stderr):
        status = status_of([str(argument) for argument in arguments])
    stdout.flush()
    return Outcome(status, stdout.buffer.getvalue(), stderr.getvalue())


def results_in(folder):
    """The records of each result file, by its place in the folder."""
    paths = sorted(Path(folder).rglob("*.jsonl"))
    return {p.relative_to(folder).as_posix(): list(map(json.loads, p.read_bytes().splitlines())) for p in paths}


def alike(first, second):
    """Equal but for rounding: on some processors a sum's last digit depends on what shares its batch."""
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(alike(first[key], second[key]) for key in first)
    if isinstance(first, list):
        return len(first) == len(second) and all(map(alike, first, second))
    return abs(first - second) < 1e-3 if isinstance(first, float) else first == second


@pytest.fixture(scope="session")
def ccr():
    return run_command


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with patch.dict(os.environ, CCRTOOLS_CACHE=str(tmp_path_factory.mktemp("cache"))):
        yield


@pytest.fixture(autouse=True)
def _fresh_surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CCRTOOLS_MODELS", raising=False)
    monkeypatch.setattr(console, "state", console.State())


@pytest.fixture(scope="session")
def public_data():
    folder = Path(os.environ.get("CCRTOOLS_DATA", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        pytest.skip(f"no public data in {folder}; set CCRTOOLS_DATA")
    return folder


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """Makes a folder once for all workers; or, with $CCRTOOLS_FIXTURES, once for many runs."""
    base = tmp_path_factory.getbasetemp()
    shared = Path(os.environ.get("CCRTOOLS_FIXTURES") or (base.parent if WORKER else base))

    def folder_of(name, make):
        with FileLock(shared / f"{name}.lock"):
            if not (shared / f"{name}.done").exists():
                make(shared / name)
                (shared / f"{name}.done").touch()
        return shared / name

    return folder_of


@pytest.fixture(scope="session")
def troop(made):
    def film(folder):
        draw_troop.film(folder, "train", videos=5, shots=12)
        draw_troop.film(folder, "test", videos=2, shots=8)
        draw_troop.photograph(folder / "photos", ["Ash", "Birch", "Hazel", "Rowan"], each=10)

    return made("troop", film)


def taught(*commands):
    def teach(folder):
        for command in commands:
            outcome = run_command(*command, "--models", folder)
            assert outcome.status == 0, outcome.err
            (folder / "log").write_text(outcome.err, encoding="utf-8")

    return teach


@pytest.fixture(scope="session")
def best(made, troop):
    return made("best", taught(["train", "ccr", troop / "train.csv", "--count-width", 320]))


@pytest.fixture(scope="session")
def paper(made, troop):
    return made(
        "paper", taught(["train", "ccr", troop / "train.csv", "--preset", "paper", "--every", 12, "--epochs", 4])
    )


@pytest.fixture(scope="session")
def baseline(made, troop):
    return made(
        "baseline", taught(["train", "ccr", troop / "train.csv", "--preset", "baseline", "--every", 12, "--epochs", 2])
    )


@pytest.fixture(scope="session")
def boxed(made, troop):
    """A model folder with a body detector and a tracker."""
    detector = ["train", "detector", troop / "train-boxes.csv", "--kind", "body", "--size", 192, "--epochs", 2]
    return made("boxed", taught(detector, ["train", "tracker", troop / "train-boxes.csv", "--epochs", 3]))


@pytest.fixture(scope="session")
def enrolled(made, troop):
    """A model folder with a gallery of everyone but Cedar, who is a stranger."""
    return made("enrolled", taught(["enrol", troop / "photos", "--kind", "body"]))


@pytest.fixture(params=["best", "paper"])
def staged(request):
    """Each model that has all three stages."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def video(troop):
    return troop / "test/day1.mp4"


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    draw_troop.film(folder, "clips", videos=6, shots=1)
    return sorted((folder / "clips").iterdir())


@pytest.fixture
def archive(clips, best, monkeypatch):
    """Two cameras that use the same three file names."""
    monkeypatch.setenv("CCRTOOLS_MODELS", str(best))
    for number, clip in enumerate(clips):
        (folder := Path(f"archive/cam{number // 3 + 1}")).mkdir(parents=True, exist_ok=True)
        shutil.copy(clip, folder / f"{number % 3}.mp4")
    return Path("archive")


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """Untrained, for tests that look at anything but what is learnt. `test_convnext`, beside it, has no batch norm."""
    import timm
    import torch
    from safetensors.torch import save_file

    folder = tmp_path_factory.mktemp("backbones")
    torch.manual_seed(0)
    for name in ("test_resnet", "test_convnext"):
        save_file(timm.create_model(name).state_dict(), folder / f"{name}.safetensors")
    return folder / "test_resnet.safetensors"

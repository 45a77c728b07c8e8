import io
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import draw_troop
import pytest
from hypothesis import settings

from ccrtools import console
from ccrtools.cli import status_of

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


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
def troop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("troop")
    draw_troop.film(folder, "train", videos=5, shots=12)
    draw_troop.film(folder, "test", videos=2, shots=8)
    return folder


def trained(troop, preset, *options):
    outcome = run_command("train", "ccr", troop / "train.csv", "--preset", preset, "--models", troop / preset, *options)
    assert outcome.status == 0, outcome.err
    (troop / preset / "log").write_text(outcome.err, encoding="utf-8")
    return troop / preset


@pytest.fixture(scope="session")
def best(troop):
    return trained(troop, "best", "--count-width", 320)


@pytest.fixture(scope="session")
def paper(troop):
    return trained(troop, "paper", "--every", 12, "--epochs", 4)


@pytest.fixture(scope="session")
def baseline(troop):
    return trained(troop, "baseline", "--every", 12, "--epochs", 2)


@pytest.fixture(scope="session")
def boxed(troop):
    """A model folder with a body detector and a tracker."""
    for command in (["detector", "--kind", "body", "--size", 192, "--epochs", 2], ["tracker", "--epochs", 3]):
        outcome = run_command("train", *command, troop / "train-boxes.csv", "--models", troop / "boxed")
        assert outcome.status == 0, outcome.err
    return troop / "boxed"


@pytest.fixture(scope="session")
def enrolled(troop):
    """A model folder with a gallery of everyone but Cedar, who is a stranger."""
    draw_troop.photograph(troop / "photos", ["Ash", "Birch", "Hazel", "Rowan"], each=10)
    outcome = run_command("enrol", troop / "photos", "--kind", "body", "--models", troop / "enrolled")
    assert outcome.status == 0, outcome.err
    return troop / "enrolled"


@pytest.fixture(params=["best", "paper"])
def staged(request):
    """Each model that has all three stages."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def video(troop):
    return troop / "test/day1.mp4"

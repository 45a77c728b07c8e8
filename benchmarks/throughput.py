"""Speed beside the yardsticks, on semi-synthetic 1080p H.264: python benchmarks/throughput.py WORK [STUDY...]

naming    `run` and the pipe, on one file, beside baseline.py and decoding alone
folder    `run` on a folder of short files, beside the same
training  `train ccr --preset paper`, from tags to a model, beside baseline_training.py
faces     `run --path faces`, beside baseline_faces.py

Each is timed as whole processes. All but training are also timed on one second of footage, and the difference leaves
start-up out, as the yardstick's own figure does. $SHOTS (12 on a processor, 60 on a GPU) is the length, in 100 frames.
Needs the `benchmark` extra, and Linux or macOS.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from harness import (
    CCRTOOLS,
    HERE,
    Cost,
    copy_packets,
    cost_of,
    precisions,
    require_data,
    run_studies,
)
from subjects import full_hd, models, video

from ccrtools.networks.runtime import Runtime

HAS_CARD = torch.cuda.is_available()
FRAMES = 100 * int(os.environ.get("SHOTS", 60 if HAS_CARD else 12))
SHORT_FRAMES, CLIP_FRAMES, EPOCHS = 25, 100, 2
Race = dict[str, list[list]]
"""Pipelines by name, the yardstick first. Each is given the footage after its first command."""


def variants(model: str) -> dict[str, list]:
    """The defaults, and then the other decoder or the other precisions."""
    usual = Runtime.choose(bears_eight_bits=model == "best").precision
    others = {f", {own}": ["--precision", own] for own in precisions() if own != usual}
    return {"": []} | ({", nvdec": ["--decoder", "nvdec"]} if HAS_CARD else others)


def shares_of(name: str, rates: dict[str, float]) -> dict[str, float]:
    decoding = max((rate for other, rate in rates.items() if other.startswith("decoding")), default=None)
    if name.startswith("pipe"):
        return {"of_run": round(rates[name] / rates[name.replace("pipe", "run")], 2)}
    return {"of_decoding": round(rates[name] / decoding, 2)} if decoding and name.startswith("run") else {}


def raced(race: Race, work: Path, lengths: list[int]) -> Iterator[dict]:
    for number, length in enumerate([SHORT_FRAMES, *lengths]):
        copy_packets(video(work), work / f"{number}.mp4", length, repeats=length // 2000 + 1)
    short, *videos = (work / f"{number}.mp4" for number in range(len(lengths) + 1))
    rates: dict[str, float] = {}
    for name, (first, *rest) in race.items():
        brief, whole = (cost_of([*first, *own], *rest) for own in ([short], videos))
        rates[name] = (sum(lengths) - SHORT_FRAMES) / (whole.seconds - brief.seconds)
        yield (
            {"what": name, "frames_a_second": round(rates[name], 1), "start_up_seconds": brief.seconds}
            | {
                "times_the_yardstick": round(rates[name] / next(iter(rates.values())), 2),
                "peak_mb": whole.peak_mb,
            }
            | shares_of(name, rates)
        )


def yardsticks() -> Race:
    ceiling = [sys.executable, HERE / "ceilings.py"]
    race = {"baseline.py": [[sys.executable, HERE / "baseline.py"]], "decoding alone": [[*ceiling, "decode"]]}
    return race | ({"decoding alone, nvdec": [[*ceiling, "nvdec"]]} if HAS_CARD else {})


def runs(work: Path, with_variants: bool = True) -> Race:
    return {
        f"run, {preset}{name}": [[*CCRTOOLS, "run", "--models", models(work, preset), *options]]
        for preset in ("paper", "best")
        for name, options in variants(preset).items()
        if with_variants or not options
    }


def naming(work: Path) -> Iterator[dict]:
    race = yardsticks() | runs(work)
    for preset in ("paper", "best"):
        own = ["--models", models(work, preset)]
        race[f"pipe, {preset}"] = [[*CCRTOOLS, "count", *own], [*CCRTOOLS, "crop"], [*CCRTOOLS, "recognise", *own]]
    return raced(race, work, [FRAMES])


def folder(work: Path) -> Iterator[dict]:
    race = yardsticks() | runs(work, with_variants=HAS_CARD)
    return raced(race, work, [CLIP_FRAMES] * (FRAMES // CLIP_FRAMES))


def training(work: Path) -> Iterator[dict]:
    """On all 2,000 frames, start-up included, with an empty cache."""
    tags = full_hd(work) / "train.csv"
    plain = cost_of([sys.executable, HERE / "baseline_training.py", tags, EPOCHS])
    costs: dict[str, Cost] = {"baseline_training.py": plain}
    for name, options in variants("paper").items():
        if "int8" in options:  # which trains in float32
            continue
        with TemporaryDirectory(dir=work) as own:
            command = ["train", "ccr", tags, "--preset", "paper", "--epochs", EPOCHS, "--models", own, "--cache", own]
            costs[f"train ccr{name}"] = cost_of([*CCRTOOLS, *command, *options])
    for name, cost in costs.items():
        yield {"what": name, "times_the_yardstick": round(plain.seconds / cost.seconds, 2)} | cost._asdict()


def faces(work: Path) -> Iterator[dict]:
    folder = models(work, "faces")
    race = {"baseline_faces.py": [[sys.executable, HERE / "baseline_faces.py", folder]]}
    race |= {
        f"run{name}": [[*CCRTOOLS, "run", "--path", "faces", "--models", folder, *own]]
        for name, own in variants("faces").items()
    }
    return raced(race, work, [FRAMES])


if __name__ == "__main__":
    require_data()
    run_studies(__doc__, {study.__name__: study for study in (naming, folder, training, faces)})

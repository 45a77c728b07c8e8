"""Detectors at their defaults: box AP on real photos, and what `--local` gains and loses on semi-synthetic video.

    python benchmarks/detection.py WORK [STUDY...]

Prints a JSON line for each study. Models and footage are kept in WORK, and used again if they are there.
"""

import time
from functools import partial
from pathlib import Path

from harness import DATA, compose, last_line, pipe, require_data, run_studies, trained

PHOTOS = {
    "macaques": ("macaque-faces", "face", "faster-rcnn"),
    "gorillas": ("gorilla-bodies", "body", "faster-rcnn"),
    "macaques-ssd": ("macaque-faces", "face", "ssd300"),
    "gorillas-ssd": ("gorilla-bodies", "body", "ssd300"),
}
DETECT = {"face": "detect-faces", "body": "detect-bodies"}
SHOWN = ("box_ap", "box_ap_interval", "box_recall", "true_boxes")


def scored(found: Path, table: Path) -> dict:
    summary = last_line(pipe(["eval-ap", found, "--boxes", table]))
    return {key: summary[key] for key in SHOWN}


def on_photos(study: str, work: Path) -> dict:
    folder, kind, arch = PHOTOS[study]
    models = work / study
    made = trained(models, f"detector-{kind}", "detector", DATA / folder / "train.csv", "--kind", kind, "--arch", arch)
    found = models / "test.jsonl"
    found.write_bytes(pipe([DETECT[kind], DATA / folder / "test", "--models", models]))
    return made | scored(found, DATA / folder / "test.csv")


def local(work: Path) -> dict:
    """On every frame of the test videos, at the threshold from which a track starts."""
    footage, models = compose(DATA / "chimps", work / "chimps"), work / "chimp-faces"
    trained(models, "detector-face", "detector", footage / "train-boxes.csv", "--val", footage / "val-boxes.csv")
    figures = {}
    for name, option in (("full", []), ("local", ["--local"])):
        found, began = models / f"{name}.jsonl", time.perf_counter()
        found.write_bytes(
            pipe(["detect-faces", footage / "test", "--every", 1, "--threshold", 0.5, *option, "--models", models])
        )
        rate = len(found.read_bytes().splitlines()) / (time.perf_counter() - began)
        figures[name] = {"frames_a_second": round(rate, 1)} | scored(found, footage / "test-boxes.csv")
    return figures


if __name__ == "__main__":
    require_data()
    run_studies(__doc__, {name: partial(on_photos, name) for name in PHOTOS} | {"local": local})

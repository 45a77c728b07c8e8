"""What each reduced precision of this machine costs in mAP: python benchmarks/precision.py WORK [STUDY...]

best, paper  `run` on the semi-synthetic chimps' validation and test videos
faces        `run --path faces` on the validation videos, with a gallery that was made in float32
photos       `tri-id` on the real test photos of each species, likewise
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import DATA, last_line, pipe, precisions, require_data, run_studies
from identity import KINDS
from subjects import models, split_footage, with_gallery


def compared(what: str, command: list, labels: Path, *more: str) -> dict:
    """In percent, at each precision."""
    scored = {
        own: last_line(pipe([*command, "--precision", own], ["eval-ap", "--labels", labels])) for own in precisions()
    }
    figures = {key: {own: round(100 * summary[key], 2) for own, summary in scored.items()} for key in ("map", *more)}
    return {"what": what} | figures


def main_job(preset: str, work: Path) -> Iterator[dict]:
    for split in (split_footage(work) / name for name in ("val", "test")):
        command = ["run", split, "--models", models(work, preset)]
        yield compared(split.name, command, split.with_suffix(".csv"), "count_accuracy")


def faces(work: Path) -> dict:
    split = split_footage(work) / "val"
    return compared(
        "val", ["run", split, "--path", "faces", "--models", models(work, "faces")], split.with_suffix(".csv")
    )


def photos(work: Path) -> Iterator[dict]:
    for species, kind in KINDS.items():
        folder, test = with_gallery(work / f"{species}-gallery", species, kind), DATA / species / "test"
        yield compared(species, ["tri-id", test, "--whole-frame", "--models", folder], test, "top1")


if __name__ == "__main__":
    require_data()
    presets = {preset: partial(main_job, preset) for preset in ("best", "paper")}
    run_studies(__doc__, presets | {"faces": faces, "photos": photos})

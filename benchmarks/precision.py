"""What each reduced precision of this machine costs in mAP: python benchmarks/precision.py WORK [STUDY...]

best, paper  `run` on the semi-synthetic chimps' validation and test videos, and on those of a second seed
faces        `run --path faces` on the validation videos, with a gallery that was made in float32
photos       `tri-id` on the real test photos of each species, likewise

WORK is that of accuracy.py, whose footage and models are used.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from accuracy import scoring_footage, trained
from harness import DATA, last_line, pipe, require_data, run_studies
from identity import KINDS
from throughput import chimps

from ccrtools.networks.eight_bit import has_vnni
from ccrtools.networks.runtime import Runtime

FASTEST = Runtime.choose()
PRECISIONS = dict.fromkeys(["float32", FASTEST.precision] + ["int8"] * (FASTEST.device.type == "cpu" and has_vnni()))


def compared(what: str, command: list, labels: Path, *more: str) -> dict:
    """In percent, at each precision."""
    scored = {
        own: last_line(pipe([*command, "--precision", own], ["eval-ap", "--labels", labels])) for own in PRECISIONS
    }
    figures = {key: {own: round(100 * summary[key], 2) for own, summary in scored.items()} for key in ("map", *more)}
    return {"what": what} | figures


def main_job(preset: str, work: Path) -> Iterator[dict]:
    models = trained(work, f"chimps-{preset}")[0]
    for seed, split in ((seed, split) for seed in (0, 1) for split in ("val", "test")):
        footage = scoring_footage(work, "chimps", seed)
        command = ["run", footage / split, "--models", models]
        yield compared(f"{split}, seed {seed}", command, footage / f"{split}.csv", "count_accuracy")


def faces(work: Path) -> dict:
    footage, models = scoring_footage(work, "chimps", 0), chimps(work) / "models"
    return compared("val", ["run", footage / "val", "--path", "faces", "--models", models], footage / "val.csv")


def photos(work: Path) -> Iterator[dict]:
    for species, kind in KINDS.items():
        models, test = work / f"{species}-gallery", DATA / species / "test"
        if not (models / f"gallery-{kind}.safetensors").exists():
            pipe(["enrol", DATA / species / "train", "--kind", kind, "--models", models, "--precision", "float32"])
        yield compared(species, ["tri-id", test, "--whole-frame", "--models", models], test, "top1")


if __name__ == "__main__":
    require_data()
    presets = {preset: partial(main_job, preset) for preset in ("best", "paper")}
    run_studies(__doc__, presets | {"faces": faces, "photos": photos})

"""Naming from photos: top-1, false names, the Tri-attention ablation, and tracks on semi-synthetic video.

    python benchmarks/identity.py WORK [STUDY...]

Prints a JSON line for each study. Models and footage are kept in WORK, and used again if they are there.
"""

import json
import random
import shutil
import time
from functools import partial
from pathlib import Path

from harness import DATA, compose, last_line, pipe, require_data, run_studies, trained
from PIL import Image

from ccrtools.threads import cores

KINDS = {"lions": "face", "chimps": "face", "cows": "body"}
STRANGERS, SCENERY_CROPS = 3, 25
TRACK_FIGURES = (
    "map",
    "map_interval",
    "miap",
    "detector_recall",
    "identification_accuracy",
    "system_map",
    "system_miap",
)


def enrolled(models: Path, photos: Path, kind: str) -> dict:
    if (models / f"gallery-{kind}.safetensors").exists():
        return {}
    began = time.perf_counter()
    pipe(["enrol", photos, "--kind", kind, "--models", models])
    return {"seconds": round(time.perf_counter() - began), "cores": cores()}


def made(method: list[str] | None, models: Path, photos: Path, kind: str) -> dict:
    """By `enrol`, or by `train identity` with those options."""
    if method is None:
        return enrolled(models, photos, kind)
    return trained(models, f"identity-{kind}", "identity", photos, "--kind", kind, *method)


def top1(species: str, method: list[str] | None, models: Path) -> dict:
    cost, test = made(method, models, DATA / species / "train", KINDS[species]), DATA / species / "test"
    summary = last_line(pipe(["tri-id", test, "--whole-frame", "--models", models], ["eval-ap", "--labels", test]))
    return cost | {key: summary[key] for key in ("top1", "top1_interval", "photos")}


def scenery(folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    draw = random.Random(0)
    for number, path in enumerate(sorted(DATA.glob("backgrounds/test/*")) * SCENERY_CROPS):
        picture = Image.open(path)
        side = round(min(picture.size) * draw.uniform(0.15, 0.5))
        x, y = (draw.randrange(length - side) for length in picture.size)
        picture.crop((x, y, x + side, y + side)).save(folder / f"{number}.png")
    return folder


def false_names(method: list[str] | None, models: Path) -> dict:
    """The last three chimps in the alphabet are left out, and no --others are given."""
    names, photos = sorted(path.name for path in (DATA / "chimps/train").iterdir()), models / "photos"
    for name in names[:-STRANGERS]:
        shutil.copytree(DATA / "chimps/train" / name, photos / name, dirs_exist_ok=True)
    made(method, models, photos, "face")
    for path in DATA.glob("chimps/test/*/*"):
        (grey := models / "grey" / path.parent.name / f"{path.stem}.png").parent.mkdir(parents=True, exist_ok=True)
        Image.open(path).convert("L").save(grey)

    def named(*folders: Path) -> list[dict]:
        return list(map(json.loads, pipe(["tri-id", *folders, "--whole-frame", "--models", models]).splitlines()))

    def rightly(folder: Path) -> float:
        records = named(*(folder / name for name in names[:-STRANGERS]))
        return round(sum(r["names"] == [Path(r["source"]).parent.name] for r in records) / len(records), 3)

    nobody = {
        "strangers": named(*(DATA / "chimps/test" / name for name in names[-STRANGERS:])),
        "strangers, all photos": named(
            *(DATA / "chimps" / s / n for s in ("train", "test") for n in names[-STRANGERS:])
        ),
        "grey strangers": named(*(models / "grey" / name for name in names[-STRANGERS:])),
        "other species": named(DATA / "lions/test", DATA / "gorilla-bodies/test"),
        "scenery": named(scenery(models / "scenery")),
    }
    figures = {key: f"{sum(bool(r['names']) for r in records)} of {len(records)}" for key, records in nobody.items()}
    return figures | {"named_rightly": rightly(DATA / "chimps/test"), "grey_named_rightly": rightly(models / "grey")}


def tracks(species: str, models: Path) -> dict:
    """With ResNet-18, like the three presets of `train ccr` that it is compared with."""
    footage, kind = compose(DATA / species, models.parent / species), KINDS[species]
    options = (footage / "train-boxes.csv", "--kind", kind, "--val", footage / "val-boxes.csv")
    trained(models, f"detector-{kind}", "detector", *options)
    trained(models, f"identity-{kind}", "identity", *options, "--arch", "resnet18")
    run = ["run", footage / "test", "--path", {"face": "faces", "body": "bodies"}[kind], "--models", models]
    (models / "test.jsonl").write_bytes(pipe(run))
    scoring = [
        "eval-ap",
        models / "test.jsonl",
        "--labels",
        footage / "test.csv",
        "--boxes",
        footage / "test-boxes.csv",
    ]
    return {key: value for key, value in last_line(pipe(scoring)).items() if key in TRACK_FIGURES}


def speed(models: Path) -> dict:
    """The default detector and gallery on one test video, start-up included. Run it after chimp-faces."""
    models.mkdir(exist_ok=True)
    shutil.copy(models.parent / "chimp-faces/detector-face.safetensors", models)
    if not (models / "gallery-face.safetensors").exists():
        pipe(["enrol", DATA / "chimps/train", "--whole-frame", "--models", models])
    video, own, figures = min(models.parent.glob("chimps/test/*.mp4")), ["--models", models], {}
    routes = {
        "run": [["run", video, "--path", "faces", *own]],
        "pipe": [["detect-faces", video, *own], ["track"], ["tri-id", *own]],
    }
    for route, commands in routes.items():
        began, records = time.perf_counter(), list(map(json.loads, pipe(*commands).splitlines()))
        faces, seconds = sum(bool(r["match"]) for one in records for r in one["regions"]), time.perf_counter() - began
        figures[route] = {
            "faces_a_second": round(faces / seconds, 1),
            "records_a_second": round(len(records) / seconds, 1),
        }
    return figures


STUDIES = {f"enrol-{species}": partial(top1, species, None) for species in KINDS}
STUDIES |= {f"train-{species}": partial(top1, species, []) for species in KINDS}
STUDIES |= {"resnet18": partial(top1, "chimps", ["--arch", "resnet18"])}
STUDIES |= {
    name: partial(top1, "chimps", ["--arch", "tri-attention", *(["--channels", name] * (name != "tri-attention"))])
    for name in ("object", "partial", "tri-attention")
}
STUDIES |= {"enrol-strangers": partial(false_names, None), "train-strangers": partial(false_names, [])}
STUDIES |= {"chimp-faces": partial(tracks, "chimps"), "cow-bodies": partial(tracks, "cows"), "speed": speed}


if __name__ == "__main__":
    require_data()
    run_studies(__doc__, {name: lambda work, name=name: STUDIES[name](work / name) for name in STUDIES})

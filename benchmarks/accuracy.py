"""Accuracy of each preset on semi-synthetic footage, through the commands that a user would type.

    python benchmarks/accuracy.py WORK [STUDY...] [--split val] [--seed N]

Footage, models and results are kept in WORK and used again, so a run can be stopped and resumed. Each study prints one
JSON line. Choose settings with --split val; the default, test, is for reporting. --seed scores on further footage.
"""

import argparse
import csv
import json
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness import DATA, compose, pipe, require_data

from ccrtools.networks.model_file import read_card, read_weights, write_model

BACKBONES = {"resnet18": "resnet18.tv_in1k", "dinov2": "vit_small_patch14_dinov2.lvd142m"}
HELD_OUT = (2, 5, 8)  # places in the alphabet of the individuals whom the `known` footage never shows

PARTS = {"second-look": {"sure_peak": 0}, "calibration": {"calibration": []}, "stranger-floor": {"least_likeness": {}}}


@dataclass(frozen=True)
class Study:
    species: str
    preset: str
    footage: str = ""
    """What it is trained on: the default footage, `habits` or `known`. It is always scored on the default footage."""
    training: tuple[str, ...] = ()
    inference: tuple[str, ...] = ()
    model_of: str | None = None
    counter_of: str | None = None
    switched_off: dict = field(default_factory=dict)
    """Fields of the model's card to replace."""


STUDIES = {f"cows-{p}-habits": Study("cows", p, "habits") for p in ("best", "paper", "baseline")}
for species in ("cows", "chimps"):
    STUDIES |= {f"{species}-{preset}": Study(species, preset) for preset in ("best", "paper", "baseline")}
    STUDIES |= {
        f"{species}-best-strangers": Study(species, "best", "known"),
        f"{species}-best-unsmoothed": Study(species, "best", inference=("--smooth", "0"), model_of=f"{species}-best"),
    }
    for part, off in PARTS.items():
        STUDIES[f"{species}-best-no-{part}"] = Study(species, "best", model_of=f"{species}-best", switched_off=off)
for name, backbone in BACKBONES.items():  # with one counter and on fewer frames, so that all four are affordable
    short = ("--backbone", backbone, "--every", "12", "--epochs", "2")
    STUDIES[f"chimps-{name}-tuned"] = Study("chimps", "best", training=short, counter_of="chimps-best")
    STUDIES[f"chimps-{name}-frozen"] = Study("chimps", "best", training=(*short, "--frozen"), counter_of="chimps-best")


def training_footage(work: Path, study: Study) -> Path:
    portraits = DATA / study.species
    if not study.footage:
        return compose(portraits, work / study.species)
    folder = work / f"{study.species}-{study.footage}"
    if study.footage == "habits":
        return compose(portraits, folder, "--habits", "--test-videos", "0")
    known = work / f"{study.species}-known-photos"
    if not known.exists():
        for split in ("train", "test"):
            (known / split).mkdir(parents=True)
            for place, photos in enumerate(sorted((portraits / split).iterdir())):
                if place not in HELD_OUT:
                    (known / split / photos.name).symlink_to(photos.resolve())
    return compose(known, folder, "--train-videos", "6", "--test-videos", "0")


def trained(work: Path, name: str) -> tuple[Path, float]:
    """The model's folder, and the minutes that its training took."""
    study, models = STUDIES[name], work / "models" / name
    if not (models / "minutes").exists():
        earlier = ["--from", trained(work, study.counter_of)[0]] if study.counter_of else []
        footage, began = training_footage(work, study), time.perf_counter()
        options = ["--val", footage / "val.csv", "--preset", study.preset, "--models", models, "--force"]
        pipe(["train", "ccr", footage / "train.csv", *options, *earlier, *study.training])
        (models / "minutes").write_text(f"{(time.perf_counter() - began) / 60:.1f}")
    return models, float((models / "minutes").read_text())


def region_figures(results: Path, boxes: Path, known: list[str]) -> dict:
    """Each true animal is paired with the region, centred inside its box, that overlaps it most."""
    records = {(Path(r["source"]).name, r["frame"]): r for r in map(json.loads, results.read_text().splitlines())}
    overlaps, strangers, others = [], [], []
    for row in csv.DictReader(boxes.read_text().splitlines()):
        if row["individual"] and (record := records.get((Path(row["video"]).name, int(row["frame"])))):
            true = [float(row[corner]) for corner in ("x1", "y1", "x2", "y2")]
            pairs = [(overlap(region["box"], true), region.get("name")) for region in record["regions"]]
            best, name = max(pairs, key=lambda pair: pair[0], default=(0, None))
            overlaps.append(best)
            if best and row["individual"] in known:
                others.append(name == row["individual"])
            elif best:
                strangers.append(name is not None)
    shares = {
        "found": [o > 0 for o in overlaps],
        "iou": overlaps,
        "named_rightly": others,
        "strangers_named": strangers,
    }
    return {key: sum(values) / len(values) for key, values in shares.items() if values}


def overlap(box: list[float], true: list[float]) -> float:
    if not all(true[i] <= (box[i] + box[i + 2]) / 2 < true[i + 2] for i in (0, 1)):
        return 0
    width, height = (min(box[i + 2], true[i + 2]) - max(box[i], true[i]) for i in (0, 1))
    return width * height / (sum((b[2] - b[0]) * (b[3] - b[1]) for b in (box, true)) - width * height)


def scoring_footage(work: Path, species: str, seed: int) -> Path:
    if not seed:
        return compose(DATA / species, work / species)
    return compose(DATA / species, work / f"{species}-{seed}", "--seed", str(seed), "--train-videos", "0")


def measured(work: Path, name: str, split: str, seed: int) -> dict:
    study = STUDIES[name]
    models, minutes = trained(work, study.model_of or name)
    if study.switched_off:
        whole, models = models, work / "models" / name
        write_model(models, replace(read_card(whole), **study.switched_off), read_weights(whole))
    card, footage = read_card(models), scoring_footage(work, study.species, seed)
    results, boxes = work / f"{name}-{split}{seed or ''}-{card.id}.jsonl", footage / f"{split}-boxes.csv"
    is_placed = not (study.model_of or study.counter_of or study.footage or seed)
    if not results.exists():
        named = ["run", footage / split, "--models", models, *study.inference]
        results.write_bytes(pipe(named, ["localise", "--models", models]) if is_placed else pipe(named))
    placing = ["--boxes", boxes] if is_placed else []
    lines = pipe(["eval-ap", results, "--labels", footage / f"{split}.csv", *placing]).splitlines()
    summary = json.loads(lines[-1])
    keys = ("map", "map_interval", "miap", "count_accuracy", "calibration_error", "location_accuracy")
    figures = {"study": name, "split": split, "seed": seed, "training_minutes": minutes} | {
        k: summary[k] for k in keys if k in summary
    }
    figures |= region_figures(results, boxes, card.names) if card.region_kind == "animal" else {}
    return {key: round(value, 4) if isinstance(value, float) else value for key, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=f"all by default: {', '.join(STUDIES)}")
    parser.add_argument("--split", choices=("val", "test"), default="test")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--train-only", action="store_true")
    arguments = parser.parse_args()
    require_data()
    arguments.work.mkdir(parents=True, exist_ok=True)
    for name in arguments.studies or STUDIES:
        if arguments.train_only:
            trained(arguments.work, STUDIES[name].model_of or name)
        else:
            print(json.dumps(measured(arguments.work, name, arguments.split, arguments.seed)), flush=True)


if __name__ == "__main__":
    main()

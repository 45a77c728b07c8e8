"""Every command on a small input and one ten times as large: python benchmarks/every_command.py WORK [STUDY...]

footage   `run`, the pipe and `frames` on each kind of footage
stages    each stage, from records and from an image folder
results   each command that reads results or labels
teaching  each `train`, and `enrol`
start     how long the commands with no network take to start

A rate is the extra work over the extra time, so it leaves start-up out. Its ceiling is the rate of the work that cannot
be avoided, done alone: decoding every frame once, the backbones, or parsing. The footage is semi-synthetic.
$SCALE multiplies the sizes: by default 1, or 10 on a GPU.
"""

import compileall
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from backbones_alone import seconds_a_picture
from harness import CCRTOOLS, DATA, HERE, cost_of, pipe, require_data, run_studies
from kinds import FRAMES, KINDS, PHOTOS, of_kind
from subjects import full_hd, models, video
from synthetic import NAMES, STEP, lines
from throughput import HAS_CARD

from ccrtools.networks.backbones import DINOV2, RESNET18
from ccrtools.networks.cards import DetectorCard
from ccrtools.networks.ccr import PEAK_STRIDES
from ccrtools.networks.model_file import read_card, read_card_of, read_identity_card

SIZES = [int(os.environ.get("SCALE", 10 if HAS_CARD else 1)) * times for times in (1, 10)]
EVERY, RECORDS = 3, 20_000
CEILING = [sys.executable, HERE / "ceilings.py"]


def timed(what: str, units: int, pipeline: Callable[[int], list[list]], *least_seconds: float) -> dict:
    """`pipeline` gives the commands for a size, and `units` is the work at a size of 1.

    `least_seconds` are what each part of the ceiling takes for a unit. A card works while the processor decodes.
    """
    small, large = (cost_of(*pipeline(size)) for size in SIZES)
    rate = units * (SIZES[1] - SIZES[0]) / max(large.seconds - small.seconds, 0.01)
    figures = {"what": what, "a_second": round(rate, 1), "seconds": [small.seconds, large.seconds]}
    if least := (max if HAS_CARD else sum)([0, *least_seconds]):
        figures |= {"ceiling": round(1 / least, 1), "of_ceiling": round(rate * least, 2)}
    return figures | {"peak_mb": large.peak_mb}


def alone(job: str, paths: dict[int, Path], units: int) -> float:
    """Seconds a unit."""
    return 1 / timed(job, units, lambda size: [[*CEILING, job, paths[size]]])["a_second"]


def network_seconds(folder: Path, footage: Path, path: str = "ccr") -> tuple[float, float]:
    """Of the first network and the second, for a sampled frame with as many animals as the footage has."""
    records = list(map(json.loads, pipe(["run", footage, "--models", folder, "--path", path]).splitlines()))
    animals = sum(region.get("track", 0) is not None for r in records for region in r["regions"]) / len(records)
    if path == "ccr":
        counter, second = read_card(folder).counter, read_card(folder).recogniser
        first = seconds_a_picture(counter.backbone, counter.size, PEAK_STRIDES, bears_eight_bits=True)
        size = second.size
    else:
        detector, second = read_card_of(folder, "detector-face", DetectorCard), read_identity_card(folder, "face")
        first = seconds_a_picture(detector.backbone, detector.size_for(1920, 1080), tuple(detector.strides))
        size = second.side, second.side
    return first, animals * seconds_a_picture(second.backbone, size, bears_eight_bits=path == "ccr")


def fresh(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(missing_ok=True)
    return path


def footage(work: Path) -> Iterator[dict]:
    """In frames of the source, or photos."""
    source, own = video(work), ["--models", models(work, "best")]
    for kind in KINDS:
        paths = {size: of_kind(source, kind, size) for size in SIZES}
        units, every = (PHOTOS, 1) if kind == "photos" else (FRAMES, EVERY)
        networks = sum(network_seconds(own[1], of_kind(source, kind if kind == "photos" else "1080p.mp4", 1))) / every
        decoding = alone("decode", paths, units)
        for name, (least, first, *rest) in {
            "frames": [0, [*CCRTOOLS, "frames"]],
            "run": [networks, [*CCRTOOLS, "run", *own]],
            "pipe": [networks, [*CCRTOOLS, "count", *own], [*CCRTOOLS, "crop"], [*CCRTOOLS, "recognise", *own]],
        }.items():
            commands = {size: [[*first, paths[size]], *rest] for size in SIZES}
            yield timed(f"{name}, {kind}", units, commands.get, decoding, least)


def stages(work: Path) -> Iterator[dict]:
    """In frames of 1080p. Each stage reads what an earlier one wrote, as records or as an image folder."""
    (place := fresh(work / "stages")).mkdir()
    ccr, face = (["--models", folder] for folder in (models(work, "best"), models(work, "faces")))
    given = {("video", size): of_kind(video(work), "1080p.mp4", size) for size in SIZES}
    decoding = alone("decode", {size: given["video", size] for size in SIZES}, FRAMES)
    counter, recogniser = (seconds / EVERY for seconds in network_seconds(ccr[1], given["video", SIZES[0]]))
    detector, embedder = (seconds / EVERY for seconds in network_seconds(face[1], given["video", SIZES[0]], "faces"))
    for name, source, network, *options in (
        ("frames --out", "video", 0),
        ("count", "video", counter, *ccr),
        ("count --out", "frames --out", counter, *ccr),
        ("cam", "video", counter, *ccr),
        ("crop --out", "count", 0),
        ("recognise", "crop --out", recogniser, *ccr),
        ("localise --out", "recognise", recogniser, *ccr),
        ("ebp --out", "recognise", recogniser, *ccr),
        ("detect-faces", "video", detector, *face),
        ("track", "detect-faces", 0, "--method", "klt"),
        ("tri-id", "track", embedder, *face),
        ("render --out", "tri-id", 0),
        ("review --out", "tri-id", 0, *face),
    ):
        command, *out = name.split()
        ending = "" if out and command != "render" else ".mp4" if out else ".jsonl"
        given |= {(name, size): place / f"{command}-{size}{ending}" for size in SIZES}
        written = {size: [*out, given[name, size]] if out else [">", given[name, size]] for size in SIZES}
        commands = {size: [[*CCRTOOLS, command, given[source, size], *options, *written[size]]] for size in SIZES}
        reading = alone("decode", {s: given[source, s] for s in SIZES}, FRAMES) if "--out" in source else decoding
        yield timed(f"{name}, from {source}", FRAMES, commands.get, reading, network)


def results(work: Path) -> Iterator[dict]:
    """In records, or in rows of labels."""
    (place := fresh(work / "results")).mkdir()
    for size in SIZES:
        sources = [f"{number}.mp4" for number in range(size * RECORDS // 1000)]
        (place / f"{size}.jsonl").write_bytes(b"".join(lines(sources, 1000, 50)))
        tags = (
            f"{s},{row * STEP:.2f},{(row + 5) * STEP:.2f},{NAMES[row % 13]}"
            for s in sources
            for row in range(0, 1000, 10)
        )
        (place / f"{size}.csv").write_text("\n".join(["video,start,end,individual", *tags]))
        days = (
            f"{source},A,{2000 + number // 28}-01-{number % 28 + 1:02} 12:00:00"
            for number, source in enumerate(sources)
        )
        (place / f"{size}-days.csv").write_text("\n".join(["path,camera,recorded", *days]))
    os.chdir(place)
    parsing = alone("parse", {size: Path(f"{size}.jsonl") for size in SIZES}, RECORDS)
    rows = alone("parse", {size: Path(f"{size}.csv") for size in SIZES}, RECORDS // 10)
    yield timed("labels", RECORDS // 10, lambda size: [[*CCRTOOLS, "labels", f"{size}.csv"]], rows)
    for command in (
        "track",
        "bouts",
        "eval-ap --labels {}.csv",
        "associations --window 10 --sources {}-days.csv",
        "captures --sources {}-days.csv",
        "export --format csv",
        "export --format coco",
        "export --format boris",
    ):
        commands = {size: [[*CCRTOOLS, *command.format(size).split(), f"{size}.jsonl"]] for size in SIZES}
        yield timed(command.split(" --labels")[0].split(" --sources")[0], RECORDS, commands.get, parsing)


def teaching(work: Path) -> Iterator[dict]:
    """In labelled frames, or photos, over one epoch, with an empty cache."""
    footage, (header, *rows) = full_hd(work), (full_hd(work) / "train-boxes.csv").read_text().splitlines()
    photos, each = sorted((DATA / "chimps/train").glob("*/*"), key=lambda path: (path.name, path)), 20
    photos = [photos[number * 7 % len(photos)] for number in range(each * SIZES[1])]
    for size in SIZES:
        step = max(2000 // (each * size), 1)
        kept = [row for row in rows if int(row.split(",")[1]) % step == 0]
        (footage / f"{size}-boxes.csv").write_text("\n".join([header, *kept]))
        named = (f"{path},{path.parent.name}" for path in photos[: each * size])
        (footage / f"{size}-photos.csv").write_text("\n".join(["image,individual", *named]))
    pairs = sum(not row.endswith(",") for row in rows) / 2000  # a frame
    once = ["--epochs", 1, "--cache", work / "taught/cache"]
    for name, labels, least, *options in (
        ("train ccr --preset paper", "train.csv", 2 * seconds_a_picture(RESNET18, (224, 224), learns="all"), *once),
        ("train detector", "{}-boxes.csv", seconds_a_picture(RESNET18, (320, 320), learns="late"), *once),
        ("train tracker", "{}-boxes.csv", pairs * seconds_a_picture(RESNET18, (144, 144), (8,), "late"), *once),
        ("train identity", "{}-photos.csv", seconds_a_picture(DINOV2, (168, 168), learns="all"), *once),
        ("enrol", "{}-photos.csv", 2 * seconds_a_picture(DINOV2, (224, 224))),
    ):
        commands = {
            size: [*CCRTOOLS, *name.split(), footage / labels.format(size), *options]
            + ["--every", max(2000 // (each * size), 1)] * ("ccr" in name)
            for size in SIZES
        }
        yield timed(name, each, lambda size, own=commands: [[*own[size], "--models", fresh(work / "taught")]], least)


def start(work: Path) -> Iterator[dict]:
    """The quickest of five, on one record, with the package compiled as an install leaves it."""
    compileall.compile_dir(HERE.parent / "ccrtools", quiet=1)
    clip = of_kind(video(work), "720p.mp4", 1)
    os.chdir(work)
    record = json.loads(pipe(["count", clip, "--every", 99, "--models", models(work, "best")], ["crop", "--keep-cam"]))
    Path("one.jsonl").write_text(json.dumps(record | {"scores": {"Ash": 0.9}, "names": ["Ash"]}))
    Path("one.csv").write_text(f"video,start,end,individual\n{clip},0,0.5,Ash\n")
    Path("day.csv").write_text(f"path,camera,recorded\n{clip},A,2020-01-01 12:00:00\n")
    commands = ["--help", "frames", "crop", "track", "bouts", "export --format csv", "eval-ap --labels one.csv"]
    commands += ["associations --window 1 --sources day.csv", "captures --sources day.csv"]
    lines = [[*own.split(), "one.jsonl"] for own in commands] + [["labels", "one.csv"]]
    yield {words[0]: min(cost_of([*CCRTOOLS, *words]).seconds for _ in range(5)) for words in lines}


if __name__ == "__main__":
    require_data()
    run_studies(__doc__, {study.__name__: study for study in (footage, stages, results, teaching, start)})

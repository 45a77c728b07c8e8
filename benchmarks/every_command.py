"""Every command on a small input and one ten times as large: python benchmarks/every_command.py WORK [STUDY...]

footage   `run`, the pipe and `frames` on each kind of footage, beside decoding alone and the networks alone
stages    each stage, from records and from an image folder
results   each command that reads results or labels, beside parsing alone
teaching  each `train`, and `enrol`
start     how long the commands with no network take to start

A rate is the extra work over the extra time, so it leaves start-up out. WORK is that of throughput.py, whose
semi-synthetic footage and models are used. $SCALE multiplies the sizes, as a GPU needs.
"""

import compileall
import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import torch
from harness import CCRTOOLS, DATA, HERE, copy_packets, cost_of, pipe, require_data, run_studies
from synthetic import NAMES, STEP, lines
from throughput import chimps, cows

from ccrtools.networks.ccr import Model
from ccrtools.networks.runtime import Runtime

SIZES = [int(os.environ.get("SCALE", 1)) * times for times in (1, 10)]
FRAMES, PHOTOS, RECORDS = 24, 3, 20_000
CEILING = [sys.executable, HERE / "ceilings.py"]
H264 = {"preset": "veryfast", "g": str(FRAMES)}
KINDS = {
    "720p.mp4": ("libx264", (1280, 720), "yuv420p", H264),
    "1080p.mp4": ("libx264", (1920, 1080), "yuv420p", H264),
    "4k-hevc.mp4": ("libx265", (3840, 2160), "yuv420p", {"preset": "ultrafast", "x265-params": "log-level=none"}),
    "interlaced.mts": ("libx264", (1440, 1080), "yuv420p", H264 | {"flags": "+ildct+ilme"}),
    "mjpeg.avi": ("mjpeg", (1280, 720), "yuvj422p", {"b": "20M"}),
}


def timed(what: str, units: int, pipeline: Callable[[int], list[list]]) -> dict:
    """`pipeline` gives the commands for a size, and `units` is the work at a size of 1."""
    small, large = (cost_of(*pipeline(size)) for size in SIZES)
    rate = units * (SIZES[1] - SIZES[0]) / max(large.seconds - small.seconds, 0.01)
    return {
        "what": what,
        "a_second": round(rate, 1),
        "seconds": [small.seconds, large.seconds],
        "peak_mb": large.peak_mb,
    }


def fresh(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(missing_ok=True)
    return path


def of_kind(source: Path, kind: str, size: int) -> Path:
    """One second of the footage from after its first, which has animals, `size` times over."""
    path = source.parents[1] / f"{size}-{kind}"
    if path.exists():
        return path
    with av.open(source) as reader:
        frames = list(islice(reader.decode(video=0), 110, 110 + FRAMES)) if size == 1 else []
    if kind in ("clips", "photos"):
        path.mkdir()
        one = of_kind(source, "720p.mp4" if kind == "clips" else "photo.jpg", 1)
        for number in range(size * (PHOTOS if kind == "photos" else 1)):
            shutil.copy(one, path / f"{number}{one.suffix}")
    elif kind == "photo.jpg":
        frames[0].to_image().resize((5952, 3348)).save(path, quality=92)
    elif size > 1 and kind.endswith(".mts"):
        path.write_bytes(of_kind(source, kind, 1).read_bytes() * size)
    elif size > 1:
        copy_packets(of_kind(source, kind, 1), path, repeats=size)
    else:
        codec, (width, height), layout, options = KINDS[kind]
        with av.open(path, "w") as writer:
            stream = writer.add_stream(codec, 25, options, width=width, height=height, pix_fmt=layout)
            stream.codec_context.sample_aspect_ratio = Fraction(16 * height, 9 * width)
            for number, frame in enumerate(frames):
                frame = frame.reformat(width, height, layout)
                frame.pts, frame.time_base, frame.pict_type = number, Fraction(1, 25), 0
                writer.mux(stream.encode(frame))
            writer.mux(stream.encode())
    return path


def networks_alone(models: Path, video: Path) -> float:
    """Sampled frames a second, at the number of animals that the video has."""
    counts = [line.count(b'"box"') for line in pipe(["run", video, "--models", models]).splitlines()]
    model = Model.load(models, runtime := Runtime.choose())
    parts = [
        (model.counter, model.card.counter, 1),
        (model.recogniser, model.card.recogniser, sum(counts) / len(counts)),
    ]

    def work(batch: list) -> list:
        for network, card, each in parts:
            pixels = torch.zeros(round(len(batch) * each), card.height, card.width, 3, device=runtime.device)
            network(pixels.permute(0, 3, 1, 2)).cpu()
        return batch

    for batches in (2, 2 * SIZES[1]):  # the first warms up
        began, done = time.perf_counter(), list(runtime.map(work, [[None] * runtime.batch] * batches))
    return len(done) / (time.perf_counter() - began)


def footage(work: Path) -> Iterator[dict]:
    """In frames of the source, or photos."""
    source, own = cows(work) / "train/train-00.mp4", ["--models", cows(work) / "best"]
    sampled = networks_alone(own[1], of_kind(source, "1080p.mp4", 1))
    yield {"what": "networks alone", "a_second": round(3 * sampled, 1), "photos_a_second": round(sampled, 1)}
    for kind in (*KINDS, "clips", "photos"):
        for name, (first, *rest) in {
            "decoding alone": [[*CEILING, "decode"]],
            "frames": [[*CCRTOOLS, "frames"]],
            "run": [[*CCRTOOLS, "run", *own]],
            "pipe": [[*CCRTOOLS, "count", *own], [*CCRTOOLS, "crop"], [*CCRTOOLS, "recognise", *own]],
        }.items():
            commands = {size: [[*first, of_kind(source, kind, size)], *rest] for size in SIZES}
            yield timed(f"{name}, {kind}", PHOTOS if kind == "photos" else FRAMES, commands.get)


def stages(work: Path) -> Iterator[dict]:
    """In frames of 1080p. Each stage reads what an earlier one wrote, as records or as an image folder."""
    (place := fresh(work / "stages")).mkdir()
    ccr, face = (["--models", folder] for folder in (cows(work) / "best", chimps(work) / "models"))
    given = {
        (name, size): of_kind(own(work) / "train/train-00.mp4", "1080p.mp4", size)
        for name, own in (("cows", cows), ("chimps", chimps))
        for size in SIZES
    }
    for name, source, *options in (
        ("frames --out", "cows"),
        ("count", "cows", *ccr),
        ("count --out", "frames --out", *ccr),
        ("cam", "cows", *ccr),
        ("crop --out", "count"),
        ("recognise", "crop --out", *ccr),
        ("localise --out", "recognise", *ccr),
        ("ebp --out", "recognise", *ccr),
        ("detect-faces", "chimps", *face),
        ("track", "detect-faces", "--method", "klt"),
        ("tri-id", "track", *face),
        ("render --out", "tri-id"),
        ("review --out", "tri-id", *face),
    ):
        command, *out = name.split()
        ending = "" if out and command != "render" else ".mp4" if out else ".jsonl"
        given |= {(name, size): place / f"{command}-{size}{ending}" for size in SIZES}
        written = {size: [*out, given[name, size]] if out else [">", given[name, size]] for size in SIZES}
        commands = {size: [[*CCRTOOLS, command, given[source, size], *options, *written[size]]] for size in SIZES}
        yield timed(f"{name}, from {source}", FRAMES, commands.get)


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
    yield timed("parsing alone", RECORDS, lambda size: [[*CEILING, "parse", f"{size}.jsonl"]])
    yield timed("labels", RECORDS // 10, lambda size: [[*CCRTOOLS, "labels", f"{size}.csv"]])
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
        yield timed(command.split(" --labels")[0].split(" --sources")[0], RECORDS, commands.get)


def teaching(work: Path) -> Iterator[dict]:
    """In labelled frames, or photos, over one epoch, with an empty cache."""
    footage, (header, *rows) = chimps(work), (chimps(work) / "train-boxes.csv").read_text().splitlines()
    photos, each = sorted((DATA / "chimps/train").glob("*/*"), key=lambda path: (path.name, path)), 12
    photos = [photos[number * 7 % len(photos)] for number in range(each * SIZES[1])]
    for size in SIZES:
        step = max(2000 // (each * size), 1)
        kept = [row for row in rows if int(row.split(",")[1]) % step == 0]
        (footage / f"{size}-boxes.csv").write_text("\n".join([header, *kept]))
        named = (f"{path},{path.parent.name}" for path in photos[: each * size])
        (footage / f"{size}-photos.csv").write_text("\n".join(["image,individual", *named]))
    once = ["--epochs", 1, "--cache", work / "taught/cache"]
    for name, words in {
        "train ccr --preset paper": lambda size: [footage / "train.csv", "--every", 2000 // (each * size), *once],
        "train detector": lambda size: [footage / f"{size}-boxes.csv", *once],
        "train tracker": lambda size: [footage / f"{size}-boxes.csv", *once],
        "train identity": lambda size: [footage / f"{size}-photos.csv", *once],
        "enrol": lambda size: [footage / f"{size}-photos.csv"],
    }.items():
        yield timed(
            name,
            each,
            lambda size, name=name, words=words: [
                [*CCRTOOLS, *name.split(), *words(size), "--models", fresh(work / "taught")]
            ],
        )


def start(work: Path) -> Iterator[dict]:
    """The quickest of five, on one record, with the package compiled as an install leaves it."""
    compileall.compile_dir(HERE.parent / "ccrtools", quiet=1)
    video = of_kind(cows(work) / "train/train-00.mp4", "720p.mp4", 1)
    os.chdir(work)
    record = json.loads(pipe(["count", video, "--every", 99, "--models", cows(work) / "best"], ["crop", "--keep-cam"]))
    Path("one.jsonl").write_text(json.dumps(record | {"scores": {"cow01": 0.9}, "names": ["cow01"]}))
    Path("one.csv").write_text(f"video,start,end,individual\n{video},0,0.5,cow01\n")
    Path("day.csv").write_text(f"path,camera,recorded\n{video},A,2020-01-01 12:00:00\n")
    commands = ["--help", "frames", "crop", "track", "bouts", "export --format csv", "eval-ap --labels one.csv"]
    commands += ["associations --window 1 --sources day.csv", "captures --sources day.csv"]
    lines = [[*own.split(), "one.jsonl"] for own in commands] + [["labels", "one.csv"]]
    yield {words[0]: min(cost_of([*CCRTOOLS, *words]).seconds for _ in range(5)) for words in lines}


if __name__ == "__main__":
    require_data()
    run_studies(__doc__, {study.__name__: study for study in (footage, stages, results, teaching, start)})

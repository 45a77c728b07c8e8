"""What decoding large JPEGs small costs in mAP: python benchmarks/large_photos.py WORK

Every sixth frame of the semi-synthetic chimps' validation videos becomes a 20-megapixel photo.
"""

import csv
import subprocess
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import av
from harness import CCRTOOLS, last_line, pipe, require_data, run_studies
from kinds import save_as_photo
from subjects import models, split_footage

IN_FULL = "import ccrtools.cli as c, ccrtools.media.stills as s; s.LEAST_REDUCED_SIDE = 1e9; c.main()"


def photos(work: Path) -> Iterator[dict]:
    footage, folder = split_footage(work), work / "large-photos"
    if not (labels := folder / "labels.csv").exists():
        folder.mkdir(exist_ok=True)
        for video in (footage / "val").iterdir():
            with av.open(video) as reader:
                for number, frame in islice(enumerate(reader.decode(video=0)), 0, None, 6):
                    save_as_photo(frame, folder / f"{video.stem}-{number}.jpg")
        boxes = csv.DictReader((footage / "val-boxes.csv").read_text().splitlines())
        rows = [
            f"{Path(b['video']).stem}-{b['frame']}.jpg,{b['individual']}" for b in boxes if int(b["frame"]) % 6 == 0
        ]
        labels.write_text("\n".join(["image,individual", *rows]))
    for name, program in {"by default": CCRTOOLS, "in full": [sys.executable, "-c", IN_FULL]}.items():
        with (results := work / "large-photos.jsonl").open("wb") as file:
            subprocess.run([*program, "run", folder, "--models", models(work, "best")], stdout=file, check=True)
        summary = last_line(pipe(["eval-ap", results, "--labels", labels]))
        yield {"decoded": name} | {key: round(summary[key], 4) for key in ("map", "count_accuracy")}


if __name__ == "__main__":
    require_data()
    run_studies(__doc__, {"photos": photos})

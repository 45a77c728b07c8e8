"""The work that a command cannot avoid, done alone: python benchmarks/ceilings.py decode|nvdec|parse PATH..."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import orjson
from av.codec.hwaccel import HWAccel
from PIL import Image


def decode(path: Path, hardware: HWAccel | None = None) -> None:
    if path.suffix in (".jpg", ".png"):
        Image.open(path).load()
        return
    with av.open(path, hwaccel=hardware) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass


def nvdec(path: Path) -> None:
    decode(path, HWAccel("cuda", allow_software_fallback=False))


def parse(path: Path) -> None:
    with path.open("rb") as file:
        for line in file:
            orjson.loads(line) if path.suffix == ".jsonl" else line.split(b",")


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("[!.]*.*") if path.suffix != ".jsonl")


if __name__ == "__main__":
    paths = [own for path in map(Path, sys.argv[2:]) for own in (files_in(path) if path.is_dir() else [path])]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map({"decode": decode, "nvdec": nvdec, "parse": parse}[sys.argv[1]], paths))

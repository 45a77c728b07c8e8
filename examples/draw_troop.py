"""Draw a small troop of made-up animals roaming made-up scenery, and tag who is visible when.

    python examples/draw_troop.py FOLDER

Writes FOLDER/train/*.mp4 and FOLDER/test/*.mp4, a label table for each (train.csv, test.csv), and a box table for
each (train-boxes.csv, test-boxes.csv), and FOLDER/photos/NAME/*.jpg.
The animals share one shape and the same few coat colours; only markings differ.
"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFilter

TROOP = {
    "Ash": ("stripes", "#f2ead8"),
    "Birch": ("spots", "#f2ead8"),
    "Cedar": ("saddle", "#f2ead8"),
    "Hazel": ("stripes", "#1d1714"),
    "Rowan": ("spots", "#1d1714"),
}
COATS = ("#a5672f", "#93603a", "#b07a42")
SIZE, FPS, SHOT_FRAMES = (640, 360), 6, 12
NOBODY = {"": ("", "", "", "")}
Box = tuple[int, int, int, int]


def animal(name: str, length: int, rng: np.random.Generator) -> Image.Image:
    (marking, ink), coat = TROOP[name], rng.choice(COATS)
    hide = Image.new("RGBA", (300, 200), coat)
    pen = ImageDraw.Draw(hide)
    if marking == "saddle":
        pen.ellipse((75, 10, 185, 100), ink)
    for column, x in enumerate(range(50, 220, 36)):
        if marking == "stripes":
            pen.line((x + 10, 30, x - 4, 140), ink, 14)
        for y in range(58 + column % 2 * 16, 135, 36) if marking == "spots" else ():
            pen.ellipse((x - 10, y - 10, x + 10, y + 10), ink)
    pen.ellipse((258, 42, 270, 54), "black")
    shape = Image.new("L", hide.size)
    pen = ImageDraw.Draw(shape)
    for oval in ((25, 35, 235, 140), (215, 20, 298, 85), (222, 0, 246, 38)):
        pen.ellipse(oval, 255)
    for x in (58, 90, 172, 202):
        pen.line((x, 110, x + rng.integers(-14, 15), 200), 255, 19)
    pen.line((35, 75, 4, 25), 255, 11)
    hide.putalpha(shape)
    hide = hide.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if rng.random() < 0.5 else hide
    return hide.resize((length, length * 2 // 3), Image.Resampling.LANCZOS)


def scenery(rng: np.random.Generator) -> Image.Image:
    ground = rng.uniform((70, 105, 50), (150, 165, 95)) + rng.normal(0, 16, (5, 8, 1)) + rng.normal(0, 6, (5, 8, 3))
    image = Image.fromarray(ground.clip(0, 255).astype(np.uint8)).resize(SIZE, Image.Resampling.BICUBIC)
    pen = ImageDraw.Draw(image)
    for x, y in rng.random((260, 2)) * SIZE:
        pen.line((x, y, x + rng.normal(0, 3), y - rng.uniform(4, 13)), tuple(rng.integers((40, 80, 25), (90, 135, 70))))
    for (x, y), radius in zip(rng.random((9, 2)) * SIZE, rng.uniform(8, 30, 9), strict=True):
        colour = rng.choice(["#3d6132", "#4a7038", "#8a8a84", "#6d6a60", "#7a5c3c"])
        for dx, dy in rng.normal(0, radius / 3, (4, 2)):
            pen.ellipse((x + dx - radius, y + dy - radius * 0.6, x + dx + radius, y + dy + radius * 0.6), colour)
    return image.filter(ImageFilter.GaussianBlur(0.5))


def shot(rng: np.random.Generator) -> Iterator[tuple[Image.Image, dict[str, Box]]]:
    background, cast = scenery(rng), []
    for name in rng.permutation(list(TROOP))[: rng.choice([0, 1, 1, 2, 2, 3, 4])]:
        sprite = animal(name, int(rng.uniform(70, 150)), rng)
        for start in 25 + rng.random((30, 2)) * (np.subtract(SIZE, sprite.size) - 50):
            if all((np.abs(start - other) > (135, 90)).any() for _, _, other, _ in cast):
                cast.append((str(name), sprite, start, rng.uniform(-2, 2, 2)))
                break
    for step in range(SHOT_FRAMES):
        frame, boxes = background.copy(), {}
        for name, sprite, start, velocity in cast:
            x, y = (start + velocity * step).astype(int).tolist()
            frame.paste(sprite, (x, y), sprite)
            boxes[name] = (x, y, x + sprite.width, y + sprite.height)
        yield frame, boxes


def photograph(folder: Path, names: list[str], each: int, seed: int = 0) -> None:
    """A folder of cropped photos for each name."""
    rng = np.random.default_rng(seed)
    for name in names:
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number in range(each):
            sprite, picture = animal(name, int(rng.uniform(70, 150)), rng), scenery(rng)
            x, y = rng.integers(20, 200, 2).tolist()
            picture.paste(sprite, (x, y), sprite)
            box = np.array([x, y, x + sprite.width, y + sprite.height]) + rng.integers(-5, 6, 4)
            picture.crop(box.tolist()).save(folder / name / f"{number + 1}.jpg", quality=85)


def film(folder: Path, split: str, videos: int, shots: int) -> None:
    rng = np.random.default_rng(list(split.encode()))
    (folder / split).mkdir(parents=True, exist_ok=True)
    tags, true_boxes = (
        [["video", "start", "end", "individual"]],
        [["video", "frame", "individual", "x1", "y1", "x2", "y2"]],
    )
    for video in (f"{split}/day{number + 1}.mp4" for number in range(videos)):
        with av.open(folder / video, "w") as container:
            stream = container.add_stream("libx264", FPS, {"preset": "veryfast"}, width=SIZE[0], height=SIZE[1])
            for first in range(0, shots * SHOT_FRAMES, SHOT_FRAMES):
                for index, (frame, boxes) in enumerate(shot(rng), first):
                    container.mux(stream.encode(av.VideoFrame.from_image(frame)))
                    true_boxes += [[video, index, name, *box] for name, box in (boxes or NOBODY).items()]
                tags += [[video, first / FPS, (first + SHOT_FRAMES) / FPS, name] for name in boxes]
            container.mux(stream.encode())
    for name, rows in ((f"{split}.csv", tags), (f"{split}-boxes.csv", true_boxes)):
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    film(Path(sys.argv[1]), "train", videos=6, shots=15)
    photograph(Path(sys.argv[1], "photos"), list(TROOP), each=12)
    film(Path(sys.argv[1]), "test", videos=2, shots=12)

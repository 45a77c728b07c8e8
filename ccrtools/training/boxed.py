"""The frames of a box table, small and cached, with their boxes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ccrtools import console
from ccrtools.arrays import Floats, spread
from ccrtools.errors import SetupError
from ccrtools.labels.boxes import Boxes, TrueBox
from ccrtools.media.picture import Picture, Size
from ccrtools.networks.mask import blanked
from ccrtools.networks.runtime import Runtime
from ccrtools.records import Record, place_of, size_of
from ccrtools.stages.frame import Frame
from ccrtools.stages.pixels import with_pixels
from ccrtools.stages.read import Reading, first_size
from ccrtools.training.cache import Order, PixelCache
from ccrtools.training.course import Course, course_of
from ccrtools.training.material import Material
from ccrtools.training.recipe import BasicRecipe
from ccrtools.training.split import Split

SOURCES_LOOKED_AT = 60
PHOTO_BLOCKS = 24
NOMINAL_FPS = 25  # only to keep training frames a moment away from validation frames


@dataclass(frozen=True)
class BoxedFrames:
    records: list[Record]
    boxes: list[Floats]
    """In the pixels of the full frame."""
    animals: list[list[str | None]]
    """For each box, its track or else its individual, where the table has them."""
    cache: PixelCache

    def size(self, row: int) -> Floats:
        return np.array(size_of(self.records[row]), float)

    def frames(self, rows: Iterable[int]) -> Iterator[Frame]:
        return (Frame(dict(self.records[row]), Picture.of(self.cache[row])) for row in rows)

    def split(self, material: Material[Boxes], seed: int) -> Split:
        has_box = np.array([len(boxes) > 0 for boxes in self.boxes])
        blocks = PHOTO_BLOCKS if not any(record["frame"] for record in self.records) else None
        split = material.split(self.records, np.column_stack([has_box, ~has_box]), seed, blocks)
        for use in ("training", "validation"):
            if not has_box[getattr(split, use)].any():
                raise SetupError(f"no frame for {use} has a box. Label more frames.")
        console.note(split.summary)
        return split


def survey(material: Material[Boxes]) -> tuple[Floats, Floats]:
    """From some sources: the usual width and height, and box sides as shares of the side of their frame's area."""
    if not (boxed := [boxes for boxes in material.training if any(boxes.frames.values())]):
        raise SetupError(f"{material.name}: has no boxes, so there is nothing to learn. Fill in x1, y1, x2 and y2.")
    sizes, shares = [], []
    for boxes in spread(boxed, SOURCES_LOOKED_AT):
        if size := first_size(str(boxes.path)):
            corners = np.array([true.box for own in boxes.frames.values() for true in own])
            sizes.append(size)
            shares += np.sqrt((corners[:, 2:] - corners[:, :2]).prod(1) / np.prod(size)).tolist()
    if not sizes:
        raise SetupError(f"{boxed[0].path}: cannot be read, and nor can the others. Check the files.")
    return np.median(sizes, axis=0), np.array(shares)


def cache_size(usual: Floats, side: float) -> Size:
    """The usual shape, with the area of a square of that side; never more than the frames have."""
    width, height = np.ceil(usual * min(side / np.sqrt(usual.prod()), 1)).astype(int).tolist()
    return width, height


@contextmanager
def boxed_course(
    material: Material[Boxes],
    models: Path,
    role: str,
    recipe: BasicRecipe,
    reading: Reading,
    runtime: Runtime,
    size: Size,
    most_frames: int,
) -> Iterator[tuple[Course, BoxedFrames, Split]]:
    with course_of(models, role, (material.plan, recipe.plan), recipe.seed, runtime) as course:
        frames = course.team.leader_first(lambda: read_boxed(material.listed, reading, recipe, size, most_frames))
        with closing(frames.cache):
            yield course, frames, frames.split(material, recipe.seed)


def read_boxed(listed: Sequence[Boxes], reading: Reading, recipe: BasicRecipe, size: Size, most: int) -> BoxedFrames:
    """Evenly spread: as many of the listed frames as the cache holds or, unless the recipe gives epochs, `most`."""
    truth = {(str(boxes.path), frame): own for boxes in listed for frame, own in sorted(boxes.frames.items())}
    keys, capacity = list(truth), recipe.cache.capacity(size)
    chosen = spread(keys, capacity if recipe.epochs else min(most, capacity))
    if len(chosen) < len(keys):
        console.note(f"using {len(chosen):,} of the {len(keys):,} listed frames, evenly spread.")

    def fill(cache: PixelCache) -> list[Record]:
        records, wanted = [], ({"source": source, "frame": frame} for source, frame in chosen)
        with console.progress("reading") as advance:
            for row, frame in enumerate(with_pixels(wanted, replace(reading, prepared_size=size))):
                cache[row] = blanked(frame.whole.resized(size), recipe.mask, frame.whole.size)
                records.append(frame.record | {"time": frame.record["frame"] / NOMINAL_FPS})
                advance((row + 1) / len(chosen), row + 1)
        if not records:
            raise SetupError("none of the listed frames could be read, so there is nothing to train on.")
        return records

    sources = dict.fromkeys(source for source, _ in chosen)
    order = Order("frames", sources, (chosen, reading.decoding.decoder, recipe.mask), size, len(chosen))
    cache, records = recipe.cache.filled(order, fill)
    found = [truth[record["source"], record["frame"]] for record in records]
    boxes = [inside(_corners(own), record) for own, record in zip(found, records, strict=True)]
    return BoxedFrames(records, boxes, [[true.track or true.individual for true in own] for own in found], cache)


def _corners(boxes: Sequence[TrueBox]) -> Floats:
    return np.reshape([true.box for true in boxes], (-1, 4))


def inside(boxes: Floats, record: Record) -> Floats:
    size = size_of(record)
    clipped = boxes.clip(0, (*size, *size))
    if ((clipped[:, 2:] - clipped[:, :2]) <= 0).any():
        raise SetupError(
            f"{place_of(record)}: a box lies outside its {size[0]} x {size[1]} pixels. "
            "Were the boxes drawn on a larger or a turned copy?"
        )
    return clipped

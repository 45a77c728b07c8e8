"""The end of every stage's command: records to standard output and, with `--out`, images to a folder."""

from collections.abc import Callable, Iterable
from pathlib import Path

from ccrtools.outputs.folder import OutFolder
from ccrtools.records import Record, write_records
from ccrtools.stages.frame import Frame
from ccrtools.stages.pixels import with_pixels
from ccrtools.stages.read import Reading

SaveImages = Callable[[OutFolder, Frame], None]


def emit(frames: Iterable[Frame], out: Path | None, save_images: SaveImages) -> None:
    write_records(saved(frames, out, save_images))


def saved(frames: Iterable[Frame], out: Path | None, save_images: SaveImages) -> Iterable[Record]:
    return OutFolder(out).written(frames, save_images) if out else (frame.record for frame in frames)


def saved_regions(records: Iterable[Record], reading: Reading, out: Path, save_images: SaveImages) -> Iterable[Record]:
    """For a stage that holds no pixels of its own, so reads them only to save its regions."""
    return saved(with_pixels(records, reading, lambda record: record["regions"]), out, save_images)

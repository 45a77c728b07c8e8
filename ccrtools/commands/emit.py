"""The end of every stage's command: records to standard output and, with `--out`, images to a folder."""

from collections.abc import Callable, Iterable
from pathlib import Path

from ccrtools.outputs.folder import OutFolder
from ccrtools.records import write_records
from ccrtools.stages.frame import Frame


def emit(frames: Iterable[Frame], out: Path | None, save_images: Callable[[OutFolder, Frame], None]) -> None:
    write_records(OutFolder(out).written(frames, save_images) if out else (frame.record for frame in frames))

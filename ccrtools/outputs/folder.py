"""The `--out` folder: lossless images, and a `records.jsonl` that makes it an input again."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ccrtools.files import check_unused, frame_stem, unwritable
from ccrtools.media.picture import Pixels
from ccrtools.media.stills import write_png
from ccrtools.records import FOLDER_RECORDS, UNFINISHED_RECORDS, Record, line_of, with_image_paths
from ccrtools.stages.frame import Frame
from ccrtools.threads import cores, map_ahead


class OutFolder:
    def __init__(self, path: Path) -> None:
        check_unused(path)
        self.path = path

    def save(self, record: Record, pixels: Pixels, subfolder: str = "", part: str = "") -> str:
        """Write an image of a frame, or of a part of it, and return its path."""
        stem = frame_stem(record["source"], record["frame"])
        path = self.path / subfolder / f"{stem}{part and '-'}{part}.png"
        write_png(path, pixels)
        return str(path)

    def written(self, frames: Iterable[Frame], save_images: "Callable[[OutFolder, Frame], None]") -> Iterator[Record]:
        """Each frame's record, once its images are saved. `records.jsonl` appears only when all are."""

        def saved(frame: Frame) -> Record:
            save_images(self, frame)
            return frame.record

        draft, any_written = self.path / UNFINISHED_RECORDS, False
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            file = draft.open("xb")
        except OSError as error:
            raise unwritable(self.path, error) from error
        root = self.path.resolve()
        try:
            with file, ThreadPoolExecutor(cores()) as pool:
                for record in map_ahead(pool, saved, frames, min(cores(), 8)):
                    any_written = True
                    file.write(line_of(with_image_paths(record, lambda image: _relative(image, root))))
                    yield record
            draft.replace(self.path / FOLDER_RECORDS)
        except OSError as error:
            raise unwritable(self.path, error) from error
        finally:
            if not any_written:
                draft.unlink(missing_ok=True)


def _relative(image: str, root: Path) -> str:
    path = Path(image).resolve()
    return Path(os.path.relpath(path, root) if path.anchor == root.anchor else path).as_posix()

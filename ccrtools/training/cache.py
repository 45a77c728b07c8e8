"""Small pictures of one size in a temporary file, which the system removes however the process ends."""

import tempfile
import threading
from pathlib import Path

import numpy as np

from ccrtools.errors import SetupError, cause_of
from ccrtools.media.picture import Pixels, Size


class PixelCache:
    def __init__(self, size: Size, most_bytes: int, folder: Path | None) -> None:
        self.size = size
        self._bytes = size[0] * size[1] * 3
        self.capacity = max(most_bytes // self._bytes, 2)
        self._folder, self._lock = folder or Path(tempfile.gettempdir()), threading.Lock()
        try:
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115 - lives as long as the cache
        except OSError as error:
            raise self._failure(error) from error

    def __setitem__(self, slot: int, pixels: Pixels) -> None:
        try:
            with self._lock:
                self._file.seek(slot * self._bytes)
                self._file.write(pixels.tobytes())
                self._file.flush()
        except OSError as error:
            raise self._failure(error) from error

    def __getitem__(self, slot: int) -> Pixels:
        pixels = np.empty((self.size[1], self.size[0], 3), np.uint8)
        with self._lock:
            self._file.seek(int(slot) * self._bytes)
            self._file.readinto(pixels.data)
        return pixels

    def close(self) -> None:
        self._file.close()

    def _failure(self, error: OSError) -> SetupError:
        return SetupError(
            f"{self._folder}: cannot hold the sample cache ({cause_of(error)}). Use --cache, or a smaller --cache-gb."
        )

"""Video on standard input, as `ffmpeg ... -f nut -` writes it."""

import sys
from io import BufferedReader
from typing import cast

from ccrtools.errors import SetupError

STANDARD_INPUT = "-"
NUT_START = b"nut/"
NUT_INDEX = bytes.fromhex("4e58dd672f23e64e")  # comes last, so only a stream that was finished has it
OTHER_STARTS = (b"\x1a\x45\xdf\xa3", b"YUV4", b"RIFF", b"\0\0\0", b"G@", b"\xff\xd8", b"\x89PNG")
ADVICE = "Name the file, or pipe `ffmpeg -i FILE -an -c:v rawvideo -f nut -`."


def is_video_piped() -> bool:
    """Waits for the first bytes, and leaves them to be read."""
    start = cast(BufferedReader, sys.stdin.buffer).peek(len(NUT_START))
    if start.startswith(OTHER_STARTS):
        raise SetupError(f"standard input is neither records nor a NUT stream. {ADVICE}")
    return start.startswith(NUT_START)


class PipedVideo:
    """A file for the decoder, which notices whether the stream was finished."""

    def __init__(self) -> None:
        self._tail, self._has_index = b"", False

    def read(self, size: int) -> bytes:
        data = sys.stdin.buffer.read(size)
        self._has_index |= NUT_INDEX in self._tail + data[: len(NUT_INDEX)] or NUT_INDEX in data
        self._tail = data[-len(NUT_INDEX) :]
        return data

    def is_cut_off(self) -> bool:
        """Once the decoder has had its last frame."""
        while self.read(1 << 16):
            pass
        return not self._has_index

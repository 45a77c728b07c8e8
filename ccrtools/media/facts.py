"""What labels need to know about a source: its length, rate and size, and when each frame is shown."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ccrtools.errors import InputError
from ccrtools.media.clock import JOINABLE_FORMATS
from ccrtools.media.sources import is_still


@dataclass(frozen=True)
class Facts:
    """None is not known. The size is that of the upright, square-pixel frame."""

    seconds: float | None = None
    rate: float | None = None
    size: tuple[int, int] | None = None
    may_be_joined: bool = False
    """Whether it is of a kind whose clock jumps where files were joined, which its header knows nothing of."""


def facts_of(path: Path) -> Facts:
    """From the header alone, so a damaged or joined video's length may be wrong."""
    if is_still(path):
        return Facts(size=_size_of_still(path))
    from ccrtools.media.decoder import Decoder, Decoding  # slow to import, and most labels need no video opened

    with closing(Decoder(str(path), Decoding())) as decoder:
        stream, geometry = decoder.stream, decoder.geometry
        width, height = round(decoder.codec.width * geometry.pixel_aspect), decoder.codec.height
        seconds = stream.duration * decoder.tick_seconds if stream.duration else decoder.stated_seconds
        rate = float(stream.average_rate or 0) if decoder.format == "mov" else 0
        size = (height, width) if geometry.transposed else (width, height)
        return Facts(
            seconds, rate or 1 / decoder.usual_seconds, size if all(size) else None, decoder.format in JOINABLE_FORMATS
        )


def frame_times(path: Path, frame: int, seconds: float) -> list[float]:
    """The times that records would have, until past that frame and that time, or to the end."""
    from ccrtools.media.decoder import Decoding
    from ccrtools.media.video import Video

    with closing(Video(str(path), Decoding())) as video:
        return video.times_until(frame, seconds)


def _size_of_still(path: Path) -> tuple[int, int]:
    from PIL import Image

    from ccrtools.media.images import open_image, upright_size

    try:
        with open_image(path) as image:
            return upright_size(image)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: cannot be read as an image. Replace the file or leave it out.") from error

"""Whether a video file is shorter than its own container says. Decoders end such a file without a word."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from ccrtools.media.decoder import Decoder

ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
MATROSKA_SEGMENT = bytes.fromhex("18538067")
BLANK_BYTES = 512
TRANSPORT_PACKET_BYTES = (188, 192, 204)


def is_cut_off(path: str, container_format: str) -> bool:
    size = Path(path).stat().st_size
    if container_format == "mpegts":
        return all(size % packet for packet in TRANSPORT_PACKET_BYTES)
    stated = {"mov": _mp4_end, "avi": _avi_end, "matroska": _matroska_end, "asf": _asf_end}.get(container_format)
    with Path(path).open("rb") as file:
        return stated is not None and stated(file) > size


def is_unfilled(path: str, open_decoder: Callable[[], Decoder]) -> bool:
    """An interrupted copy may have its full length, but only zeros where the rest of the video should be."""
    with Path(path).open("rb") as file:
        file.seek(max(Path(path).stat().st_size - BLANK_BYTES, 0))
        if any(file.read()):
            return False
    with closing(open_decoder()) as decoder:
        if decoder.format == "mpegts":
            return True
        stamps = (packet.dts if packet.pts is None else packet.pts for packet in decoder.packets())
        seconds = max((stamp or 0 for stamp in stamps), default=0) * decoder.tick_seconds
        return seconds + max(3 * decoder.usual_seconds, 0.5) < (decoder.stated_seconds or 0)


def _mp4_end(file: BinaryIO) -> int:
    end = position = 0
    while len(head := file.read(16)) >= 8:
        length = int.from_bytes(head[:4])
        if (length := int.from_bytes(head[8:]) if length == 1 else length) < 8:
            break
        position += min(length, 1 << 50)
        end = position if head[4:8] in (b"mdat", b"moov", b"moof") else end  # cameras append junk of their own
        file.seek(min(position, 1 << 43))
    return end


def _avi_end(file: BinaryIO) -> int:
    end = 0
    while (head := file.read(8)).startswith(b"RIFF"):
        if (length := int.from_bytes(head[4:], "little")) == 0xFFFFFFFF:  # written to a pipe: no length stated
            break
        end = file.seek(length, 1)
    return end - 8  # some cameras count the header in the length


def _matroska_end(file: BinaryIO) -> int:
    head = file.read(256)
    start = head.find(MATROSKA_SEGMENT) + 4
    if not 4 <= start < len(head):
        return 0
    width = 9 - head[start].bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(head[start : start + width]) & unknown
    return 0 if length == unknown else start + width + length


def _asf_end(file: BinaryIO) -> int:
    head = file.read(1 << 16)
    start = head.find(ASF_FILE_PROPERTIES)
    return 0 if start < 0 else int.from_bytes(head[start + 40 : start + 48], "little")

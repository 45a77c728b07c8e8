"""`--decoder decord`. Packets are still listed by PyAV, which shows whether decord will get the file right."""

from collections.abc import Callable
from contextlib import closing

import numpy as np

from ccrtools.errors import InputError, SetupError, cause_of
from ccrtools.media.decoder import Decoder
from ccrtools.media.indexed import PacketIndex
from ccrtools.media.picture import Geometry, Picture, matrix_of

LAYOUTS = ("yuv420p", "yuvj420p")
UNTAGGED = 2


class DecordFrames:
    def __init__(self, path: str, decoder: Decoder, index: PacketIndex | None) -> None:
        try:
            import decord  # only now, after torch: the other order can crash CUDA's start-up
        except (ImportError, OSError, RuntimeError) as error:
            raise SetupError(
                f"--decoder decord: {cause_of(error)}. Install the `decord` extra, or leave it out."
            ) from error
        with closing(decoder):
            if index is None:
                raise _refusal(path, "a file of this kind, or one that is not whole")
            if doubt := _doubt_of(decoder, index):
                raise _refusal(path, doubt)
        self._path, self._error = path, decord.DECORDError
        self.times = index.times(decoder.tick_seconds)
        self.usual_seconds = decoder.usual_seconds
        self.stated_seconds: float | None = self.times[-1]
        self.damaged = self.ends_damaged = False
        try:
            self._reader = decord.VideoReader(f"file:{path}", num_threads=1, fault_tol=0)
        except (RuntimeError, self._error) as error:
            raise _refusal(path, f"it ({cause_of(error)[:80]})") from error
        if len(self._reader) != len(self.times):
            raise _refusal(path, "a file whose frames it miscounts")

    def close(self) -> None:
        del self._reader

    def reach(self, frame: int) -> bool:
        return frame < len(self.times)

    def picture(self, frame: int, is_wanted: Callable[[int], bool]) -> Picture:
        try:
            return Picture.of(self._reader[frame].asnumpy())
        except self._error as error:
            raise _refusal(self._path, "a damaged file") from error


def _doubt_of(decoder: Decoder, index: PacketIndex) -> str | None:
    """What the barcode tests show it to get wrong, or do not cover."""
    codec, keys = decoder.codec, np.unique(index.first_packets)
    is_hd_untagged = codec.colorspace == UNTAGGED and matrix_of(UNTAGGED, codec.width, codec.height) != "ITU601"
    doubts = {
        "anything but 8-bit H.264 in MP4, MOV or MKV": codec.name != "h264" or codec.pix_fmt not in LAYOUTS,
        "turned video, or pixels that are not square": decoder.geometry != Geometry(),
        "HD with no colour tags": is_hd_untagged,
        "a file with an edit list": len(index.frame_stamps) != len(index.stamps),
        "open groups of pictures": (np.minimum.reduceat(index.stamps, keys) < index.stamps[keys]).any(),
    }
    return next((doubt for doubt, holds in doubts.items() if holds), None)


def _refusal(path: str, what: str) -> InputError:
    return InputError(f"{path}: decord cannot be trusted with {what}. Use the default, --decoder pyav.")

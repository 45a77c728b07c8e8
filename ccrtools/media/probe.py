"""Whether hardware decoding works, found by trying it."""

import tempfile
from contextlib import closing
from pathlib import Path

import av
import numpy as np

from ccrtools.errors import InputError
from ccrtools.media.decoder import Decoding
from ccrtools.media.video import Video

SIDE = 256


def try_decoder(decoding: Decoding) -> None:
    """InputError, unless one grey frame of H.264 comes back as it went in."""
    with tempfile.TemporaryDirectory() as folder:
        with av.open(path := str(Path(folder, "probe.mp4")), "w") as container:
            stream = container.add_stream("libx264", 25, width=SIDE, height=SIDE)
            grey = av.VideoFrame.from_ndarray(np.full((SIDE, SIDE, 3), 128, np.uint8), "rgb24")
            container.mux([*stream.encode(grey), *stream.encode()])
        with closing(Video(path, decoding)) as video:
            if abs(video.at(0, lambda later: False)[1].full().mean() - 128) > 4:
                raise InputError(f"{decoding.decoder} gives wrong pixels.")

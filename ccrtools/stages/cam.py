"""The `cam` key: a small 8-bit map, inline, with all that `crop` needs to read it."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ccrtools.arrays import Floats
from ccrtools.errors import InputError
from ccrtools.records import Record, place_of

MOST_CELLS = 1 << 20
STEPS_AN_OCTAVE = 32  # of size: 255 is the whole frame, 223 half of it
FAINTEST_LEVEL = 8  # fainter cells of a map of animals are stored as 0, which packs small


@dataclass(frozen=True)
class Cam:
    kind: str
    """The kind of region that it yields: `group` or `animal`."""
    threshold: float
    planes: NDArray[np.uint8]
    """Planes x rows x columns: the map and, for `animal`, the width and height of an animal centred on each cell."""
    dismissed: Sequence[int] = ()
    """The peaks that are no animal, by their place from 0, strongest first."""

    @classmethod
    def of_activation(cls, activation: NDArray[np.float32], threshold: float) -> "Cam":
        """Bain et al. 2019, eq. 2, but over the range: as printed, over the maximum, it is not bounded by 1."""
        scaled = (activation - activation.min()) / max(float(np.ptp(activation)), 1e-12)
        return cls("group", threshold, np.rint(scaled * 255).astype(np.uint8)[None])

    @classmethod
    def of_peaks(cls, heat: NDArray[np.float32], shares: NDArray[np.float32], threshold: float) -> "Cam":
        """`shares` are widths and heights as shares of the frame's."""
        planes = np.concatenate([heat[None] * 255, 255 + STEPS_AN_OCTAVE * np.log2(shares.clip(1e-6))])
        planes = np.rint(planes.clip(0, 255)).astype(np.uint8)
        return cls("animal", threshold, planes * (planes[0] >= FAINTEST_LEVEL))

    @classmethod
    def of_record(cls, record: Record) -> "Cam":
        try:
            cam = record["cam"]
            shape = ({"group": 1, "animal": 3}[cam["kind"]], cam["height"], cam["width"])
            data = zlib.decompressobj().decompress(base64.b64decode(cam["data"]), 3 * MOST_CELLS)
            planes = np.frombuffer(data, np.uint8).reshape(shape)
            dismissed = [int(place) for place in cam.get("dismissed", ())]
            if not planes.size or not 0 <= cam["threshold"] <= 1:
                raise ValueError
        except (KeyError, TypeError, ValueError, zlib.error):
            raise InputError(f"{place_of(record)}: its `cam` is damaged. Run `ccrtools count` again.") from None
        return cls(cam["kind"], cam["threshold"], planes, dismissed)

    @property
    def heat(self) -> NDArray[np.float32]:
        return self.planes[0] / np.float32(255)

    def shares_at(self, row: int, column: int) -> Floats:
        return np.exp2((self.planes[1:, row, column] - 255.0) / STEPS_AN_OCTAVE)

    def as_json(self) -> dict[str, Any]:
        _, height, width = self.planes.shape
        data = base64.b64encode(zlib.compress(self.planes.tobytes())).decode()
        fields = {"kind": self.kind, "threshold": self.threshold, "width": width, "height": height, "data": data}
        return fields | ({"dismissed": list(self.dismissed)} if self.dismissed else {})

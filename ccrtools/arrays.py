"""Names for the arrays that every layer passes about, and thinning them evenly."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Rows = NDArray[np.int64]


def spread[S: Sequence[Any] | NDArray[Any]](items: S, most: int, offset: int = 0) -> S:
    """At most `most` of them, evenly spaced; another `offset` gives others."""
    step = -(-len(items) // most) or 1
    return cast(S, items[offset % step :: step])

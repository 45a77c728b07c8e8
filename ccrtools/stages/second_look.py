"""A second look at the counter's weaker peaks, close up, by the recogniser.

The counter sees small frames and learns few places, so it takes some new scenery for an animal.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ccrtools.networks.ccr import Classifier, Model
from ccrtools.stages.cam import Cam
from ccrtools.stages.crop import regions_in
from ccrtools.stages.frame import Frame
from ccrtools.stages.pooling import Seen
from ccrtools.stages.recognise import looked_at

SUPPORT = 0.4  # the height that a peak gains for each unit by which it is more like someone than like scenery


def is_upheld(seen: Seen, sure_peak: float) -> NDArray[np.bool_]:
    """For each region, whether its peak is high enough, alone or with the recogniser's support."""
    lead = seen.outputs[:, :-1].max(1) - seen.outputs[:, -1]
    return np.array([region["score"] for region in seen.regions]) + SUPPORT * lead.clip(0) >= sure_peak


def looked_over(frames: Sequence[Frame], cams: Sequence[Cam], model: Model, recogniser: Classifier) -> list[Cam]:
    """The maps, with the peaks that were not upheld marked as dismissed."""
    sure_peak, doubtful, sure_counts = model.card.sure_peak, [], []
    for frame, cam in zip(frames, cams, strict=True):
        regions = regions_in(cam, frame.record, cam.threshold)
        sure_counts.append(sum(region["score"] >= sure_peak for region in regions))
        doubtful.append(Frame(frame.record | {"regions": regions[sure_counts[-1] :]}, frame.picture))
    return [
        replace(cam, dismissed=(sure + np.flatnonzero(~is_upheld(seen, sure_peak))).tolist())
        for cam, sure, seen in zip(cams, sure_counts, looked_at(doubtful, model, recogniser), strict=True)
    ]

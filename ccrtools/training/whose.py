"""Working out which region is whom, given only who is in each frame."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch import Tensor, nn
from torch.nn.functional import normalize

from ccrtools.arrays import Floats
from ccrtools.labels.tags import Truth
from ccrtools.networks.assignment import shared_out
from ccrtools.networks.backbones import Backbone
from ccrtools.records import Record
from ccrtools.stages.frame import Frame
from ccrtools.stages.pooling import SMOOTH_SECONDS, Seen, pooled

TAGGED_ABSENCE = 0.02  # the weight of a tagged individual having no region: tags and the counter both slip
RIDGE = 10_000  # in regions: with few, a looser fit just learns each wrong guess by heart
FIRST_SHARPNESSES = (4, 4, 6, 6, 8, 8, 10, 12, 12, 14, 16, 16)


class Features(nn.Module):
    """What a backbone makes of a whole crop, at unit length."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone = backbone

    def forward(self, pixels: Tensor) -> Tensor:
        return normalize(self.backbone(pixels)[-1].float().mean((2, 3)))


def as_seen(records: Sequence[Record], outputs: Floats) -> Iterator[Seen]:
    """As the recogniser would pass the records on, given a row of outputs for each region in turn."""
    start = 0
    for record in records:
        regions = [dict(region) for region in record["regions"]]
        yield Seen(Frame(record | {"regions": regions}), regions, outputs[start : start + len(regions)])
        start += len(regions)


def targets_from(logits: Floats, records: Sequence[Record], truth: Truth) -> Floats:
    """Regions x (names, nobody): each frame's tags shared out among its regions, with tracks lending their evidence.

    A region that may be an untagged individual teaches nothing but its share in the tagged ones, so rows can sum to
    under 1. A tagged stranger is taught as equally like everyone, so that a second look does not take it for scenery.
    """
    logits = np.concatenate([seen.outputs for seen in pooled(as_seen(records, logits), SMOOTH_SECONDS)])
    lengths = np.array([len(record["regions"]) for record in records])
    starts, targets = lengths.cumsum() - lengths, np.zeros_like(logits)
    peaks = np.array([region["score"] for record in records for region in record["regions"]]).clip(0.05, 0.95)
    odds = np.exp((logits[:, :-1] - logits[:, -1:]).clip(-12, 12)) * (peaks / (1 - peaks))[:, None]
    is_complete, has_stranger = np.asarray(truth.taught.all(1)), truth.strangers > 0
    for length in np.unique(lengths[lengths > 0]):  # frames with equally many regions go through together
        frames = np.flatnonzero(lengths == length)
        slots, present = starts[frames, None] + np.arange(length), truth.present[frames, None]
        shares = shared_out(odds[slots] * present, np.where(present, TAGGED_ABSENCE, 1))
        rest = (1 - shares.sum(-1)) * is_complete[frames, None]
        is_stranger = has_stranger[frames, None] & (np.arange(length) < truth.count[frames, None])
        targets[slots] = np.dstack([shares, rest * ~is_stranger]) + (rest * is_stranger / logits.shape[1])[..., None]
    return targets


def first_targets(features: Floats, records: Sequence[Record], truth: Truth) -> Floats:
    """Targets by turns of ridge regression on fixed features and sharing out.

    It hardens slowly, so that the few frames in which two companions are apart settle which is which.
    """
    solver = np.linalg.solve(
        features.T @ features + RIDGE * features.var(0).mean() * np.eye(features.shape[1]), features.T
    )
    targets = targets_from(np.zeros((len(features), truth.present.shape[1] + 1)), records, truth)
    for sharpness in FIRST_SHARPNESSES:
        targets = targets_from(features @ (solver @ targets) * sharpness, records, truth)
    return targets

"""A first guess at where the animals are, from counts alone and a backbone that has not been trained on them."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, interpolate, max_pool2d, normalize, pad

from ccrtools.arrays import Rows
from ccrtools.networks.ccr import PeakCounter
from ccrtools.stages.cam import Cam
from ccrtools.training.job import Job

ROUNDS = 3
SHRINKAGE, WEIGHT_PENALTY = 0.1, 0.02
EMPTIEST_SHARE = 0.1
BACKGROUND_SHARE, HARDEST_OF_EMPTY = 0.1, 10


class _CoarseFeatures(nn.Module):
    def __init__(self, counter: PeakCounter) -> None:
        super().__init__()
        self.backbone = counter.backbone

    def forward(self, pixels: Tensor) -> Tensor:
        return normalize(self.backbone(pixels)[-1].float())


def first_maps(job: Job, counter: PeakCounter, rows: Rows) -> list[Cam]:
    """Start from what grows commoner as the count rises and is unlike the emptiest frames; then learn from its peaks.

    Training the whole counter on counts instead lets its peaks drift to the animals' edges.
    """
    found = job.outputs(_CoarseFeatures(counter), job.samples.pixels, rows)
    frames, channels, height, width = found.shape
    cells = torch.from_numpy(found).flatten(2).transpose(1, 2).contiguous()
    cells -= cells.mean((0, 1))
    counts = torch.from_numpy(job.samples.truth.count[rows]).float()[:, None]
    rising = cells @ (_precision(cells) @ (cells.mean(1) * (counts - counts.mean())).mean(0))
    scenery = cells[counts[:, 0] <= counts.quantile(EMPTIEST_SHARE)]
    oddness = _distances(cells, scenery)
    logits = rising / rising.std() + oddness / oddness.std()
    for _ in range(ROUNDS):
        maps = logits.view(frames, 1, height, width)
        peaks = torch.where(maps == max_pool2d(maps, 3, 1, 1), maps, -torch.inf).flatten(1)
        rank = peaks.argsort(dim=1, descending=True).argsort(dim=1)
        is_animal = rank < counts
        is_clear = max_pool2d(is_animal.float().view_as(maps), 5, 1, 2).flatten(1) == 0
        is_drawn = torch.rand(rank.shape) < BACKGROUND_SHARE
        is_background = is_clear & (is_drawn | ((counts == 0) & (rank < HARDEST_OF_EMPTY)))
        weights, bias = _logistic(cells[is_animal] * channels**0.5, cells[is_background] * channels**0.5)
        logits = cells @ weights * channels**0.5 + bias
    # A coarse cell is centred on its own top left corner, which is where every second fine cell begins.
    fine = interpolate(logits.view_as(maps), (2 * height - 1, 2 * width - 1), mode="bilinear", align_corners=True)
    heats = (pad(fine, (0, 1, 0, 1), "replicate")[:, 0] / 2).sigmoid().numpy()
    shares = (counter.head.bias.detach()[1:].exp().cpu().numpy() / job.samples.cache.size).astype(np.float32)  # type: ignore[union-attr]
    return [Cam.of_peaks(heat, np.broadcast_to(shares[:, None, None], (2, *heat.shape)), 0) for heat in heats]


def _precision(cells: Tensor) -> Tensor:
    covariance = torch.cov(cells.flatten(0, 1).T)
    return torch.linalg.inv(covariance + torch.eye(len(covariance)) * SHRINKAGE * covariance.diag().mean())


def _distances(cells: Tensor, usual: Tensor) -> Tensor:
    """Mahalanobis distances from the usual cells, a frame at a time to spare memory."""
    mean, precision = usual.mean((0, 1)), _precision(usual)
    offsets = (frame - mean for frame in cells)
    return torch.stack([((frame @ precision) * frame).sum(1).sqrt() for frame in offsets])


def _logistic(positives: Tensor, negatives: Tensor) -> tuple[Tensor, Tensor]:
    cases = torch.cat([positives, negatives])
    truth = (torch.arange(len(cases)) < len(positives)).float()
    weights, bias = torch.zeros(cases.shape[1], requires_grad=True), torch.zeros(1, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights, bias], max_iter=40, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        value = (
            binary_cross_entropy_with_logits(cases @ weights + bias, truth) + WEIGHT_PENALTY * weights.square().sum()
        )
        value.backward()
        return value

    optimiser.step(loss)
    return weights.detach(), bias.detach()

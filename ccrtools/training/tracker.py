"""`train tracker`: from a box table and its pictures to the Siamese tracker's model file."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss
from torchvision.ops import box_convert, box_iou

from ccrtools import console
from ccrtools.arrays import Rows, spread
from ccrtools.errors import SetupError
from ccrtools.labels.boxes import Boxes
from ccrtools.networks.backbones import RESNET18, has_pyramid, pretrained
from ccrtools.networks.cards import TrackerCard
from ccrtools.networks.model_file import write_model
from ccrtools.networks.runtime import Runtime
from ccrtools.networks.siamese import STRIDE, TEMPLATE_SIDE, Siamese
from ccrtools.stages.overlap import overlaps
from ccrtools.stages.read import Reading
from ccrtools.stages.siamese import Searcher
from ccrtools.training.boxed import BoxedFrames, boxed_course, cache_size, survey
from ccrtools.training.loop import Schedule, fit
from ccrtools.training.material import Material, how_made
from ccrtools.training.recipe import BasicRecipe
from ccrtools.training.tracker_pairs import pair_lesson, partners_in

PAIRS, BATCH, MOST_FRAMES = 24_000, 16, 3000
RATE, HEAD_RATE = 2e-4, 3e-3
RIGHT_OVERLAP, WRONG_OVERLAP = 0.6, 0.3
BOX_WEIGHT = 3.0
LEAST_CACHED_SIDE, MOST_CACHED_SIDE = 320, 800
MOST_VALIDATION_BOXES = 300


def train_tracker(
    material: Material[Boxes], folder: Path, recipe: BasicRecipe, reading: Reading, runtime: Runtime
) -> TrackerCard:
    torch.manual_seed(recipe.seed)
    usual, shares = survey(material)
    source = pretrained(recipe.backbone or RESNET18)
    if not has_pyramid(source.name, (STRIDE,)):
        raise SetupError(f"--backbone {source.name} gives no fine map. Try a convolutional one: {RESNET18}.")
    network = Siamese(source.name)
    network.backbone.load(source)
    network.backbone.freeze_early_layers()

    side = np.clip(TEMPLATE_SIDE / 2 / np.quantile(shares, 0.1), LEAST_CACHED_SIDE, MOST_CACHED_SIDE)
    size = cache_size(usual, side)
    begun = boxed_course(material, folder, "tracker", recipe, reading, runtime, size, MOST_FRAMES)
    with begun as (course, frames, split):
        pairs = recipe.epochs * sum(len(frames.boxes[row]) for row in split.training) if recipe.epochs else PAIRS
        schedule = Schedule("tracker", -(-pairs // BATCH), RATE, HEAD_RATE)
        fit(_WithLoss(network), pair_lesson(frames, split.training, BATCH), None, schedule, course)
        course.team.dismiss_followers()

        found = _found_again(Searcher.of(network, runtime), frames, split.validation)
        console.note(f"on validation, it finds {found:.1%} of animals again after a jump of half their size")
        made = how_made(recipe.seed, split) | {"found_again": found}
        card = TrackerCard(source.name, used_for=material.uses(frames.records, split), training=made)
        return write_model(folder, card, network.state_dict())


class _WithLoss(nn.Module):
    def __init__(self, network: Siamese) -> None:
        super().__init__()
        self.network = network

    def forward(self, search: Tensor, templates: Tensor, boxes: Tensor) -> Tensor:
        outputs = self.network(search, templates.permute(0, 3, 1, 2).float())
        overlap = box_iou(*(box_convert(own, "cxcywh", "xyxy") for own in (boxes, self.network.anchors)))
        is_right = (overlap >= overlap.amax(1, keepdim=True).clamp(max=RIGHT_OVERLAP)) & (overlap > 0)
        is_wrong = (overlap < WRONG_OVERLAP) & ~is_right
        losses = binary_cross_entropy_with_logits(outputs[..., 0], is_right.float(), reduction="none")
        rights = is_right.sum().clamp(min=1)
        hardest = losses[is_wrong].topk(3 * int(rights)).values
        wanted = self.network.offsets_to(boxes)[is_right]
        misses = smooth_l1_loss(outputs[..., 1:][is_right], wanted, reduction="sum", beta=0.05)
        return (losses[is_right].sum() + hardest.sum() + BOX_WEIGHT * misses) / rights


def _found_again(searcher: Searcher, frames: BoxedFrames, rows: Rows) -> float:
    """By the track stage's own search, begun away from the animal: the share of boxes that end on it."""
    partners, rng, hits = partners_in(frames, rows), np.random.default_rng(0), []
    for row, number in spread(list(partners), MOST_VALIDATION_BOXES):
        later_row, later_number = partners[row, number][-1]
        (first, later), true = frames.frames([row, later_row]), frames.boxes[later_row][later_number]
        angle, reach = rng.uniform(0, 2 * np.pi), np.sqrt((true[2:] - true[:2]).prod()) / 2
        start = true + reach * np.tile((np.cos(angle), np.sin(angle)), 2)
        ((x, y, _),) = searcher.moves(
            later, [start.tolist()], searcher.kernels(first, [frames.boxes[row][number].tolist()])
        )
        hits.append(overlaps((start + (x, y, x, y))[None], true[None]).item() >= 0.5)
    return float(np.mean(hits))

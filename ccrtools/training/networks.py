"""Which networks a recipe asks for, and the weights that they start from."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import torch

from ccrtools.arrays import spread
from ccrtools.labels.tags import Tags
from ccrtools.networks.backbones import RESNET18, has_pyramid, input_side, pretrained
from ccrtools.networks.cards import Card, Network
from ccrtools.networks.ccr import PEAK_STRIDES, Classifier, Model, PeakCounter, build
from ccrtools.stages.read import first_size
from ccrtools.training.recipe import Recipe

COUNTER_PIXELS = 512 * 288
SOURCES_LOOKED_AT = 9
_pretrained = cache(pretrained)


def planned_card(recipe: Recipe, names: list[str], listed: Sequence[Tags], earlier: Model | None) -> Card:
    preset = recipe.values
    outputs = len(names) + (preset.recogniser == "cosine")  # the extra output is for whatever has no name
    if earlier is not None and recipe.keeps_recogniser:
        return replace(earlier.card, names=names, recogniser=replace(earlier.card.recogniser, outputs=outputs))
    backbone = _pretrained(recipe.backbone or preset.backbone).name
    side = input_side(backbone, preset.side)
    recogniser = Network(backbone, preset.recogniser, side, side, outputs)
    if earlier is not None:
        return replace(earlier.card, names=names, recogniser=recogniser)
    counter = None
    if preset.counter == "classes":
        counter = Network(backbone, "classes", side, side, recipe.most_count + 1)
    elif preset.counter == "peaks":
        size = _counter_size(listed, recipe.count_width)
        counter = Network(backbone if has_pyramid(backbone, PEAK_STRIDES) else RESNET18, "peaks", *size, 3)
    return Card(recipe.preset, names, counter, recogniser)


def first_networks(
    card: Card, recipe: Recipe, earlier: Model | None
) -> tuple[Classifier | PeakCounter | None, Classifier]:
    recogniser = Classifier(card.recogniser)
    if earlier is not None and recipe.keeps_recogniser:
        _inherit(recogniser, card.names, earlier)
    else:
        recogniser.backbone.load(_pretrained(recipe.backbone or recipe.values.backbone))
    if card.counter is None or earlier is not None:
        return earlier.network("counter") if earlier and card.counter else None, recogniser
    counter, is_same = build(card.counter), card.counter.backbone == card.recogniser.backbone
    counter.backbone.load(_pretrained((is_same and recipe.backbone) or card.counter.backbone))
    return counter, recogniser


@torch.no_grad()
def _inherit(recogniser: Classifier, names: list[str], earlier: Model) -> None:
    old = earlier.network("recogniser")
    recogniser.backbone.load_state_dict(old.backbone.state_dict())
    places = [names.index(name) for name in earlier.card.names] + [len(names)] * recogniser.is_cosine
    for new_weights, old_weights in zip(recogniser.head.parameters(), old.head.parameters(), strict=True):
        new_weights[places] = old_weights


def _counter_size(listed: Sequence[Tags], width: int | None) -> tuple[int, int]:
    """The shape of the footage, so that animals are not squashed."""
    sizes = filter(None, (first_size(str(tags.path)) for tags in spread(listed, SOURCES_LOOKED_AT)))
    full = np.median(list(sizes) or [(1920, 1080)], axis=0)
    scaled = full * (width / full[0] if width else min((COUNTER_PIXELS / full.prod()) ** 0.5, 1))
    columns, rows = np.maximum(np.rint(scaled / 16), 4).astype(int).tolist()
    return columns * 16, rows * 16

"""Explain: which pixels of a region speak for a name (Bain et al. 2019, section 8)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from ccrtools import console
from ccrtools.errors import SetupError
from ccrtools.networks.backbones import Backbone
from ccrtools.networks.cards import Card
from ccrtools.networks.ccr import Classifier, Model
from ccrtools.networks.excitation import excitation, layer_of
from ccrtools.records import Record, Region, names_of
from ccrtools.stages.frame import Attention, Frame, frame_batches
from ccrtools.stages.localise import checked_names
from ccrtools.stages.recognise import recogniser_inputs, views_of


@dataclass(frozen=True)
class Question:
    name: str | None = None
    layer: str | None = None
    contrastive: bool = False


def explain_frames(frames: Iterable[Frame], model: Model, question: Question) -> Iterator[Frame]:
    """Fills in each frame's `attention`."""
    network, card = model.recogniser, model.card
    method = method_for(network.backbone, card.names, question)

    def explain(batch: list[Frame]) -> list[Frame]:
        cases = [
            (frame, region, view, name)
            for frame in batch
            for region, view in views_of(frame, card)
            for name in _names_to_explain(frame.record, region, card, question)
        ]
        for start in range(0, len(cases), model.runtime.batch):
            some = cases[start : start + model.runtime.batch]
            pixels = recogniser_inputs([case[:3] for case in some], model)
            given = [name for *_, name in some]
            likeliest = network(pixels)[:, : len(card.names)].argmax(1).tolist() if None in given else []
            outputs = [likeliest[i] if name is None else card.names.index(name) for i, name in enumerate(given)]
            maps = _maps(network, pixels, torch.tensor(outputs, device=pixels.device), question).cpu().numpy()
            for (frame, region, view, _), output, heat in zip(some, outputs, maps, strict=True):
                frame.attention.append(Attention(card.names[output], region["box"], method, view, heat))
        return batch

    for batch in map(torch.no_grad()(explain), frame_batches(frames, model.runtime.batch)):  # hooks are not thread-safe
        yield from batch


def method_for(backbone: Backbone, names: list[str], question: Question) -> str:
    if question.name is not None and question.name not in names:
        raise SetupError(f"--name {question.name}: the model knows only {console.some(names, 30)}.")
    if not backbone.is_transformer:
        if question.layer:
            layer_of(backbone, question.layer)
        return "contrastive excitation backprop" if question.contrastive else "excitation backprop"
    if question.layer:
        raise SetupError("--layer needs a convolutional recogniser, and this one is a transformer. Leave it out.")
    console.warn("the recogniser is a transformer, so these are class activation maps: each patch's part in the score.")
    return "contrastive class activation map" if question.contrastive else "class activation map"


def _names_to_explain(record: Record, region: Region, card: Card, question: Question) -> list[str | None]:
    """None stands for the likeliest name, for a region that has not been through `recognise`."""
    if question.name is not None or "names" not in record:
        return [question.name]
    return [name for name in names_of(region, record) if name in checked_names(record, card)]


def _maps(network: Classifier, pixels: Tensor, outputs: Tensor, question: Question) -> Tensor:
    if not network.backbone.is_transformer:
        return excitation(network, pixels, network.class_weights[outputs], question.layer, question.contrastive)
    maps = network.with_maps(pixels)[1]
    own = maps[torch.arange(len(maps), device=maps.device), outputs]
    return (own - maps.mean(1) if question.contrastive else own).clamp(min=0)

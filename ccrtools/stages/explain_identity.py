"""Explain, for a gallery or an identity model: which pixels of a face or a body speak for a name."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor

from ccrtools.networks.embedder import Embedder
from ccrtools.networks.excitation import excitation
from ccrtools.networks.gallery import LIGHTS, Describer
from ccrtools.stages.describe import DESCRIPTION, Description, regions_described
from ccrtools.stages.explain import Question, method_for
from ccrtools.stages.frame import Attention, Frame
from ccrtools.stages.identify import Judge
from ccrtools.stages.pieces import Animal


def explain_identities(
    frames: Iterable[Frame], judge: Judge, describer: Describer, question: Question
) -> Iterator[Frame]:
    """Fills in each frame's `attention`: for the name asked for, else a region's own, else its likeliest."""
    network = describer.network
    method = method_for(network.backbone, judge.names, question)
    for frame in frames:
        for region in regions_described(frame.record, judge.gallery.card.kind):
            name, view = question.name or region.get("name"), frame.view(region)
            if name is None and "name" not in region:
                with torch.no_grad():
                    (embedding,), (light,) = describer.described([view])
                verdict = judge.verdict(
                    Animal([(0, {DESCRIPTION: Description(embedding, light)})]), frame.record["source"]
                )
                name = verdict and judge.names[verdict.scores.argmax()]
            if name not in judge.names:
                continue
            pixels, is_grey = describer.pixels_of([view])
            weights = torch.from_numpy(_weights_for(name, LIGHTS[int(is_grey)], judge)).to(pixels.device)[None]
            if isinstance(network, Embedder) and network.backbone.is_transformer:
                heat = _patch_parts(network, pixels, weights)
            else:
                heat = excitation(network, pixels, weights, question.layer, question.contrastive)
            frame.attention.append(Attention(name, region["box"], method, view, heat[0].cpu().numpy()))
        yield frame


def _weights_for(name: str, light: str, judge: Judge) -> np.ndarray:
    gallery = judge.gallery
    if gallery.card.uses_softmax:
        return gallery.weights["head.weight"][gallery.card.taught.index(name)].numpy()
    return judge.matcher(light).weights_for(name).astype(np.float32)


def _patch_parts(network: Embedder, pixels: Tensor, weights: Tensor) -> Tensor:
    """Each patch's part in the likeness, above the average patch's. The class tokens' part has no place."""
    with torch.no_grad():
        tokens = network.tokens_of(network.backbone.normalised(pixels))
    with torch.enable_grad():
        patches = [own.requires_grad_() for own, _ in tokens]
        slopes = torch.autograd.grad((network.summary_of(tokens) * weights).sum(), patches)
    parts = torch.stack(
        [(slope * (own - own.mean((1, 2), keepdim=True))).sum(3) for slope, own in zip(slopes, patches, strict=True)]
    )
    heat = parts.detach().sum(0)
    return (heat - heat.mean()).clamp(min=0)

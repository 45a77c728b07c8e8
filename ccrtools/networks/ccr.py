"""The networks of Count, Crop and Recognise."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, linear, normalize

from ccrtools.networks.backbones import Backbone
from ccrtools.networks.cards import Card, Network
from ccrtools.networks.model_file import read_card, read_weights
from ccrtools.networks.restoring import restored
from ccrtools.networks.runtime import Runtime

PEAK_STRIDES = (8, 16)
PEAK_CHANNELS = 64


class Classifier(nn.Module):
    """A backbone, average pooling and a linear layer. A cosine head scales features and weights to unit length."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.backbone = Backbone(network.backbone)
        self.is_cosine = network.head == "cosine"
        self.head = nn.Linear(self.backbone.channels[0], network.outputs, bias=not self.is_cosine)

    @property
    def class_weights(self) -> Tensor:
        return normalize(self.head.weight) if self.is_cosine else self.head.weight

    def forward(self, pixels: Tensor) -> Tensor:
        return self.outputs_of(self.pooled_of(self.backbone.normalised(pixels)))

    def pooled_of(self, inputs: Tensor) -> Tensor:
        return self.backbone.maps_of(inputs)[0].float().mean((2, 3))

    def outputs_of(self, pooled: Tensor) -> Tensor:
        with torch.autocast(pooled.device.type, enabled=False):
            return linear(normalize(pooled) if self.is_cosine else pooled, self.class_weights, self.head.bias)

    def with_maps(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """The outputs, and each one's class activation map (Bain et al. 2019, eq. 1)."""
        features = self.backbone(pixels)[0].float()
        return self.outputs_of(features.mean((2, 3))), torch.einsum("nk,bkij->bnij", self.class_weights, features)


class PeakCounter(nn.Module):
    """For each 8 x 8 cell: the logit that an animal is centred there, and the logs of its width and height."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.backbone = Backbone(network.backbone, PEAK_STRIDES)
        self.fine, self.coarse = (nn.Conv2d(channels, PEAK_CHANNELS, 1) for channels in self.backbone.channels)
        self.merge = nn.Sequential(
            nn.BatchNorm2d(PEAK_CHANNELS),
            nn.ReLU(),
            nn.Conv2d(PEAK_CHANNELS, PEAK_CHANNELS, 3, padding=1, bias=False),
            nn.BatchNorm2d(PEAK_CHANNELS),
            nn.ReLU(),
        )
        self.head = nn.Conv2d(PEAK_CHANNELS, 3, 1)
        nn.init.zeros_(self.head.weight)
        usual_side = math.log(math.sqrt(network.width * network.height) / 10)
        self.head.bias = nn.Parameter(torch.tensor([-4.0, usual_side, usual_side]))

    def forward(self, pixels: Tensor) -> Tensor:
        fine, coarse = (features.float() for features in self.backbone(pixels))
        merged = self.merge(self.fine(fine) + interpolate(self.coarse(coarse), fine.shape[2:], mode="bilinear"))
        with torch.autocast(pixels.device.type, enabled=False):
            return self.head(merged.float())


def build(network: Network) -> Classifier | PeakCounter:
    return PeakCounter(network) if network.head == "peaks" else Classifier(network)


@dataclass
class Model:
    """A card with its weights. A network is built, and made ready to run, when first used."""

    card: Card
    weights: dict[str, Tensor]
    runtime: Runtime

    @classmethod
    def load(cls, folder: Path, runtime: Runtime) -> "Model":
        return cls(read_card(folder), read_weights(folder), runtime)

    def network(self, role: str) -> Classifier | PeakCounter:
        own = {key.removeprefix(f"{role}."): w for key, w in self.weights.items() if key.startswith(f"{role}.")}
        return restored(lambda: build(getattr(self.card, role)), own)

    @cached_property
    def counter(self) -> Classifier | PeakCounter:
        assert self.card.counter is not None
        network = self.network("counter")
        if isinstance(network, PeakCounter):
            return self.runtime.ready(network)
        return self.runtime.ready(network, self.card.counter.size)

    @cached_property
    def recogniser(self) -> Classifier:
        network = self.network("recogniser")
        assert isinstance(network, Classifier)
        return self.runtime.ready(network, self.card.recogniser.size)


def weights_of(**networks: nn.Module | None) -> dict[str, Tensor]:
    """One flat dictionary for the networks, by role."""
    return nn.ModuleDict({role: network for role, network in networks.items() if network}).state_dict()

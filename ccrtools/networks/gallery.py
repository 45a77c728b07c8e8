"""A gallery: reference photos as embeddings and thumbnails, with the network that embedded them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ccrtools.media.picture import GREY_WEIGHTS, Pixels, View
from ccrtools.media.stills import from_jpeg
from ccrtools.networks.cards import IdentityCard, Photo
from ccrtools.networks.embedder import Embedder
from ccrtools.networks.matcher import Embeddings, Matcher
from ccrtools.networks.model_file import read_weights, write_model
from ccrtools.networks.restoring import restored
from ccrtools.networks.runtime import Runtime
from ccrtools.networks.tri_attention import TriAttention

LIGHTS = ("colour", "grey")
GREY_LEVELS = 1.0  # of colour, beyond a tint
Network = Embedder | TriAttention


def build(card: IdentityCard) -> Network:
    if card.arch == "tri-attention":
        return TriAttention(card.backbone, len(card.taught), card.channels)
    return Embedder(card.backbone, len(card.taught))


@dataclass(frozen=True)
class Describer:
    """A network that is ready to run."""

    network: Network
    side: int
    runtime: Runtime

    @classmethod
    def of(cls, network: Network, side: int, runtime: Runtime) -> "Describer":
        return cls(runtime.ready(network, (side, side)), side, runtime)

    def pixels_of(self, views: Sequence[View]) -> tuple[Tensor, Tensor]:
        """The network's input, and which of the pictures are grey. Those lose any tint, as infrared ones have."""
        pixels = self.runtime.inputs(views, (self.side, self.side))
        samples = pixels[:, :, ::4, ::4].flatten(2)
        shade = samples.mean(1, keepdim=True)
        shade, hues = shade - shade.mean(2, keepdim=True), samples - shade
        hues = hues - hues.mean(2, keepdim=True)
        tint = shade * (hues * shade).sum(2, keepdim=True) / (shade.square().sum(2, keepdim=True) + 1)
        is_grey = (hues - tint).square().mean((1, 2)).sqrt() < GREY_LEVELS
        return torch.where(is_grey[:, None, None, None], greyed(pixels), pixels), is_grey

    def described(self, views: Sequence[View]) -> tuple[Embeddings, list[str]]:
        """Embeddings, and the light that each was taken in."""
        pixels, is_grey = self.pixels_of(views)
        return self._embedded(pixels), [LIGHTS[grey] for grey in is_grey.tolist()]

    def in_both_lights(self, views: Sequence[View]) -> Embeddings:
        """Photos x lights x width, for reference: a picture taken at night is compared with grey ones."""
        pixels, _ = self.pixels_of(views)
        return np.stack([self._embedded(pixels), self._embedded(greyed(pixels))], 1)

    def _embedded(self, pixels: Tensor) -> Embeddings:
        return self.network(pixels).half().cpu().numpy()


def greyed(pixels: Tensor) -> Tensor:
    return (pixels * pixels.new_tensor(GREY_WEIGHTS).view(3, 1, 1)).sum(1, keepdim=True).expand_as(pixels)


@dataclass(frozen=True)
class Gallery:
    card: IdentityCard
    weights: dict[str, Tensor]
    embeddings: Embeddings
    thumbnails: list[bytes]
    trials: dict[str, NDArray[np.float32]] = field(default_factory=dict)
    """By light: those of a trained network, on individuals that it had not yet seen."""

    @classmethod
    def load(cls, folder: Path, card: IdentityCard) -> "Gallery":
        stored = read_weights(folder, card.role)
        weights = {key.removeprefix("network."): w for key, w in stored.items() if key.startswith("network.")}
        pieces = np.split(stored["thumbnails"].numpy(), stored["thumbnail_ends"].numpy()[:-1])
        trials = {light: stored[f"trials.{light}"].numpy() for light in LIGHTS if f"trials.{light}" in stored}
        return cls(card, weights, stored["embeddings"].numpy(), [piece.tobytes() for piece in pieces], trials)

    def save(self, folder: Path) -> IdentityCard:
        arrays = {f"trials.{light}": trials for light, trials in self.trials.items()} | {
            "embeddings": self.embeddings,
            "thumbnails": np.frombuffer(b"".join(self.thumbnails), np.uint8),
            "thumbnail_ends": np.cumsum([len(thumbnail) for thumbnail in self.thumbnails]),
        }
        stored = {key: torch.tensor(array) for key, array in arrays.items()}
        return write_model(folder, self.card, stored | {f"network.{key}": w for key, w in self.weights.items()})

    def describer(self, runtime: Runtime) -> Describer:
        return Describer.of(restored(lambda: build(self.card), self.weights), self.card.side, runtime)

    def in_light(self, light: str) -> Embeddings:
        return self.embeddings[:, LIGHTS.index(light)]

    def matcher(self, light: str) -> Matcher:
        return Matcher(self.in_light(light), [photo.name for photo in self.card.photos])

    def logits(self, embeddings: Embeddings) -> Embeddings:
        """The network's own, for `card.taught`."""
        weights, biases = (self.weights[f"head.{part}"].cpu().numpy() for part in ("weight", "bias"))
        return embeddings.astype(np.float32) @ weights.T + biases

    def thumbnail(self, place: int) -> Pixels:
        return from_jpeg(self.thumbnails[place])

    def with_more(self, photos: Sequence[Photo], embeddings: Embeddings, thumbnails: Sequence[bytes]) -> "Gallery":
        return replace(
            self,
            card=replace(self.card, photos=[*self.card.photos, *photos]),
            embeddings=np.concatenate([self.embeddings, embeddings]) if self.thumbnails else embeddings,
            thumbnails=[*self.thumbnails, *thumbnails],
        )

    def with_only(self, places: Sequence[int]) -> "Gallery":
        card = replace(self.card, photos=[self.card.photos[place] for place in places])
        thumbnails = [self.thumbnails[place] for place in places]
        return replace(self, card=card, embeddings=self.embeddings[list(places)], thumbnails=thumbnails)

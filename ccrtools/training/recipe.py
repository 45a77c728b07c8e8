"""What a training run is asked for. The presets of `train ccr` are values for the same code."""

from dataclasses import dataclass, field
from pathlib import Path

from ccrtools.files import fingerprint
from ccrtools.networks.mask import Mask
from ccrtools.training.cache import CacheFolder


@dataclass(frozen=True)
class Preset:
    counter: str | None
    """The heads, as in the model file."""
    recogniser: str
    side: int
    """Of the recogniser's input."""
    epochs: int
    mirrors: bool
    backbone: str = "resnet18.tv_in1k"


PRESETS = {
    "best": Preset(counter="peaks", recogniser="cosine", side=128, epochs=3, mirrors=False),
    "paper": Preset(counter="classes", recogniser="classes", side=224, epochs=8, mirrors=True),
    "baseline": Preset(counter=None, recogniser="classes", side=224, epochs=8, mirrors=True),
}


@dataclass(frozen=True, kw_only=True)
class BasicRecipe:
    backbone: str | None = None
    epochs: int | None = None
    seed: int = 0
    mask: Mask = field(default_factory=list)
    cache: CacheFolder = field(repr=False)
    """Not a part of the recipe's `repr`, which tells one training from another: only its cap shapes the model."""

    @property
    def plan(self) -> object:
        return (
            self,
            self.cache.most_bytes,
            self.backbone and Path(self.backbone).is_file() and fingerprint(self.backbone),
        )


@dataclass(frozen=True)
class DetectorRecipe(BasicRecipe):
    kind: str
    arch: str
    preset: str
    side: int | None


@dataclass(frozen=True)
class IdentityRecipe(BasicRecipe):
    kind: str
    arch: str | None
    channels: list[str]
    side: int | None
    symmetric: bool


@dataclass(frozen=True)
class Recipe(BasicRecipe):
    preset: str = "best"
    frozen: bool = False
    symmetric: bool = False
    count_width: int | None = None
    most_count: int = 3
    earlier: Path | None = None

    @property
    def values(self) -> Preset:
        return PRESETS[self.preset]

    @property
    def mirrors(self) -> bool:
        return self.symmetric or self.values.mirrors

    @property
    def keeps_recogniser(self) -> bool:
        """Whether the earlier recogniser is trained further. Given a backbone, a new one is made instead."""
        return self.earlier is not None and self.backbone is None

    @property
    def trains_counter(self) -> bool:
        return self.earlier is None or self.backbone is None

    @property
    def passes(self) -> int:
        return self.epochs or self.values.epochs

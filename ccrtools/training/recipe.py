"""The presets: values for the same code."""

from dataclasses import dataclass
from pathlib import Path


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


@dataclass(frozen=True)
class Recipe:
    preset: str = "best"
    backbone: str | None = None
    epochs: int | None = None
    frozen: bool = False
    symmetric: bool = False
    count_width: int | None = None
    most_count: int = 3
    seed: int = 0
    cache_bytes: int = 8 << 30
    cache_folder: Path | None = None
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

"""Cards: what each kind of model file says about its weights."""

import math
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from ccrtools.errors import SetupError
from ccrtools.files import fingerprint
from ccrtools.networks.mask import Mask
from ccrtools.records import Record, Region, place_of, regions_of, require

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

SIDE_STEP = 32
KINDS = ("face", "body")
PAPER_ARCHS = ("tri-attention", "resnet18")
CHANNELS = ("object", "partial", "significant")


@dataclass(frozen=True, kw_only=True)
class AnyCard:
    used_for: dict[str, str] = field(default_factory=dict)
    """Training or validation, by the fingerprint of a source."""
    training: dict[str, Any] = field(default_factory=dict)
    """How the model was made and how it did on validation. Nothing depends on it."""
    id: str = ""

    @property
    def role(self) -> str:
        """The file's name, and its key in a record's `models`."""
        raise NotImplementedError

    def summary(self) -> dict[str, Any]:
        """For a manifest: without the fingerprints, and with only the names of any photos."""
        fields = {key: value for key, value in asdict(self).items() if key != "used_for"}
        return fields | (
            {"photos": [{"name": photo["name"]} for photo in fields["photos"]]} if "photos" in fields else {}
        )

    def use_of(self, source: str) -> str | None:
        """Whether a file, under any name, was used in training or validation."""
        try:
            return self.used_for.get(fingerprint(source))
        except OSError:
            return None


@dataclass(frozen=True)
class Network:
    """`head` is classes (a pooled linear layer), peaks (a map of animals) or cosine (likeness to each name)."""

    backbone: str
    head: str
    width: int
    height: int
    outputs: int

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height


@dataclass(frozen=True)
class Card(AnyCard):
    preset: str
    names: list[str]
    counter: Network | None
    recogniser: Network
    map_threshold: float = 0.5
    sure_peak: float = 0.0
    """A lower peak of the map counts only with the recogniser's support."""
    thresholds: dict[str, float] = field(default_factory=dict)
    calibration: list[float] = field(default_factory=list)
    least_likeness: dict[str, float] = field(default_factory=dict)
    """An animal whose best views are less like an individual than this may be a stranger, and is not given the name."""
    mask: Mask = field(default_factory=list)

    role = "ccr"

    def __post_init__(self) -> None:
        for part in ("counter", "recogniser"):
            if isinstance(stored := getattr(self, part), dict):
                object.__setattr__(self, part, Network(**stored))

    @property
    def region_kind(self) -> str | None:
        """What the recogniser looks at; None for whole frames."""
        return None if self.counter is None else "animal" if self.counter.head == "peaks" else "group"

    @property
    def bears_eight_bits(self) -> bool:
        """Whether they cost it no accuracy. The paper's scores lie so close together that rounding reorders them."""
        return self.region_kind == "animal"

    def regions_seen(self, record: Record) -> list[Region] | None:
        """The regions of a record that the recogniser looks at; None for the whole frame."""
        if self.region_kind is None:
            return None
        require(record, "regions")
        regions = regions_of(record, self.region_kind)
        has_rival = any(region.get("kind") in ("group", "animal") for region in record["regions"])
        if not regions and (has_rival or (record["regions"] and "ccr" not in record.get("models", ()))):
            raise SetupError(
                f"{place_of(record)} has no `{self.region_kind}` region, which this model needs. "
                "Make regions with `ccrtools count | ccrtools crop`, and give both ends the same --models. "
                "For faces or bodies, use `ccrtools tri-id`, or `ebp --kind`."
            )
        return regions


@dataclass(frozen=True)
class DetectorCard(AnyCard):
    kind: str
    arch: str
    backbone: str
    side: int
    """Frames are scaled to the area of a square of this side. For ssd300 they are stretched to that square."""
    strides: list[int]
    """Of the backbone's maps that the detector reads."""
    anchors: list[list[float]]
    """For each map, the sides of its anchors."""
    channels: int
    hidden: int = 0
    proposals: int = 0
    usual_box: float = 64.0
    """The side of a middling training box, as the network sees it."""
    calibration: list[float] = field(default_factory=lambda: [1.0, 0.0])
    mask: Mask = field(default_factory=list)

    @property
    def role(self) -> str:
        return detector_role(self.kind)

    def size_for(self, width: int, height: int) -> tuple[int, int]:
        """The size at which a whole frame is looked at."""
        if self.arch == "ssd300":
            return self.side, self.side
        scale = self.side / math.sqrt(width * height) / SIDE_STEP
        return max(round(width * scale), 2) * SIDE_STEP, max(round(height * scale), 2) * SIDE_STEP


@dataclass(frozen=True)
class TrackerCard(AnyCard):
    backbone: str

    role = "tracker"


@dataclass(frozen=True)
class Photo:
    """A reference photo of one individual, or of nobody if its name is empty."""

    name: str
    label: str
    """Its path as it was given, with the frame if it is from a video."""
    digest: str
    """Of its pixels."""
    place: str = ""
    taken: float | None = None
    """Seconds on the clock of its `place`: a video, or any camera."""
    burst: int = 0
    trained_on: bool = False


@dataclass(frozen=True)
class Trust:
    calibration: list[float]
    threshold: float
    least_nearness: float
    """What is farther than this from every reference photo is not of their species."""

    def scores(self, evidence: "NDArray[np.float64]") -> "NDArray[np.float64]":
        """The chance that the best name is right, from `Likeness.evidence`."""
        from ccrtools.networks.calibration import calibrated

        return calibrated(evidence, self.calibration) * (0.01 + 0.99 * (evidence[..., 1] >= self.least_nearness))


@dataclass(frozen=True)
class IdentityCard(AnyCard):
    """Of a gallery, or of a trained identity model, which is a gallery of its training photos."""

    kind: str
    is_gallery: bool
    arch: str
    backbone: str
    side: int
    taught: list[str] = field(default_factory=list)
    """The names of the network's own outputs."""
    channels: list[str] = field(default_factory=list)
    photos: list[Photo] = field(default_factory=list)
    trust: dict[str, Trust] = field(default_factory=dict)
    """For `colour` pictures and for `grey` ones."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "photos", [Photo(**p) if isinstance(p, dict) else p for p in self.photos])
        object.__setattr__(self, "trust", {k: Trust(**t) if isinstance(t, dict) else t for k, t in self.trust.items()})

    @property
    def role(self) -> str:
        return identity_role(self.kind, self.is_gallery)

    @property
    def names(self) -> list[str]:
        return sorted({photo.name for photo in self.photos} - {""})

    def place_of(self, label: str | None) -> int | None:
        """Which photo a region's `match` is."""
        return next((at for at, photo in enumerate(self.photos) if photo.label == label), None)

    @property
    def uses_softmax(self) -> bool:
        """The papers' networks choose among their names themselves."""
        return not self.is_gallery and self.arch in PAPER_ARCHS


def identity_role(kind: str, is_gallery: bool) -> str:
    return f"{'gallery' if is_gallery else 'identity'}-{kind}"


def detector_role(kind: str) -> str:
    return f"detector-{kind}"


CARD_TYPES: dict[str, type[AnyCard]] = (
    {"ccr": Card, "tracker": TrackerCard}
    | {detector_role(kind): DetectorCard for kind in KINDS}
    | {identity_role(kind, is_gallery): IdentityCard for kind in KINDS for is_gallery in (True, False)}
)
"""By role."""

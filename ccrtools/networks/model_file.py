"""The model file: weights in safetensors, and a card that says what they are. Cards are read without torch."""

import hashlib
import tempfile
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson
from safetensors import SafetensorError, safe_open

from ccrtools.errors import SetupError
from ccrtools.files import fingerprint, unwritable, written_whole
from ccrtools.records import Record, Region, place_of, regions_of, require

if TYPE_CHECKING:
    from torch import Tensor

FORMAT_VERSION = 1
CCR_FILE = "ccr.safetensors"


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
class Card:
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
    used_for: dict[str, str] = field(default_factory=dict)
    """Training or validation, by the fingerprint of a source."""
    training: dict[str, Any] = field(default_factory=dict)
    """How the model was made and how it did on validation. Nothing depends on it."""
    id: str = ""

    @property
    def region_kind(self) -> str | None:
        """What the recogniser looks at; None for whole frames."""
        return None if self.counter is None else "animal" if self.counter.head == "peaks" else "group"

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
                "Make regions with `ccrtools count | ccrtools crop`, and give both ends the same --models."
            )
        return regions

    def use_of(self, source: str) -> str | None:
        """Whether a file, under any name, was used in training or validation."""
        try:
            return self.used_for.get(fingerprint(source))
        except OSError:
            return None


def read_card(folder: Path) -> Card:
    path = folder / CCR_FILE
    if not path.is_file():
        raise SetupError(
            f"no model in {folder}. Make one with `ccrtools train ccr LABELS`, or point to one with --models."
        )
    try:
        with safe_open(path, "numpy") as file:
            fields = orjson.loads(file.metadata()["ccrtools"])
        if (version := fields.pop("format")) > FORMAT_VERSION:
            raise SetupError(f"{path}: made by a newer ccrtools (format {version}). Upgrade ccrtools.")
        networks = {role: fields[role] and Network(**fields[role]) for role in ("counter", "recogniser")}
        return Card(**fields | networks)
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise _damaged(path) from error


def read_weights(folder: Path) -> "dict[str, Tensor]":
    from safetensors.torch import load_file

    path = folder / CCR_FILE
    weights = load_file(path)
    with safe_open(path, "numpy") as file:
        if file.metadata().get("sha256") != _checksum(weights, file.metadata()["ccrtools"]):
            raise _damaged(path)
    return weights


def check_writable(folder: Path, may_replace: bool) -> None:
    """Before training, so that hours of it are not lost at the end."""
    if (folder / CCR_FILE).exists() and not may_replace:
        raise SetupError(f"{folder} already holds a model. Replace it with --force, or give --models another folder.")
    try:
        tempfile.TemporaryFile(dir=next(p for p in (folder, *folder.absolute().parents) if p.exists())).close()
    except OSError as error:
        raise unwritable(folder, error) from error


def write_model(folder: Path, card: Card, weights: "dict[str, Tensor]") -> Card:
    from safetensors.torch import save

    weights = {key: tensor.detach().cpu().contiguous() for key, tensor in weights.items()}
    card = replace(card, id=_checksum(weights, _text_of(card))[:8])
    metadata = {"ccrtools": _text_of(card), "sha256": _checksum(weights, _text_of(card))}
    with written_whole(folder / CCR_FILE) as draft:
        draft.write_bytes(save(weights, metadata))
    return card


def _text_of(card: Card) -> str:
    return orjson.dumps({"format": FORMAT_VERSION} | asdict(card)).decode()


def _checksum(weights: "dict[str, Tensor]", card_text: str) -> str:
    summary = hashlib.sha256(card_text.encode())
    for key in sorted(weights):
        summary.update(weights[key].numpy().data)
    return summary.hexdigest()


def _damaged(path: Path) -> SetupError:
    return SetupError(f"{path}: damaged, or not a ccrtools model. Copy it again, or train a new one.")

"""The model file: weights in safetensors, and a card that says what they are. Cards are read without torch."""

import hashlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import orjson
from safetensors import SafetensorError, safe_open

from ccrtools.errors import SetupError
from ccrtools.files import check_writable, write_durably, written_whole
from ccrtools.networks.cards import AnyCard, Card, IdentityCard, identity_role

if TYPE_CHECKING:
    from torch import Tensor


FORMAT_VERSION = 2
"""Format 1 has no `mask`, and reads as having an empty one."""
MADE_BY = {
    "ccr": "train ccr LABELS",
    "detector-face": "train detector BOXES --kind face",
    "detector-body": "train detector BOXES --kind body",
    "gallery-face": "enrol PHOTOS` or `ccrtools train identity PHOTOS",
    "gallery-body": "enrol PHOTOS --kind body` or `ccrtools train identity PHOTOS --kind body",
    "tracker": "train tracker BOXES",
}


def read_card(folder: Path) -> Card:
    return read_card_of(folder, "ccr", Card)


def read_identity_card(folder: Path, kind: str) -> IdentityCard:
    """The gallery's if there is one, since that has all that the folder's trained model had."""
    is_trained = has_model(folder, identity_role(kind, False)) and not has_model(folder, identity_role(kind, True))
    return read_card_of(folder, identity_role(kind, not is_trained), IdentityCard)


def has_identity(folder: Path, kind: str) -> bool:
    return any(has_model(folder, identity_role(kind, is_gallery)) for is_gallery in (True, False))


def has_model(folder: Path, role: str) -> bool:
    return model_path(folder, role).is_file()


def read_card_of[C: AnyCard](folder: Path, role: str, card_type: type[C]) -> C:
    path = model_path(folder, role)
    if not path.is_file() and checkpoints_of(folder, role).exists():
        raise SetupError(f"{folder}: its {role} model is unfinished. Wait, or run the same `ccrtools train` again.")
    if not path.is_file():
        raise SetupError(
            f"no {path.name} in {folder}. Make it with `ccrtools {MADE_BY[role]}`, or point to it with --models."
        )
    try:
        with safe_open(path, "numpy") as file:
            fields = orjson.loads(file.metadata()["ccrtools"])
        if (version := fields.pop("format")) > FORMAT_VERSION:
            raise SetupError(f"{path}: made by a newer ccrtools (format {version}). Upgrade ccrtools.")
        card = card_type(**fields)
    except (SafetensorError, OSError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise _damaged(path) from error
    if card.role != role:
        raise SetupError(f"{path}: was trained as {card.role}. Give it that name again.")
    return card


def read_weights(folder: Path, role: str = "ccr") -> "dict[str, Tensor]":
    from safetensors.torch import load_file

    path = model_path(folder, role)
    try:
        weights = load_file(path)
        with safe_open(path, "numpy") as file:
            if file.metadata()["sha256"] == _checksum(weights, file.metadata()["ccrtools"]):
                return weights
    except (SafetensorError, KeyError, TypeError) as error:
        raise _damaged(path) from error
    raise _damaged(path)


def checksum_of(folder: Path, role: str) -> str:
    """Of the card and the weights, as the file states it. `read_weights` holds it to that."""
    with safe_open(model_path(folder, role), "numpy") as file:
        return file.metadata().get("sha256", "")


def check_may_write(folder: Path, role: str, may_replace: bool) -> None:
    """Before training, so that hours of it are not lost at the end."""
    if (path := model_path(folder, role)).exists() and not may_replace:
        raise SetupError(f"{path} already exists. Replace it with --force, or give --models another folder.")
    check_writable(folder)


def write_model[C: AnyCard](folder: Path, card: C, weights: "dict[str, Tensor]") -> C:
    from safetensors.torch import save

    weights = {key: tensor.detach().cpu().contiguous() for key, tensor in weights.items()}
    card = replace(card, id=_checksum(weights, _text_of(card))[:8])
    metadata = {"ccrtools": _text_of(card), "sha256": _checksum(weights, _text_of(card))}
    with written_whole(model_path(folder, card.role)) as draft:
        write_durably(draft, save(weights, metadata))
    return card


def checkpoints_of(folder: Path, role: str) -> Path:
    return folder / f"{role}.unfinished"


def model_path(folder: Path, role: str) -> Path:
    return folder / f"{role}.safetensors"


def _text_of(card: AnyCard) -> str:
    return orjson.dumps({"format": FORMAT_VERSION} | asdict(card)).decode()


def _checksum(weights: "dict[str, Tensor]", card_text: str) -> str:
    summary = hashlib.sha256(card_text.encode())
    for key in sorted(weights):
        summary.update(weights[key].numpy().data)
    return summary.hexdigest()


def _damaged(path: Path) -> SetupError:
    return SetupError(f"{path}: damaged, or not a ccrtools model. Copy it again, or train a new one.")

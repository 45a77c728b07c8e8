"""Reference photos for a page: from a folder that the user gives, else the thumbnails in a gallery."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import safe_open

from ccrtools import console
from ccrtools.errors import InputError, SetupError
from ccrtools.labels.reading import Labels
from ccrtools.labels.tags import NOT_NAMES
from ccrtools.media.sources import is_still
from ccrtools.media.stills import read_still
from ccrtools.networks.cards import KINDS
from ccrtools.networks.model_file import has_identity, model_path, read_identity_card
from ccrtools.outputs.page import Page

PHOTOS_EACH, SIDE = 4, 320


class References:
    """Is made before the footage is decoded, so that a wrong folder costs no time."""

    def __init__(self, models: Path, photos: Path | None) -> None:
        self._origin = "your photos" if photos else "enrolled photos"
        self._by_name: dict[str, list[_Photo]] = defaultdict(list)
        found = _in_folder(photos) if photos else [p for kind in KINDS for p in _in_gallery(models, kind)]
        for photo in found:
            self._by_name[photo.name.casefold()].append(photo)
        self._by_label = {photo.label: photo for photo in found}
        self._extra = [photo.name for photo in found] if photos else []

    def everyone(self, names: Iterable[str]) -> list[str]:
        """The results' names, and those of the user's photos that the model has never met."""
        spellings: dict[str, str] = {}
        for name in (*names, *self._extra):
            spellings.setdefault(name.casefold(), name)
        return sorted(set(spellings.values()) - set(NOT_NAMES), key=str.casefold)

    def entry(self, name: str, page: Page) -> dict[str, Any]:
        own = self._by_name.get(name.casefold(), [])
        photos = list(filter(None, (photo.on(page) for photo in spread(own, PHOTOS_EACH))))
        return {"name": name, "photos": photos, "origin": self._origin if photos else ""}

    def match(self, label: str | None, name: str | None, page: Page) -> str | None:
        """The photo that `tri-id` found most like a region, if it is one of that individual."""
        photo = self._by_label.get(label or "")
        return photo.on(page) if photo and photo.name == name else None


def spread[T](things: Sequence[T], most: int) -> list[T]:
    """From the middle of each of `most` equal parts."""
    return [things[at] for at in sorted({len(things) * (2 * n + 1) // (2 * most) for n in range(most)}) if things]


@dataclass
class _Photo:
    name: str
    label: str
    thumbnail: bytes | None = None
    saved: str | None = None

    def on(self, page: Page) -> str | None:
        try:
            if not self.saved:
                self.saved = page.jpeg(self.thumbnail) if self.thumbnail else page.picture(read_still(self.label), SIDE)
        except InputError as error:
            console.fail(error)
        return self.saved


def _in_folder(folder: Path) -> list[_Photo]:
    if not folder.is_dir():
        raise SetupError(f"--photos {folder}: no such folder. Give one that has a folder of photos for each name.")
    listed = [tags for tags in Labels([folder]).tags() if is_still(tags.path) and len(tags.intervals) == 1]
    return [_Photo(tags.intervals[0].individual, str(tags.path)) for tags in listed]


def _in_gallery(models: Path, kind: str) -> list[_Photo]:
    if not has_identity(models, kind):
        return []
    card = read_identity_card(models, kind)
    with safe_open(model_path(models, card.role), "numpy") as file:
        data, ends = file.get_tensor("thumbnails").tobytes(), file.get_tensor("thumbnail_ends").tolist()
    pieces = zip(card.photos, [0, *ends], ends, strict=False)
    return [_Photo(photo.name, photo.label, data[start:end]) for photo, start, end in pieces if photo.name]

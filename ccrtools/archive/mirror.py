"""Where in a results folder each source is mirrored. A file keeps its place however it is spelt, and when it moves."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ccrtools.errors import SetupError
from ccrtools.files import content_hash, digest, safe_name, size_in_bytes
from ccrtools.manifest import Manifest
from ccrtools.stages.inputs import STANDARD_INPUT, Footage, sort_inputs

MOST_SOURCES = 5_000_000
PROOFS = 3


@dataclass(frozen=True)
class Found:
    """The footage that a run was given. Places are in full, with forward slashes; a folder's ends in one."""

    root: str
    sources: dict[str, tuple[str, int]]
    """By place: the path as given, and the size."""

    @classmethod
    def of(cls, arguments: Sequence[str]) -> "Found":
        folders, sources = [], {}
        for argument in arguments:
            if argument == STANDARD_INPUT or not isinstance(given := sort_inputs([argument])[0], Footage):
                raise SetupError(f"--results is for files of footage, and {argument} is not. Name videos or folders.")
            spelt = argument if Path(argument).is_dir() else argument.removesuffix(Path(argument).name)
            folder = _place(Path(spelt).resolve())
            for source in given.sources:
                place = folder + source.removeprefix(spelt).replace(os.sep, "/").lstrip("/")
                sources[place] = source, size_in_bytes(source) or 0
            folders.append(folder)
        if not 0 < len(sources) <= MOST_SOURCES:
            raise SetupError(f"{len(sources):,} files of footage; a results folder is for 1 to {MOST_SOURCES:,}.")
        common = os.path.commonprefix([folder.split("/") for folder in folders])
        return cls("/".join(common).rstrip("/") + "/" if common else "", sources)


def roots_for(found: Found, manifest: Manifest) -> dict[str, str]:
    """The first folder of footage is mirrored at the top. An unrelated later one gets a folder of its own."""
    roots = {folder: prefix for listing in manifest.listings for folder, prefix in listing.roots.items()}
    if not any(map(found.root.startswith, roots)):
        roots |= _moved(found, manifest)
    if not any(map(found.root.startswith, roots)):
        roots[found.root] = f"{safe_name(Path(found.root).name)}-{digest(found.root)}/"
    return roots


def keyed(found: Found, roots: dict[str, str]) -> dict[str, tuple[str, int]]:
    innermost = sorted(roots, key=len, reverse=True)
    sources: dict[str, tuple[str, int]] = {}
    for place, listed in found.sources.items():
        root = next(root for root in innermost if place.startswith(root))
        if sources.setdefault(key := roots[root] + re.sub(r"[:\\]", "_", place[len(root) :]), listed) != listed:
            raise SetupError(f"{sources[key][0]} and {listed[0]} would share a result. Leave one of them out.")
    return sources


def _moved(found: Found, manifest: Manifest) -> dict[str, str]:
    """The root of footage that is already listed from elsewhere: most sizes must agree, and so must some content."""
    known = manifest.sources
    keys = {(key.rpartition("/")[2], size): key for key, (_, size) in known.items()}
    votes = Counter(
        _unshared(place, key)
        for place, (_, size) in found.sources.items()
        if (key := keys.get((place.rpartition("/")[2], size)))
    )
    for (root, prefix), _ in votes.most_common(1):
        pairs = [(prefix + place[len(root) :], own) for place, own in found.sources.items() if place.startswith(root)]
        alike = sorted((size, key, source) for key, (source, size) in pairs if key in known and known[key][1] == size)
        proofs = [(own.sha256, s) for _, key, s in alike if (own := manifest.outcomes.get(key)) and own.sha256][:PROOFS]
        if 2 * len(alike) > sum(key in known for key, _ in pairs) and all(h == content_hash(s) for h, s in proofs):
            return {root: prefix}
    return {}


def _unshared(place: str, key: str) -> tuple[str, str]:
    """Two paths without the ending that they share."""
    first, second = place.split("/"), key.split("/")
    shared = len(os.path.commonprefix([first[::-1], second[::-1]]))
    return "".join(f"{part}/" for part in first[:-shared]), "".join(f"{part}/" for part in second[:-shared])


def _place(folder: Path) -> str:
    return folder.as_posix().rstrip("/") + "/"
